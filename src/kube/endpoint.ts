import { UserError } from '../model/errors.ts';
import { settingOf } from './entry.ts';
import type { Selection } from './kubeconfig.ts';
import { chooseProxy, hostOf, isLoopback, portOf } from './proxy.ts';
import { loadStaticAuth, type StaticAuth } from './static-auth.ts';
import { systemTrust } from './trust.ts';

/** The API server's address, and the TLS settings that verify it. */
export interface Endpoint extends Omit<StaticAuth, 'credential'> {
  /** The server's URL, without user or password, so it is safe to print. */
  server: string;
  secure: boolean;
  host: string;
  port: number;
  /** Rancher and other gateways serve each cluster below a path. */
  prefix: string;
  trusted: string[];
  proxy: URL | undefined;
  proxyTrusted: string[];
  gzip: boolean;
  http2: boolean;
}

export async function endpointOf(
  { cluster, user }: Pick<Selection, 'cluster' | 'user'>,
  env: NodeJS.ProcessEnv,
): Promise<{ endpoint: Endpoint; credential: StaticAuth['credential'] }> {
  const invalid = (problem: string): UserError =>
    new UserError(`Cluster "${cluster.name}" ${problem}.`, `Correct it in ${cluster.file}.`);
  const server = settingOf(cluster.fields.server);
  if (!server) throw invalid('has no server');
  // DefaultServerURL in client-go: a bare host is https only when something about TLS is configured.
  const wantsTls =
    cluster.fields['insecure-skip-tls-verify'] === true ||
    ['', '-data'].some(
      (form) => cluster.fields[`certificate-authority${form}`] || user.fields[`client-certificate${form}`],
    );
  const text = server.includes('://') ? server : `${wantsTls ? 'https' : 'http'}://${server}`;
  if (!/^https?:/i.test(text) || !URL.canParse(text))
    throw invalid('has a server that is not an http(s) URL');

  const url = new URL(text);
  const { credential, ...tls } = await loadStaticAuth(url, cluster, user);
  const { ca, insecure } = tls;
  if (ca !== undefined && insecure)
    throw invalid('has both a certificate authority and insecure-skip-tls-verify');
  if (ca?.includes('-----BEGIN') === false) throw invalid('has a certificate authority that is not PEM');

  const secure = url.protocol === 'https:';
  const prefix = url.pathname.replace(/\/+$/, '');
  const proxy = chooseProxy(url, settingOf(cluster.fields['proxy-url']), env);
  // On loopback, compressing takes longer than sending.
  const isLocal = isLoopback(hostOf(url)) && !proxy;
  const endpoint = {
    ...tls,
    server: url.origin + prefix,
    secure,
    host: hostOf(url),
    port: portOf(url),
    prefix,
    trusted: ca ? [ca] : secure && !insecure ? systemTrust(env) : [],
    proxy,
    // Go verifies a proxy against the cluster's CA, if there is one.
    proxyTrusted: proxy?.protocol === 'https:' ? systemTrust(env).concat(ca ?? []) : [],
    gzip: !isLocal && cluster.fields['disable-compression'] !== true,
    http2: secure && !env.DISABLE_HTTP2,
  };
  return { endpoint, credential };
}
