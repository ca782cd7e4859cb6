import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { discover } from '../../src/kube/discovery.ts';
import { explainFailure } from '../../src/kube/failure.ts';
import { NO_ROUTE } from '../../src/text/command.ts';
import { anObject, failureOf, json, mock, pod, pods, status } from './mock-server.ts';

const page = (names, next) => ({
  metadata: { resourceVersion: '7', continue: next },
  items: names.map((name) => ({ metadata: { name, uid: name } })),
});
const namesIn = async (reader, options) =>
  (await reader.listMetadata(pods, ({ name }) => name, options)).items;
const times = (count, action) => Promise.all(Array.from({ length: count }, action));
const removal = { method: 'DELETE', address: pod, body: { preconditions: { uid: 'u' } } };

function resetInBody(response) {
  response
    .writeHead(200, { 'content-type': 'application/json' })
    .write('{"items":[', () => response.destroy());
}

test('with 15% of requests failing, 200 lists lose and repeat nothing', async () => {
  const faults = [
    (response) => response.writeHead(429, { 'retry-after': '0' }).end('Too many requests'),
    (response) => response.writeHead(503).end('service unavailable'),
    (response) => response.writeHead(502).end('<html><title>502 Bad Gateway</title></html>'),
    (response) => status(response, 500, 'etcdserver: leader changed'),
    (response) => response.writeHead(200, { 'content-type': 'application/json' }).end('{"items":['),
    (response) => response.destroy(),
    resetInBody,
  ];
  const dice = fc.sample(fc.noBias(fc.nat(Math.round(faults.length / 0.15))), { seed: 1, numRuns: 1000 });
  const { reader, requests } = await mock((response, { query }, n) => {
    if (faults[dice[n]]) faults[dice[n]](response);
    else json(response, query.continue ? page(['b']) : page(['a'], 'more'));
  });
  expect(await times(200, () => namesIn(reader))).toEqual(Array(200).fill(['a', 'b']));
  expect(requests.length).toBeGreaterThan(440);
});

test('connections are reused and bounded, and time in the queue does not count towards the timeout', async () => {
  const slow = (response) => setTimeout(() => json(response, anObject), 250);
  const { reader, requests, sockets } = await mock(slow, { requestTimeoutMs: 4000 });
  await times(100 * 18, () => reader.get(pod));
  expect(requests).toHaveLength(100 * 18);
  expect(sockets.size).toBe(100);
});

test('Retry-After delays other requests too', async () => {
  let trace = null;
  const throttled = new Promise((resolve) => {
    trace = () => setImmediate(resolve);
  });
  const { reader, requests } = await mock(
    (response, _, n) => json(response, anObject, n ? 200 : 429, { 'retry-after': 1 }),
    { trace },
  );
  await Promise.all([reader.get(pod), throttled.then(() => reader.get(pods))]);
  expect(requests).toHaveLength(3);
  for (const { at } of requests.slice(1)) expect(at - requests[0].at).toBeGreaterThan(950);
});

test.each([
  [500, 'conversion webhook for a.io/v1, Kind=A failed: connection refused', {}, 1],
  [500, 'Internal error occurred: failed calling webhook "w": connection refused', {}, 1],
  [504, 'Timeout: Too large resource version: 9, current: 5', { 'retry-after': 1 }, 1],
  [500, 'etcdserver: mvcc: required revision is a future revision', {}, 1],
  [403, 'pods is forbidden', {}, 1],
  [429, 'come back tomorrow', { 'retry-after': 86_400 }, 1],
  [503, 'service unavailable', {}, 8],
  [429, 'storage is (re)initializing', { 'retry-after': 1 }, 4],
])(
  'a persistent %i "%s" is retried only a few times, if at all',
  async (code, message, headers, attempts) => {
    const { reader, requests } = await mock((response) =>
      status(response, code, message, undefined, headers),
    );
    expect(await failureOf(reader.list(pods))).toMatchObject({ status: code, message, uncertain: false });
    expect(requests).toHaveLength(attempts);
  },
);

test('a body that hangs is tried twice, and a log that hangs once', async () => {
  const { reader, requests } = await mock((response) => response.write('{'), { requestTimeoutMs: 2500 });
  expect(await failureOf(reader.list(pods))).toMatchObject({ status: 0, reason: 'Timeout' });
  expect(requests).toHaveLength(2);
  await failureOf(reader.logs({ ...pod, container: 'c', tailLines: 5 }));
  expect(requests).toHaveLength(3);
});

test('a server that never answered fails at once, and one that restarts is waited for', async () => {
  const lines = [];
  const { reader, writer, connection, stop, restart, url } = await mock(undefined, {
    trace: (l) => lines.push(l),
  });
  stop();
  expect(explainFailure(await failureOf(reader.get(pod)), connection, NO_ROUTE).message).toContain(
    `Cannot reach ${url}`,
  );
  expect(lines).toHaveLength(1);

  await restart();
  await reader.get(pod);
  stop();
  await sleep(100);
  await Promise.all([reader.get(pod), writer.send(removal, { dryRun: false }), sleep(3000).then(restart)]);
});

test('an expired continue token restarts the list', async () => {
  const { reader, requests } = await mock((response, _, n) => {
    if (n === 1) status(response, 410, 'too old', 'Expired');
    else json(response, [page(['gone'], 't1'), undefined, page(['a'], 't2'), page(['b'])][n]);
  });
  expect(await namesIn(reader, { resourceVersion: '0' })).toEqual(['a', 'b']);
  expect(requests[3].query).toEqual({ limit: '5000', continue: 't2' });
});

test('a continue token that never advances is an error', async () => {
  const { reader } = await mock((response) => json(response, page(['a'], 'same')));
  await expect(namesIn(reader)).rejects.toThrow('same page');
});

