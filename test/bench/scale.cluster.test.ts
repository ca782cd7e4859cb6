import { afterAll, beforeAll, expect, test } from 'vitest';
import { sleep } from '../cluster/wait.ts';
import { clone } from './clone.ts';
import { customResource } from './objects.ts';
import { startPopulated } from './populations.ts';
import { isRevisionCheck, isScan, mostListsOfOneType, SCREEN_LINES } from './request-kinds.ts';

let cluster: Awaited<ReturnType<typeof startPopulated>>;

const addObjects = (target, options) =>
  clone(target, customResource(target.types[0]), { namespaces: target.namespaces, ...options });

beforeAll(async () => {
  const load = (started, types, namespaces) => addObjects({ ...started, types, namespaces }, { count: 200 });
  cluster = await startPopulated({ crds: 2, namespaces: 1, load });
});
afterAll(() => cluster?.stop());

/** The requests leave out a 429, with which the server answers while it fills a new type's cache. */
async function diagnose(...flags) {
  const mark = cluster.audit.mark();
  const result = await cluster.stuckctl(['diagnose', ...flags]);
  // The server logs a request after it has answered it.
  await sleep(200);
  return { ...result, requests: cluster.audit.requests(mark).filter(({ code }) => code !== 429) };
}

test('a healthy cluster costs discovery, one list of each type and one check of the revision', async () => {
  const { code, stdout, requests } = await diagnose('-o', 'json');

  expect(code).toBe(0);
  expect(requests.filter(isScan)).toHaveLength(JSON.parse(stdout).coverage.typesTotal);
  expect(mostListsOfOneType(requests)).toBe(1);
  const others = requests
    .filter((request) => !isScan(request) && !isRevisionCheck(request))
    .map(({ uri }) => uri);
  // Before aggregated discovery, each group and version takes a request of its own.
  const legacy = (uri) => cluster.minor < 27 && /^\/(api|apis\/[^/]+)\/v\w+$/.test(uri);
  expect(requests.filter(isRevisionCheck)).toMatchObject([
    { uri: expect.stringContaining('resourceVersionMatch=Exact') },
  ]);
  expect(others.filter((uri) => !legacy(uri)).sort()).toEqual(['/api', '/apis', '/version']);
});

/** The watches are counted once more if a busy server answered both reads of /metrics at once. */
const costOf = ({ requests }) => requests.filter(({ uri }) => uri !== '/metrics').length;

test('600 similar objects cost no more requests than 30, and make one cause on one screen', async () => {
  await addObjects(cluster, { count: 30, terminating: true });
  const few = await diagnose();
  await addObjects(cluster, { count: 570, terminating: true });
  const many = await diagnose();

  expect(few.stdout).toMatch(/^30 objects are stuck, from 1 cause/);
  expect(many.stdout).toMatch(/^600 objects are stuck, from 1 cause/);
  expect(many.stdout).toContain('controller-missing');
  expect(many.stdout.trimEnd().split('\n').length).toBeLessThanOrEqual(SCREEN_LINES);
  // A few objects are read in one list. Of many, ten samples are read instead, each by a request.
  expect(costOf(many)).toBeLessThanOrEqual(costOf(few) + 10);
  // Without identity Leases, four more connections look for a second server.
  expect(many.requests.length - costOf(many)).toBeLessThanOrEqual(cluster.minor < 27 ? 10 : 6);

  await addObjects(cluster, { count: 600, terminating: true });
  // The footprint reads the fields of them all, which takes one more page.
  expect(costOf(await diagnose())).toBe(costOf(many) + 1);
});
