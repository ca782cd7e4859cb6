import { expect, test } from 'vitest';
import { anObject, failureOf, json, mock, pod, serve } from './mock-server.ts';

const patch = { method: 'PATCH', address: pod, body: [{ op: 'remove', path: '/x' }] };
const redirectOnce = (code, location) => (response, _, n) =>
  n === 0 ? response.writeHead(code, { location }).end() : json(response, anObject);

test('a redirected dry run keeps its method and body, and stays a dry run', async () => {
  const { writer, requests } = await mock(redirectOnce(307, '/moved?shard=2'));
  await writer.send(patch, { dryRun: true });
  expect(requests[1]).toMatchObject({
    method: 'PATCH',
    path: '/moved',
    query: { shard: '2', dryRun: 'All' },
    body: JSON.stringify(patch.body),
  });
});

test('a write does not follow a 302, and is known not to have been applied', async () => {
  const { writer, requests } = await mock(redirectOnce(302, '/login'));
  expect(await failureOf(writer.send(patch, { dryRun: false }))).toMatchObject({
    status: 302,
    uncertain: false,
  });
  expect(requests).toHaveLength(1);
});

test('another origin gets no request, and the rest of its URL is not quoted', async () => {
  const other = await serve();
  const { reader } = await mock(redirectOnce(307, `${other.url}/login?state=hunter2`));
  expect((await failureOf(reader.get(pod))).message).toBe(`redirected to another origin, ${other.url}`);
  expect(other.requests).toEqual([]);
});

test.each([
  ['/again', 'too many redirects', 11],
  ['http://[', 'not a URL', 1],
])('a redirect to %s fails', async (location, message, count) => {
  const { reader, requests } = await mock((response) => response.writeHead(308, { location }).end());
  await expect(reader.get(pod)).rejects.toThrow(message);
  expect(requests).toHaveLength(count);
});
