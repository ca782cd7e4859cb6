import { execFile } from 'node:child_process';
import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import { expect, onTestFinished, test, vi } from 'vitest';
import { stringify } from 'yaml';
import { provideBinaries } from '../cluster/binaries.ts';
import { jwt, startGateway } from './gateway.ts';
import { kubeconfig, open } from './mock-server.ts';

const { kubectl } = provideBinaries();
const REFUSED = 'refused';
const bearer = (token) => ({ authorization: [`Bearer ${token}`] });

/**
 * In each row, `sees` is the request that the server must get from both kubectl and stuckctl. `own` marks the cases
 * in which client-node alone behaves differently, which is why src/kube has its own code for them.
 */
function table({ url, ca, alice, directory, write, ...gateway }) {
  const own = true;
  const noCa = { 'certificate-authority': undefined };
  const certificate = { 'client-certificate': alice.certFile, 'client-key-data': btoa(alice.key) };
  const elsewhere = (name) => kubeconfig({ server: `${url}/second`, 'certificate-authority': ca }, {}, name);
  write('token', 'from-file\n');

  const apiVersion = 'client.authentication.k8s.io/v1';
  const answer = JSON.stringify({ apiVersion, kind: 'ExecCredential', status: { token: '%s' } });
  const script = `#!/bin/sh\ncase $KUBERNETES_EXEC_INFO in *server*) t=informed;; *) t=issued;; esac\nprintf '${answer}' $t`;
  const plugin = write('plugin', script, 0o700);
  const exec = (more) => ({ exec: { apiVersion, command: plugin, interactiveMode: 'Never', ...more } });
  const kuberc = (name, credentialPluginPolicy, credentialPluginAllowlist) => ({
    KUBERC: write(name, {
      apiVersion: 'kubectl.config.k8s.io/v1beta1',
      kind: 'Preference',
      credentialPluginPolicy,
      credentialPluginAllowlist,
    }),
  });
  const oidc = (provider, more) => ({
    'auth-provider': {
      name: 'oidc',
      config: {
        'idp-issuer-url': `${url}/${provider}`,
        'idp-certificate-authority': ca,
        'client-id': 'my-cli',
        'client-secret': 's:_1',
        'id-token': jwt(1),
        'refresh-token': 'r',
        ...more,
      },
    },
  });
  const named = { server: 'https://api.test:6443' };
  const tunnelled = { via: 'CONNECT api.test:6443' };
  const renewed = bearer(jwt(4e9));
  const impersonation = { as: 'bob', 'as-groups': ['a', 'b'], 'as-uid': '7', 'as-user-extra': { k: ['v'] } };

  // biome-ignore format: one row a line
  return {
    'a token': { user: { token: 't' }, sees: bearer('t') },
    'a password': { user: { username: 'a', password: 'b' }, sees: { authorization: [`Basic ${btoa('a:b')}`] } },
    'a client certificate': { user: certificate, sees: { peer: 'alice' } },
    'a path in the server': { cluster: { server: `${url}/k8s/c-1/` }, sees: { path: '/k8s/c-1/version' } },
    'tls-server-name': { cluster: { 'tls-server-name': 'api.test' } },
    'the wrong tls-server-name': { cluster: { 'tls-server-name': 'other.test' }, sees: REFUSED },
    'insecure-skip-tls-verify': { cluster: { ...noCa, 'insecure-skip-tls-verify': true } },
    'an unknown authority': { cluster: noCa, sees: REFUSED },
    'a certificate from another intermediate': { cluster: { 'certificate-authority': 'intermediate.crt' }, sees: REFUSED },
    'proxy-url': { cluster: { ...named, 'proxy-url': gateway.httpProxy }, sees: tunnelled },
    'a plugin': { user: exec(), sees: bearer('issued') },
    'a plugin on the allowlist': { user: exec(), env: kuberc('allow', 'Allowlist', [{ name: plugin }]), sees: bearer('issued') },
    'a current OIDC token': { user: oidc('basic', { 'id-token': jwt(3e9) }), sees: bearer(jwt(3e9)) },

    'two current contexts': { own, also: write('other', elsewhere('other')) },
    'a name in two files': { own, also: write('same', elsewhere('test')) },
    'a missing file': { own, also: join(directory, 'absent') },
    'a file in UTF-16': { own, edit: (config) => Buffer.from(`\ufeff${stringify(config)}`, 'utf16le') },
    'an authority as file and as data': { own, cluster: { 'certificate-authority-data': btoa(alice.cert) }, sees: REFUSED },
    'plain http': { own, cluster: { ...noCa, server: gateway.plainUrl }, user: { token: 't' } },
    'an intermediate authority': { own, cluster: { server: gateway.belowIntermediateUrl, 'certificate-authority': 'intermediate.crt' } },
    SSL_CERT_FILE: { own, cluster: noCa, env: { SSL_CERT_FILE: ca } },
    SSL_CERT_DIR: { own, cluster: noCa, env: { SSL_CERT_DIR: directory } },
    'a 307': { own, cluster: { server: `${url}/307` }, sees: { path: '/moved/version' } },
    'a 301': { own, cluster: { server: `${url}/301` }, sees: { path: '/moved/version' } },
    HTTPS_PROXY: { own, cluster: named, env: { HTTPS_PROXY: gateway.httpProxy }, sees: tunnelled },
    'an https proxy': { own, cluster: { ...named, 'proxy-url': gateway.httpsProxy }, sees: tunnelled },
    'a name that only the SOCKS proxy knows': { own, cluster: { ...named, 'proxy-url': gateway.socksProxy }, sees: { via: 'SOCKS api.test' } },
    'an IPv6 server behind a proxy': { own, cluster: { server: 'https://[::1]:6443', 'tls-server-name': 'api.test', 'proxy-url': gateway.httpProxy }, sees: { via: 'CONNECT [::1]:6443' } },
    tokenFile: { own, user: { tokenFile: 'token' }, sees: bearer('from-file') },
    impersonation: { own, user: { token: 't', ...impersonation }, sees: { ...bearer('t'), 'impersonate-user': ['bob'], 'impersonate-group': ['a', 'b'], 'impersonate-uid': ['7'], 'impersonate-extra-k': ['v'] } },
    'a plugin beside the kubeconfig': { own, user: exec({ command: './plugin' }), sees: bearer('issued') },
    provideClusterInfo: { own, user: exec({ provideClusterInfo: true }), sees: bearer('informed') },
    DenyAll: { own, since: 35, user: exec(), env: kuberc('deny', 'DenyAll'), sees: REFUSED },
    'a plugin off the allowlist': { own, since: 35, user: exec(), env: kuberc('off', 'Allowlist', [{ name: 'sh' }]), sees: REFUSED },
    'an OIDC provider that takes only Basic': { own, user: oidc('basic'), sees: renewed },
    'an OIDC provider that takes only a form': { own, user: oidc('form'), sees: renewed },
    'a public OIDC client': { own, user: oidc('public', { 'client-secret': undefined }), sees: renewed },
    'the wrong OIDC secret': { user: oidc('basic', { 'client-secret': 'x' }), sees: REFUSED },
  };
}

