import { once } from 'node:events';
import http from 'node:http';
import net from 'node:net';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { chooseProxy } from '../../src/kube/proxy.ts';
import { createAuthority } from '../cluster/control-plane/certificates.ts';
import { anObject, failureOf, kubeconfig, listen, open, pod, scratch, serve } from './mock-server.ts';

test.each([
  ['https://api.corp.test', '', true],
  ['http://api.corp.test', '', false],
  ['https://localhost:6443', '', false],
  ['https://127.0.0.2', '', false],
  ['https://api.corp.test', '*', false],
  ['https://api.corp.test', 'x, CORP.test', false],
  ['https://corp.test', '.corp.test', true],
  ['https://api.corp.test', '*.corp.test', false],
  ['https://apicorp.test', 'corp.test', true],
  ['https://corp.test:6443', 'corp.test:443', true],
  ['https://corp.test', 'corp.test:443', false],
  ['https://192.0.2.9', '192.0.2.0/24', false],
  ['https://192.0.2.9', '192.0.2.0/29,192.0.2.0/99,2.9', true],
  ['https://192.0.2.9', '0/0,::/0', true],
  ['https://[2001:db8::1]', '0.0.0.0/0,2001:db8::/32', false],
  ['https://[2001:db8::1]', '2001:db8:0::1', false],
  ['https://[2001:db8::1]:6443', '[2001:db8::1]:6443', false],
])('%s with NO_PROXY=%s is proxied: %s', (server, rules, proxied) => {
  const proxy = chooseProxy(new URL(server), undefined, { https_proxy: '127.0.0.1:3128', NO_PROXY: rules });
  expect(proxy?.host).toBe(proxied ? '127.0.0.1:3128' : undefined);
});

async function behindProxy() {
  const { directory, write } = scratch();
  const { cert, key } = await (await createAuthority(directory)).server('api.test');
  const reply = (response) =>
    response.writeHead(200, { 'content-encoding': 'gzip' }).end(gzipSync(JSON.stringify(anObject)));
  const server = await serve(reply, { cert, key });
  const cluster = { server: server.url, 'certificate-authority': 'ca.crt', 'tls-server-name': 'api.test' };
  return {
    ...server,
    through: async (url, options) =>
      (await open(write('config', kubeconfig({ ...cluster, 'proxy-url': url })), options)).reader,
    splice(socket) {
      const upstream = net.connect(server.port, '127.0.0.1').on('error', () => {});
      socket.pipe(upstream).pipe(socket);
    },
  };
}

test('an HTTP proxy gets its password and one tunnel, which carries gzip', async () => {
  const { through, splice, requests, port } = await behindProxy();
  const targets = [];
  const proxy = await listen(
    http.createServer().on('connect', ({ url, headers }, socket) => {
      targets.push(url);
      if (headers['proxy-authorization'] !== `Basic ${btoa('me:p@ss')}`)
        socket.end('HTTP/1.1 407 Who\r\n\r\n');
      else socket.write('HTTP/1.1 200 OK\r\n\r\n', () => splice(socket));
    }),
  );
  const reader = await through(`http://me:p%40ss@127.0.0.1:${proxy.port}`);
  expect([await reader.get(pod), await reader.get(pod)]).toEqual([anObject, anObject]);
  expect(targets).toEqual([`127.0.0.1:${port}`]);
  expect(requests[0].headers['accept-encoding']).toBe('gzip');

  const refused = await through(`http://me:hunter2@127.0.0.1:${proxy.port}`);
  expect((await failureOf(refused.get(pod))).message).toBe(
    `proxy 127.0.0.1:${proxy.port}: Bad response: 407`,
  );
});

test('a SOCKS5 proxy works', async () => {
  const { through, splice } = await behindProxy();
  const proxy = await listen(
    net.createServer(async (socket) => {
      await once(socket, 'data');
      socket.write(Buffer.from([5, 0]));
      await once(socket, 'data');
      socket.write(Buffer.from([5, 0, 0, 1, 127, 0, 0, 1, 0, 0]));
      splice(socket);
    }),
  );
  expect(await (await through(`socks5://127.0.0.1:${proxy.port}`)).get(pod)).toEqual(anObject);
});

test.each(['http', 'https', 'socks5'])(
  'a silent %s proxy times out, and its connection is closed',
  async (scheme) => {
    const { write } = scratch();
    const silent = net.createServer((socket) => socket.resume());
    const { port } = await listen(silent);
    const path = write(
      'config',
      kubeconfig({ server: 'https://127.0.0.1:1', 'proxy-url': `${scheme}://127.0.0.1:${port}` }),
    );
    const { reader, connection } = await open(path, { requestTimeoutMs: 200 });
    const [[socket], error] = await Promise.all([once(silent, 'connection'), failureOf(reader.get(pod))]);
    expect(error).toMatchObject({ reason: 'Timeout' });
    connection.close();
    await once(socket, 'close');
  },
);

test.each(['http', 'https', 'socks5'])(
  'a write is certainly not applied when the %s proxy is down',
  async (scheme) => {
    const { port, stop } = await listen(net.createServer());
    stop();
    const cluster = { server: 'https://127.0.0.1:1', 'proxy-url': `${scheme}://me:100%@127.0.0.1:${port}` };
    const { writer } = await open(scratch().write('config', kubeconfig(cluster)));
    expect(await failureOf(writer.send({ method: 'DELETE', address: pod }, { dryRun: false }))).toMatchObject(
      {
        message: expect.stringContaining(`proxy 127.0.0.1:${port}: connect ECONNREFUSED`),
        uncertain: false,
      },
    );
  },
);
