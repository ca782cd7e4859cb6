import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { explainFailure } from '../../src/kube/failure.ts';
import { createAuthority } from '../cluster/control-plane/certificates.ts';
import { anObject, failureOf, json, kubeconfig, open, pod, scratch, serve, status } from './mock-server.ts';

const apiVersion = 'client.authentication.k8s.io/v1';
const times = (count, action) => Promise.all(Array.from({ length: count }, action));

async function secure(handle) {
  const files = scratch();
  const authority = await createAuthority(files.directory);
  const { cert, key } = await authority.server('api.test');
  const server = await serve(handle, {
    cert,
    key,
    ca: authority.cert,
    requestCert: true,
    rejectUnauthorized: false,
  });
  const as = (user, cluster = {}, options = {}) => {
    const config = kubeconfig({ server: server.url, 'certificate-authority': 'ca.crt', ...cluster }, user);
    return open(files.write('config', config), options);
  };
  /** A plugin that records its runs and prints this expression, in which `run` counts from 1. */
  function plugin(expression) {
    const source = `#!${process.execPath}
      const fs = require('fs'), log = __dirname + '/runs';
      fs.appendFileSync(log, JSON.stringify({ env: process.env, args: process.argv.slice(2) }) + '\\n');
      const run = fs.readFileSync(log, 'utf8').trim().split('\\n').length;
      console.log(JSON.stringify({ kind: 'ExecCredential', apiVersion: '${apiVersion}', status: ${expression} }));`;
    files.write('plugin.cjs', source, 0o700);
    return { apiVersion, command: './plugin.cjs', interactiveMode: 'Never' };
  }
  const runs = () => readFileSync(join(files.directory, 'runs'), 'utf8').trim().split('\n').map(JSON.parse);
  return { ...files, ...server, authority, as, plugin, runs };
}

function acceptOnly(token) {
  return (response, { headers }) =>
    headers.authorization === `Bearer ${token}`
      ? json(response, anObject)
      : status(response, 401, 'Unauthorized');
}

test('a token, a path prefix and impersonation reach the server, and the trace has no secret', async () => {
  const { as, requests, url } = await secure();
  const lines = [];
  const user = {
    token: 'hunter2',
    as: 'ignored',
    'as-groups': ['a', 'b'],
    'as-user-extra': { 'x/y': ['z'] },
  };
  const options = { as: 'zoë', asUid: '7', trace: (line) => lines.push(line) };
  const { reader } = await as(user, { server: `${url}/k8s/c-1/` }, options);
  await reader.get({ ...pod, name: 'a b?#' });
  await reader.dryRunDelete(pod, 'u', { user: 'gc', groups: [] });

  expect(requests[0].path).toBe('/k8s/c-1/api/v1/namespaces/shop/pods/a%20b%3F%23');
  expect(requests[0].headersDistinct).toMatchObject({
    authorization: ['Bearer hunter2'],
    'user-agent': ['stuckctl/test'],
    'impersonate-user': [Buffer.from('zoë').toString('latin1')],
    'impersonate-group': ['a', 'b'],
    'impersonate-uid': ['7'],
    'impersonate-extra-x%2fy': ['z'],
  });
  expect(Object.entries(requests[1].headers).filter(([name]) => name.startsWith('imp'))).toEqual([
    ['impersonate-user', 'gc'],
  ]);
  expect(lines[0]).toMatch(/^GET \/api\/v1\/\S+ 200 \d+ms$/);
  expect(lines.join()).not.toContain('hunter2');
});

test('a client certificate is presented, and a context needs no user', async () => {
  const { as, authority, requests } = await secure();
  const { certFile, key } = await authority.user('alice');
  await (await as({ 'client-certificate': certFile, 'client-key-data': btoa(key) })).reader.get(pod);
  await (await as(null)).reader.get(pod);
  expect(requests.map(({ peer }) => peer)).toEqual(['alice', undefined]);

  const { reader } = await as({ 'client-certificate': certFile, 'client-key-data': btoa('junk') });
  await expect(reader.get(pod)).rejects.toThrow('certificate or its key cannot be used');
});

test('an untrusted server never sees the token', async () => {
  const { as, requests, url } = await secure();
  for (const cluster of [{ 'certificate-authority': undefined }, { 'tls-server-name': 'other.test' }]) {
    const { reader, connection } = await as({ token: 't' }, cluster);
    const error = await failureOf(reader.get(pod));
    expect(error).toMatchObject({ status: 0, reason: 'Tls' });
    expect(explainFailure(error, connection).message).toContain(url);
  }
  expect(requests).toEqual([]);
  await (await as({}, { 'tls-server-name': 'api.test' })).reader.get(pod);
  await (await as({}, { 'certificate-authority': undefined, 'insecure-skip-tls-verify': true })).reader.get(
    pod,
  );
});

