import { readdirSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import tls from 'node:tls';

/** Where Go's crypto/x509 looks on Linux. */
const BUNDLES = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/ssl/ca-bundle.pem',
  '/etc/pki/tls/cacert.pem',
  '/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem',
  '/etc/ssl/cert.pem',
];
const DIRECTORIES = ['/etc/ssl/certs', '/etc/pki/tls/certs'];

/** Returns the CAs that kubectl trusts when the kubeconfig names none, plus the CAs that Node trusts. */
export function systemTrust(env: NodeJS.ProcessEnv): string[] {
  // Only Node 22.15 and later can read the stores of macOS and Windows.
  const { getCACertificates } = tls as { getCACertificates?: (store: string) => string[] };
  const directories = env.SSL_CERT_DIR ? env.SSL_CERT_DIR.split(delimiter) : DIRECTORIES;
  const files = [
    ...(env.SSL_CERT_FILE ? [env.SSL_CERT_FILE] : BUNDLES),
    ...directories.flatMap((path) => ifReadable(() => readdirSync(path).map((name) => join(path, name)))),
    ...(env.NODE_EXTRA_CA_CERTS ? [env.NODE_EXTRA_CA_CERTS] : []),
  ];
  const certificates = [
    ...tls.rootCertificates,
    ...(getCACertificates?.('system') ?? []),
    ...files.flatMap((path) => ifReadable(() => [readFileSync(path, 'utf8')])),
  ].flatMap((text) => text.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? []);
  // Remove duplicates: most certificates are in every source, and parsing costs much more than comparing.
  return [...new Map(certificates.map((pem) => [pem.replaceAll('\n', ''), pem])).values()];
}

function ifReadable(read: () => string[]): string[] {
  try {
    return read();
  } catch {
    return [];
  }
}
