import type { RequestOptions } from 'node:https';
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import type { User } from '@kubernetes/client-node/dist/config_types.js';
import { describeSystemError } from '../files/system-error.ts';
import { UserError } from '../model/errors.ts';
import { textAt } from '../model/json.ts';
import { type Entry, pathIn, settingOf } from './entry.ts';

export interface Credential {
  authorization?: string;
  cert?: string;
  key?: string;
  /** Epoch milliseconds. If undefined, the credential is used until the server rejects it. */
  expiresAt?: number;
}

/** The TLS settings and credentials that a kubeconfig provides without running a plugin. */
export interface StaticAuth {
  ca: string | undefined;
  insecure: boolean;
  serverName: string | undefined;
  credential: Credential;
}

/** Loads the static settings. client-node gets only the selected entries, and no credential that needs renewal. */
export async function loadStaticAuth(server: URL, cluster: Entry, user: Entry): Promise<StaticAuth> {
  const secure = server.protocol === 'https:';
  const [caFile, caData] = fileOrData(cluster, 'certificate-authority');
  const config = new KubeConfig();
  config.loadFromClusterAndUser(
    {
      name: cluster.name,
      server: server.origin,
      caFile,
      caData,
      // client-node refuses plain http without it.
      skipTLSVerify: !secure || cluster.fields['insecure-skip-tls-verify'] === true,
      tlsServerName: settingOf(cluster.fields['tls-server-name']),
    },
    // Like kubectl, never send credentials in the clear.
    secure ? staticUser(user) : { name: user.name },
  );
  const options: RequestOptions = {};
  await config.applyToHTTPSOptions(options).catch((error: NodeJS.ErrnoException) => {
    const { path = '' } = error;
    // Do not print a key that was pasted in place of its path.
    const shown = path === '' || path.length > 200 || path.includes('-----') ? 'file' : path;
    throw new UserError(
      `Cannot read the certificate or key ${shown}: ${describeSystemError(error)}.`,
      `Correct its path in ${[...new Set([cluster.file, user.file])].join(' or ')}.`,
    );
  });
  const cert = options.cert?.toString() || undefined;
  const key = cert && options.key?.toString();
  if (cert && !key) {
    throw new UserError(
      `User "${user.name}" has a client certificate but no key.`,
      `Add it in ${user.file}.`,
    );
  }
  const basic = options.auth ? `Basic ${Buffer.from(options.auth).toString('base64')}` : undefined;
  return {
    ca: options.ca?.toString(),
    insecure: secure && options.rejectUnauthorized === false,
    serverName: options.servername,
    credential: { cert, key, authorization: textAt(options.headers, 'Authorization') ?? basic },
  };
}

function staticUser(user: Entry): User {
  const [certFile, certData] = fileOrData(user, 'client-certificate');
  const [keyFile, keyData] = fileOrData(user, 'client-key');
  const [token, username, password = ''] = ['token', 'username', 'password'].map((key) =>
    settingOf(user.fields[key]),
  );
  return { name: user.name, certFile, certData, keyFile, keyData, token: token?.trim(), username, password };
}

/** Returns a setting's file path and inline data. Like kubectl, rejects both together; client-node would not. */
function fileOrData(entry: Entry, key: string): [string | undefined, string | undefined] {
  const path = settingOf(entry.fields[key]);
  const data = settingOf(entry.fields[`${key}-data`]);
  if (path && data) {
    throw new UserError(`"${entry.name}" has both ${key} and ${key}-data.`, `Remove one from ${entry.file}.`);
  }
  return [path && pathIn(entry, path), data];
}
