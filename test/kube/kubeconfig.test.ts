import { delimiter, join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { selectContext } from '../../src/kube/kubeconfig.ts';
import { inKubeDirectory } from '../../src/kube/kubeconfig-files.ts';
import { UserError } from '../../src/model/errors.ts';
import { failureOf, kubeconfig, open, scratch } from './mock-server.ts';

// Nothing in this file sends a request.
const server = 'https://127.0.0.1:1';

test('the first file wins, and missing, empty and repeated files are skipped', async () => {
  const { directory, write } = scratch();
  const first = write('first', kubeconfig({ server }, {}, 'a'));
  const second = kubeconfig({ server: 'https://127.0.0.1:2' }, {}, 'b');
  second.clusters.push(
    { name: 'a', cluster: { server: 'https://127.0.0.1:3' } },
    { name: 'unused', cluster: {} },
  );
  const files = [join(directory, 'missing'), write('empty', ''), '', first, write('second', second), first];
  const env = { KUBECONFIG: files.join(delimiter) };
  const connectionOf = async (options) => (await open(undefined, { env, ...options })).connection;

  expect(await connectionOf({})).toMatchObject({ context: 'a', server, impersonating: false });
  expect(await connectionOf({ context: 'b' })).toMatchObject({ context: 'b', server: 'https://127.0.0.1:2' });
  expect(await connectionOf({ cluster: 'b' })).toMatchObject({ context: 'a', server: 'https://127.0.0.1:2' });
});

test('the home directory is the default, and JSON is accepted', async () => {
  const { directory, write } = scratch();
  const config = kubeconfig({ server: 'https://me:hunter2@127.0.0.1:1/k8s/c-1/' });
  config.contexts[0].context.namespace = 'shop';
  write('.kube/config', JSON.stringify(config));
  const { connection } = await open(undefined, { env: { HOME: directory } });
  expect(connection).toMatchObject({ server: `${server}/k8s/c-1`, namespace: 'shop' });
});

test('on Windows, the first home directory that has a kubeconfig is used', () => {
  const { directory, write } = scratch();
  onTestFinished(vi.unstubAllEnvs);
  vi.stubEnv('HOME', join(directory, 'home'));
  vi.stubEnv('HOMEDRIVE', directory);
  vi.stubEnv('HOMEPATH', 'roaming');
  vi.stubEnv('USERPROFILE', join(directory, 'profile'));
  for (const home of ['profile', 'roaming', 'home']) {
    const path = write(`${home}/.kube/config`, '');
    expect(inKubeDirectory('config', process.env, 'win32')).toBe(path);
  }
});

const HANDWRITTEN = `current-context: 2024
contexts:
- name: 2024
  context: { cluster: café, namespace: shop }
clusters:
- name: café
  cluster:
    <<: { server: '${server}' }
    insecure-skip-tls-verify: yes
    disable-compression: off
`;
const utf16 = Buffer.from(`\ufeff${HANDWRITTEN}`, 'utf16le');

test.each([
  ['UTF-8', HANDWRITTEN],
  ['UTF-8 with a BOM and CRLF', `\ufeff${HANDWRITTEN.replaceAll('\n', '\r\n')}`],
  ['UTF-16', utf16],
  ['big-endian UTF-16', Buffer.from(utf16).swap16()],
])('a kubeconfig in %s is read as YAML 1.1', async (_, content) => {
  expect(await selectContext({ env: {}, kubeconfig: scratch().write('config', content) })).toMatchObject({
    context: '2024',
    namespace: 'shop',
    cluster: {
      name: 'café',
      fields: { server, 'insecure-skip-tls-verify': true, 'disable-compression': false },
    },
  });
});

test('in-cluster credentials need both variables and the token, and yield to a kubeconfig', async () => {
  const { directory, write } = scratch();
  const env = {
    KUBERNETES_SERVICE_HOST: '::1',
    KUBERNETES_SERVICE_PORT: '8080',
    KUBECONFIG: join(directory, 'none'),
  };
  await expect(selectContext({ env }, directory)).rejects.toThrow('No cluster is configured');
  const tokenFile = write('token', 'abc');
  write('namespace', 'ops\n');
  await expect(selectContext({ env: {} }, directory)).rejects.toThrow('No cluster is configured');
  expect(await selectContext({ env }, directory)).toMatchObject({
    namespace: 'ops',
    cluster: { fields: { server: 'https://[::1]:8080' } },
    user: { fields: { tokenFile } },
  });
  const path = write('config', kubeconfig({ server }));
  expect((await selectContext({ env, kubeconfig: path }, directory)).context).toBe('test');
});

const pem = btoa('-----BEGIN CERTIFICATE-----');

test.each([
  ['', {}, 'No cluster is configured'],
  ['users:\n- token: "hunter2\n  x: [', {}, 'not valid YAML'],
  ['hunter2', {}, 'not a kubeconfig'],
  [{ kind: 'Pod' }, {}, 'not a kubeconfig'],
  [{ ...kubeconfig({ server }), 'current-context': '' }, {}, 'no current context'],
  [kubeconfig({ server }), { context: 'prod' }, 'no context "prod"'],
  [kubeconfig({ server }), { user: 'bob' }, 'no user "bob"'],
  [kubeconfig({ server }), { asGroups: ['ops'] }, 'together with a user'],
  [kubeconfig({ server }), { as: 'a\nb' }, 'control character'],
  [kubeconfig({ server }), { kubeconfig: join(import.meta.dirname, 'absent') }, 'no such file'],
  [kubeconfig({}), {}, 'has no server'],
  [kubeconfig({ server: 'ftp://me:hunter2@127.0.0.1' }), {}, 'not an http(s) URL'],
  [kubeconfig({ server, 'proxy-url': 'ftp://me:hunter2@127.0.0.1' }), {}, 'not a usable proxy'],
  [kubeconfig({ server, 'certificate-authority': 'absent.crt' }), {}, 'no such file'],
  [kubeconfig({ server, 'certificate-authority': '.' }), {}, 'it is a directory'],
  [kubeconfig({ server }, { 'client-key': '-----BEGIN hunter2' }), {}, 'no such file'],
  [kubeconfig({ server, 'certificate-authority': 'a', 'certificate-authority-data': pem }), {}, 'has both'],
  [
    kubeconfig({ server, 'certificate-authority-data': pem, 'insecure-skip-tls-verify': true }),
    {},
    'has both',
  ],
  [kubeconfig({ server }, { 'client-certificate-data': pem }), {}, 'no key'],
  [kubeconfig({ server }, { 'auth-provider': { name: 'gcp' } }), {}, 'stuckctl and kubectl do not support'],
])('a broken configuration gives a next step and quotes no secret: %#', async (config, options, message) => {
  const error = await failureOf(open(scratch().write('config', config), options));
  expect(error).toBeInstanceOf(UserError);
  expect(error.message).toContain(message);
  expect(error.hint).toBeTruthy();
  expect(error.message + error.hint).not.toContain('hunter2');
});