test('a list can use a fresh connection, and can turn off retries', async () => {
  const { reader, sockets, requests } = await mock((response, _, n) =>
    json(response, page([]), n < 3 ? 200 : 500),
  );
  for (const freshConnection of [false, true, true]) await reader.list(pods, { freshConnection });
  expect(sockets.size).toBe(3);
  await failureOf(reader.list(pods, { retry: false }));
  expect(requests).toHaveLength(4);
});

test.each([
  ['a lost reply', (response) => response.destroy(), true],
  ['a reset in the body', resetInBody, true],
  ['a timeout', () => {}, true, { requestTimeoutMs: 2500 }],
  ['a gateway error', (response) => response.writeHead(502).end(), true],
  ['a dead webhook', (response) => status(response, 500, 'failed calling webhook "w"'), false],
  ['a conflict', (response) => status(response, 409, 'no', 'Conflict'), false],
])('a write is not repeated after %s', async (_, fault, uncertain, options) => {
  const { writer, requests } = await mock(fault, options);
  expect(await failureOf(writer.send(removal, { dryRun: false }))).toMatchObject({
    name: 'ApiError',
    uncertain,
  });
  expect(requests).toHaveLength(1);
});

test('a write is repeated after a 429, and needs a name', async () => {
  const { writer, requests } = await mock((response, _, n) => json(response, anObject, n ? 200 : 429));
  await writer.send(removal, { dryRun: false });
  await expect(writer.send({ ...removal, address: pods }, { dryRun: false })).rejects.toThrow(
    'names no object',
  );
  expect(requests).toHaveLength(2);
});

test('the signal cancels reads, queued ones too, but not writes', async () => {
  const controller = new AbortController();
  const answerWrites = (response, { method }) => method === 'DELETE' && json(response, anObject);
  const { reader, writer } = await mock(answerWrites, { signal: controller.signal });
  const reads = times(50, () => failureOf(reader.get(pod)));
  await sleep(100);
  controller.abort('stop');
  expect(new Set(await reads)).toEqual(new Set(['stop']));
  await writer.send(removal, { dryRun: false });
});

test('the clock follows the server only when they differ', async () => {
  for (const skew of [0, 600_000]) {
    const date = () => new Date(Date.now() + skew).toUTCString();
    const { reader, connection } = await mock((response) => json(response, anObject, 200, { date: date() }));
    await reader.get(pod);
    expect(Math.abs(connection.now() - Date.now() - skew)).toBeLessThan(skew ? 2000 : 100);
  }
});

test.each([
  [200, '<html>Sign in</html>'],
  [200, '{}'],
  [404, '<html>\n<head><title>Not\nhere</title></head>'],
  [302, ''],
])('discovery refuses a web server that answers %i %j', async (code, body) => {
  const { reader, connection } = await mock((response) => response.writeHead(code).end(body));
  const { message } = explainFailure(await failureOf(discover(reader)), connection, NO_ROUTE);
  expect(message).toMatch(/^[^<\n]+does not respond like a Kubernetes API server[^<\n]+$/);
});

test.for([
  ['leaves the list a moment later is dropped', { listings: 2 }, ['', 'apps'], []],
  ['is served a moment later is read', { refusals: 2 }, ['', 'apps', 'brief.example.com'], []],
  ['stays in the list is a failure', {}, ['', 'apps'], ['brief.example.com']],
])('without aggregated discovery, a group that answers 404 and %s', async ([, counts, read, failed]) => {
  const { listings = Number.POSITIVE_INFINITY, refusals = Number.POSITIVE_INFINITY } = counts;
  const group = (name) => ({ name, versions: [{ version: 'v1' }] });
  let listed = 0;
  let asked = 0;
  const { reader } = await mock((response, { path }) => {
    const brief = path === '/apis' && listed++ < listings ? [group('brief.example.com')] : [];
    if (path === '/api') json(response, { versions: ['v1'] });
    else if (path === '/apis') json(response, { groups: [group('apps'), ...brief] });
    else if (path.includes('brief') && asked++ < refusals) response.writeHead(404).end('404 page not found');
    else json(response, { resources: [{ name: 'pods', kind: 'Pod' }] });
  });
  const { types, failures } = await discover(reader);
  expect(types.map(({ group }) => group)).toEqual(read);
  expect(failures.map(({ group }) => group)).toEqual(failed);
});

test('without aggregated discovery, a version that replaces another is read', async () => {
  let listed = 0;
  const { reader } = await mock((response, { path }) => {
    if (path === '/api') json(response, { versions: [] });
    else if (path === '/apis')
      json(response, { groups: [{ name: 'acme.io', versions: [{ version: listed++ ? 'v2' : 'v1' }] }] });
    else if (path.endsWith('/v1')) response.writeHead(404).end('404 page not found');
    else json(response, { resources: [{ name: 'widgets', kind: 'Widget' }] });
  });
  expect(await discover(reader)).toMatchObject({ types: [{ kind: 'Widget', version: 'v2' }], failures: [] });
});

test('a connection that was opened for logs is not used after it has been idle', async () => {
  const { reader, sockets } = await mock((response) => response.end('2027-01-01T00:00:00Z started\n'));
  reader.openLogConnections();
  await expect.poll(() => sockets.size).toBe(4);
  // A load balancer does this when no request arrives.
  for (const socket of sockets) socket.end('HTTP/1.1 408 Request Timeout\r\nContent-Length: 0\r\n\r\n');
  await sleep(1500);
  const log = await reader.logs({ namespace: 'a', name: 'b', container: 'c', tailLines: 1 });
  expect([log, sockets.size]).toEqual([expect.stringContaining('started'), 5]);
});
