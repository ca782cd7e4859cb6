import { execFile } from 'node:child_process';
import { randomInt, randomUUID } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';

const openssl = (...args) => promisify(execFile)('openssl', args);
const newKey = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:prime256v1', '-nodes'];

/** The cluster's certificate authority, for servers and for users. */
export async function createAuthority(directory) {
  const certFile = join(directory, 'ca.crt');
  const keyFile = join(directory, 'ca.key');
  await openssl('req', '-x509', ...newKey, '-subj', '/CN=lab-ca', '-keyout', keyFile, '-out', certFile);

  async function issue(subject, extensions) {
    const base = join(directory, randomUUID());
    writeFileSync(`${base}.ext`, extensions);
    await openssl(
      'req',
      '-new',
      ...newKey,
      '-subj',
      subject,
      '-keyout',
      `${base}.key`,
      '-out',
      `${base}.csr`,
    );
    const signer = ['-CA', certFile, '-CAkey', keyFile, '-set_serial', String(randomInt(1, 2 ** 40))];
    await openssl(
      'x509',
      '-req',
      '-in',
      `${base}.csr`,
      ...signer,
      '-extfile',
      `${base}.ext`,
      '-out',
      `${base}.crt`,
    );
    return {
      certFile: `${base}.crt`,
      keyFile: `${base}.key`,
      cert: readFileSync(`${base}.crt`, 'utf8'),
      key: readFileSync(`${base}.key`, 'utf8'),
    };
  }

  return {
    certFile,
    cert: readFileSync(certFile, 'utf8'),
    server: (host, address = '127.0.0.1') =>
      issue('/CN=server', `subjectAltName=IP:127.0.0.1,IP:${address},DNS:${host}`),
    user: (name, groups = []) =>
      issue(`${groups.map((group) => `/O=${group}`).join('')}/CN=${name}`, 'extendedKeyUsage=clientAuth'),
  };
}
