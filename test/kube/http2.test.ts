import { constants, createSecureServer } from 'node:http2';
import { expect, test } from 'vitest';
import { createAuthority } from '../cluster/control-plane/certificates.ts';
import { anObject, failureOf, json, kubeconfig, listen, open, pod, scratch } from './mock-server.ts';

const times = (count, action) => Promise.all(Array.from({ length: count }, action));
const answer = (response) => json(response, anObject);

/** Starts a server for HTTP/1.1 and HTTP/2. `first` handles its first request. */
async function both(first = answer, options = {}) {
  const { directory, write } = scratch();
  const { cert, key } = await (await createAuthority(directory)).server('api.test');
  const versions = [];
  const server = createSecureServer({ cert, key, allowHTTP1: true }, (request, response) =>
    (versions.push(request.httpVersionMajor) === 1 ? first : answer)(response),
  );
  const { port, sockets } = await listen(server);
  const cluster = { server: `https://127.0.0.1:${port}`, 'certificate-authority': 'ca.crt' };
  return { versions, sockets, server, ...(await open(write('config', kubeconfig(cluster)), options)) };
}

test('reads share one connection, while a real write and a log use HTTP/1.1', async () => {
  const { reader, writer, versions, sockets } = await both();
  await times(50, () => reader.get(pod));
  await reader.dryRunDelete(pod, 'u');
  expect([sockets.size, new Set(versions)]).toEqual([1, new Set([2])]);
  await writer.send({ method: 'DELETE', address: pod }, { dryRun: false });
  await reader.logs({ ...pod, container: 'c', tailLines: 1 });
  expect(versions.slice(-2)).toEqual([1, 1]);
});

test.each([
  ['DISABLE_HTTP2', answer, { env: { DISABLE_HTTP2: '1' } }, [1, 1]],
  [
    'a gateway offers HTTP/2 and then refuses it',
    ({ stream }) => stream.close(constants.NGHTTP2_HTTP_1_1_REQUIRED),
    {},
    [2, 1, 1],
  ],
])('HTTP/1.1 is used after %s', async (_, first, options, expected) => {
  const { reader, versions } = await both(first, options);
  expect([await reader.get(pod), await reader.get(pod)]).toEqual([anObject, anObject]);
  expect(versions).toEqual(expected);
});

test.each([
  ['a GOAWAY', (response) => response.stream.session.goaway() ?? answer(response)],
  [
    'a connection lost during the response',
    (response) => response.write('{', () => response.stream.session.destroy()),
  ],
])('after %s, reads continue over a new connection', async (_, first) => {
  const { reader, versions, sockets } = await both(first);
  expect([await reader.get(pod), await reader.get(pod)]).toEqual([anObject, anObject]);
  expect([sockets.size, new Set(versions)]).toEqual([2, new Set([2])]);
});

test('a connection that stopped responding is not used for the retry', async () => {
  const { reader, sockets, server } = await both(answer, { requestTimeoutMs: 4000 });
  await reader.get(pod);
  const [listener] = server.listeners('request');
  server.removeListener('request', listener).once('request', () => server.on('request', listener));
  expect(await reader.get(pod)).toEqual(anObject);
  expect(sockets.size).toBe(2);
});

test('a server that is down fails every waiting read with its cause', async () => {
  const { reader, server } = await both();
  server.close();
  for (const { message } of await times(3, () => failureOf(reader.get(pod))))
    expect(message).toContain('ECONNREFUSED');
});