async function kubectlVersion(env, ...flags) {
  const run = promisify(execFile)(kubectl, ['version', '-o=json', ...flags], { env, timeout: 30_000 });
  return JSON.parse((await run).stdout);
}

const clients = {
  kubectl: async (env) => (await kubectlVersion(env)).serverVersion,
  stuckctl: async (env) => (await open(undefined, { env })).reader.getPath('/version'),
  async library(env) {
    vi.unstubAllEnvs();
    for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
    const config = new KubeConfig();
    config.loadFromDefault();
    // No name is looked up: only the proxies know api.test.
    const options = { lookup: (_name, _options, done) => done(new Error('unknown name')) };
    await config.applyToHTTPSOptions(options);
    const url = `${config.getCurrentCluster().server}/version`;
    const [response] = await once((url.startsWith('https') ? https : http).get(url, options), 'response');
    return JSON.parse(Buffer.concat(await response.toArray()));
  },
};

test('stuckctl connects as kubectl does, with its own code only where client-node does not', async () => {
  onTestFinished(vi.unstubAllEnvs);
  const gateway = await startGateway();
  const base = { HOME: gateway.directory, PATH: process.env.PATH };
  const minor = Number.parseInt(
    (await kubectlVersion(base, '--client')).clientVersion.gitVersion.split('.')[1],
    10,
  );

  for (const [name, row] of Object.entries(table(gateway))) {
    // kubectl prompts for a password when it has no credential.
    const { cluster, user = { token: 'any' }, edit = (config) => config, also = [], since = 0, sees } = row;
    const config = kubeconfig({ server: gateway.url, 'certificate-authority': 'ca.crt', ...cluster }, user);
    const seenOf = (client) => {
      // Written for each client, since a refreshed token is saved in it.
      const KUBECONFIG = [gateway.write('config', edit(config))].concat(also).join(delimiter);
      return clients[client]({ ...base, ...row.env, KUBECONFIG }).then(
        ({ platform }) => JSON.parse(platform),
        () => REFUSED,
      );
    };
    const expected = sees === REFUSED ? sees : { path: '/version', ...(!row.user && bearer('any')), ...sees };
    if (minor >= since) expect.soft(await seenOf('kubectl'), `kubectl, ${name}`).toEqual(expected);
    expect.soft(await seenOf('stuckctl'), `stuckctl, ${name}`).toEqual(expected);
    const library = expect.soft(await seenOf('library'), `client-node, ${name}`);
    (row.own ? library.not : library).toEqual(expected);
  }
});