test('no token is sent over plain http', async () => {
  const { url, requests } = await serve();
  const { reader } = await open(scratch().write('config', kubeconfig({ server: url }, { token: 't' })));
  await reader.get(pod);
  expect(requests[0].headers.authorization).toBeUndefined();
});

test('a token file is trimmed, and read again after a 401', async () => {
  const { as, write, requests } = await secure(acceptOnly('new'));
  write('token', 'old\n');
  const { reader, connection } = await as({ tokenFile: 'token' });
  expect(explainFailure(await failureOf(reader.get(pod)), connection).hint).toContain('expired');
  write('token', 'new\n');
  await reader.get(pod);
  expect(requests.map(({ headers }) => headers.authorization)).toEqual([
    'Bearer old',
    'Bearer old',
    'Bearer new',
  ]);
});

test('a plugin runs once for many requests, and once more when its token is refused', async () => {
  const { as, plugin, runs, url } = await secure(acceptOnly('t2'));
  const extras = { args: ['x y'], env: [{ name: 'PROFILE', value: 'prod' }], provideClusterInfo: true };
  const { reader } = await as({ exec: { ...plugin(`{ token: 't' + run }`), ...extras } });
  await times(40, () => reader.get(pod));
  await reader.get(pod);

  expect(runs()).toHaveLength(2);
  expect(runs()[0]).toMatchObject({ args: ['x y'], env: { PROFILE: 'prod' } });
  expect(JSON.parse(runs()[0].env.KUBERNETES_EXEC_INFO)).toMatchObject({
    apiVersion,
    spec: { interactive: false, cluster: { server: url } },
  });
});

test('a renewed certificate from a plugin gets new connections', async () => {
  const { as, plugin, authority } = await secure((response, { peer }) =>
    json(response, anObject, peer === 'new' ? 200 : 401),
  );
  const pairs = [await authority.user('old'), await authority.user('new')].map(({ cert, key }) => ({
    clientCertificateData: cert,
    clientKeyData: key,
  }));
  const { reader } = await as({ exec: plugin(`${JSON.stringify(pairs)}[run - 1]`) });
  await expect(reader.get(pod)).resolves.toEqual(anObject);
});

test.each([
  ['process.exit(3)', 'exit code 3'],
  [`console.log('hunter2: [')`, 'did not print an ExecCredential'],
  ['{}', 'neither a token nor a certificate'],
  [`{ token: 'hunter2\\nx' }`, 'contains invalid characters'],
])('a plugin that fails runs once and is not quoted: %s', async (expression, message) => {
  const { as, plugin, runs } = await secure();
  const { reader } = await as({ exec: plugin(expression) });
  const [error] = await times(30, () => failureOf(reader.get(pod)));
  expect(error.message).toContain(message);
  expect(error.message).not.toContain('hunter2');
  expect(runs()).toHaveLength(1);
});

test('a missing plugin shows its install hint', async () => {
  const { as } = await secure();
  const { reader } = await as({
    exec: { apiVersion, command: './absent', installHint: 'Run the installer.' },
  });
  expect(await failureOf(reader.get(pod))).toMatchObject({ name: 'UserError', hint: 'Run the installer.' });
});

test('an expired OIDC token is refreshed once, and saved for kubectl', async () => {
  const jwt = (exp) =>
    [{}, { exp }, {}].map((part) => Buffer.from(JSON.stringify(part)).toString('base64url')).join('.');
  const fresh = jwt(Math.round(Date.now() / 1000) + 3600);
  const { as, url, directory, requests } = await secure((response, request) => {
    if (request.path.endsWith('openid-configuration')) json(response, { token_endpoint: `${url}/token` });
    else if (request.path === '/token') json(response, { id_token: fresh, refresh_token: 'second' });
    else acceptOnly(fresh)(response, request);
  });
  const config = {
    'idp-issuer-url': url,
    'idp-certificate-authority': 'ca.crt',
    'client-id': 'cli',
    'client-secret': 's',
    'id-token': jwt(1),
    'refresh-token': 'first',
  };
  const { reader } = await as({ 'auth-provider': { name: 'oidc', config } });
  await times(5, () => reader.get(pod));

  expect(requests.filter(({ path }) => path === '/token').map(({ body }) => body)).toEqual([
    'refresh_token=first&grant_type=refresh_token',
  ]);
  const path = join(directory, 'config');
  const saved = parse(readFileSync(path, 'utf8')).users[0].user['auth-provider'].config;
  expect(saved).toEqual({ ...config, 'id-token': fresh, 'refresh-token': 'second' });
  expect(statSync(path).mode & 0o777).toBe(0o600);
});
