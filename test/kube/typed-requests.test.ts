import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { build } from 'esbuild';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { bundling } from '../../esbuild.options.js';
import { grant } from '../../src/actions/kinds/grant.ts';
import { scale } from '../../src/actions/kinds/scale.ts';
import { createWrite } from '../../src/actions/patches.ts';
import { addressOf } from '../../src/apply/guarded-write.ts';
import { connect } from '../../src/kube/connection.ts';
import { createReader } from '../../src/kube/reader.ts';
import { pathOf } from '../../src/kube/resource.ts';
import { createWriter } from '../../src/kube/writer.ts';
import { failureOf, json, kubeconfig, pod, scratch, serve } from './mock-server.ts';

const directory = mkdtempSync(join(tmpdir(), 'stuckctl-typed-'));
const builds = { sources: { connect, createReader, createWriter } };

// The bundle has only some of client-node's operations and models.
beforeAll(async () => {
  const outfile = join(directory, 'kube.cjs');
  const contents = ['connection', 'reader', 'writer'].map((name) => `export * from './${name}.ts';`).join('');
  const resolveDir = join(import.meta.dirname, '../../src/kube');
  await build({ ...bundling, stdin: { contents, resolveDir }, format: 'cjs', outfile });
  builds.bundle = await import(outfile);
});
afterAll(() => rmSync(directory, { recursive: true }));

const access = {
  user: 'system:serviceaccount:ops:operator',
  verb: 'delete',
  group: '',
  resource: 'secrets',
  namespace: 'shop',
  name: 'key',
};
const expiry = { run: 'r1', expiresAt: '2027-01-01T00:00:00.000Z' };
const grants = [true, false].flatMap((clusterWide) =>
  grant.creates({ access, clusterWide }, expiry.run).map(({ manifest, ...ref }) => ({
    ...createWrite(ref, manifest, expiry),
    address: { ...addressOf(ref), name: undefined },
  })),
);
const stopped = { metadata: { uid: 'u', resourceVersion: '7' }, spec: { replicas: 0 } };
const scalings = ['deployments', 'statefulsets', 'replicasets'].map((resource) => ({
  ...scale.request({ replicas: 1 }, stopped),
  address: { group: 'apps', version: 'v1', resource, namespace: 'ops', name: 'op', subresource: 'scale' },
}));
const writes = [...grants, ...scalings].map((write) => [write.address.resource, write]);
const TIME = '2027-01-01T00:00:07Z';

describe.each(['sources', 'bundle'])('in the %s', (name) => {
  async function serving(handle) {
    const { url, requests } = await serve(handle);
    const { connect, createReader, createWriter } = builds[name];
    const path = scratch().write('config', kubeconfig({ server: url }));
    const connection = await connect({ kubeconfig: path, env: {}, userAgent: 'test', as: 'jane' });
    onTestFinished(connection.close);
    return { requests, reader: createReader(connection), writer: createWriter(connection) };
  }
  const replying = (reply) => serving((response) => json(response, reply, 201));

  test.each(writes)('client-node sends the same write to %s as a raw request would', async (_, write) => {
    const { writer, requests } = await replying({ metadata: { uid: 'new', creationTimestamp: TIME } });
    for (const dryRun of [false, true]) {
      // Only a client-node model turns a timestamp into a Date, so this shows that one was used.
      expect((await writer.send(write, { dryRun })).metadata).toEqual({
        uid: 'new',
        creationTimestamp: new Date(TIME),
      });
      const { method, path, query, headers, body } = requests.at(-1);
      expect([method, path]).toEqual([write.method, pathOf(write.address)]);
      expect(query).toEqual({ fieldManager: 'stuckctl', dryRun: dryRun ? 'All' : undefined });
      expect(headers).toMatchObject({
        'content-type': method === 'PATCH' ? 'application/json-patch+json' : 'application/json',
        'impersonate-user': 'jane',
      });
      expect(JSON.parse(body)).toStrictEqual(JSON.parse(JSON.stringify(write.body)));
    }
  });

  test('a role that is restored keeps the fields that no model has', async () => {
    const { writer, requests } = await replying({});
    const body = { metadata: { name: 'old', later: 1 }, rules: [{ verbs: ['get'], later: 2 }] };
    await writer.send({ method: 'POST', address: grants[0].address, body }, { dryRun: false });
    expect(requests[0].body).toBe(JSON.stringify(body));
  });

  test('a write whose reply is truncated is uncertain, is not sent again, and is not quoted', async () => {
    const { writer, requests } = await serving((response) => response.end('{"data": hunter2'));
    expect(await failureOf(writer.send(grants[0], { dryRun: false }))).toMatchObject({
      message: 'the response is not complete JSON',
      uncertain: true,
    });
    expect(requests).toHaveLength(1);
  });

  test.each([
    ['subjectaccessreviews', 'SubjectAccessReview', ''],
    ['localsubjectaccessreviews', 'LocalSubjectAccessReview', 'namespaces/shop/'],
  ])('%s send the whole spec', async (resource, kind, scope) => {
    const { reader, requests } = await replying({ status: { allowed: false, reason: 'no' } });
    const { user, ...attributes } = access;
    const spec = { user, groups: ['a'], resourceAttributes: { ...attributes, subresource: 'status' } };
    expect(await reader.review(resource, spec, 'shop')).toEqual({ allowed: false, reason: 'no' });
    expect(requests[0].path).toBe(`/apis/authorization.k8s.io/v1/${scope}${resource}`);
    expect(JSON.parse(requests[0].body)).toEqual({
      apiVersion: 'authorization.k8s.io/v1',
      kind,
      metadata: scope ? { namespace: 'shop' } : undefined,
      spec,
    });
  });

  test('an access review without a verdict is retried, and is not a denial', async () => {
    const replies = [null, {}, { status: { allowed: 'false' } }, { status: { allowed: true } }];
    const { reader } = await serving((response, _, n) => json(response, replies[n]));
    expect(await reader.review('subjectaccessreviews', {})).toEqual({ allowed: true });
  });

  test("the server's time and the user's name are read, or are unknown", async () => {
    const told = await replying({
      metadata: { managedFields: [{ time: TIME }] },
      status: { userInfo: { username: 'jane' } },
    });
    expect(Date.parse(await told.reader.serverTime())).toBe(Date.parse(TIME));
    expect(await told.reader.whoAmI()).toBe('jane');
    const { reader } = await replying({ metadata: { managedFields: [{ time: 'soon' }] } });
    expect([await reader.serverTime(), await reader.whoAmI()]).toEqual([undefined, undefined]);
  });

  test('a log is requested with tailLines, and is read as text whatever its content type', async () => {
    const line = `${TIME} {"msg":"hello"}\n`;
    const { reader, requests } = await serving((response) =>
      response.writeHead(200, { 'content-type': 'application/json' }).end(line),
    );
    expect(await reader.logs({ ...pod, container: 'c', tailLines: 5, previous: true })).toBe(line);
    expect(requests[0].path).toBe('/api/v1/namespaces/shop/pods/web/log');
    expect(requests[0].query).toEqual({
      container: 'c',
      previous: 'true',
      tailLines: '5',
      timestamps: 'true',
    });
  });
});
