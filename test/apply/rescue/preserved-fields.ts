import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { objectPath, ownerReference } from '../../cluster/api/ref.ts';
import { createNamespace } from '../../cluster/manifests/core.ts';
import { customType } from '../../cluster/manifests/custom-type.ts';
import { until } from '../../cluster/wait.ts';

import { run } from '../../faults/run.ts';
import { customAccident, FINALIZER, STOPPED } from '../rescue-cases.ts';
import { asNobody, cluster, crds, direct, rescue, stateOf } from './rig.ts';

/** Defines a CRD that stores v1alpha1. The API server prefers v1, whose schema lacks `spec.shards`. */
function twoVersions(group) {
  const type = customType(group, 'Ledger', { version: 'v1alpha1' });
  const spec = { type: 'object', properties: { size: { type: 'integer' } } };
  const schema = { openAPIV3Schema: { type: 'object', properties: { spec } } };
  type.crd.spec.versions.push({ name: 'v1', served: true, storage: false, schema });
  crds.push(type.crd);
  return type;
}
const [ledgers, hidden] = ['ledgers.example.com', 'hidden.example.com'].map(twoVersions);
const spec = { size: 1, shards: 7 };

async function deleteLedger(type, namespace, dependents = () => []) {
  await createNamespace(cluster, namespace);
  const old = await cluster.apply(
    type.named('main', namespace, { spec, metadata: { finalizers: [FINALIZER] } }),
  );
  await cluster.apply(dependents(old));
  await cluster.delete(old);
  return { old, args: [`ledgers.${type.group}/main`, '-n', namespace, '--yes'] };
}
const unblock = async (args) => {
  const flags = ['--force-finalizer', FINALIZER, '--max-risk=skip-cleanup', '--stuck-after=0s', '-ojson'];
  return JSON.parse(
    (await run(cluster.kubeconfig, ['unblock', ...args, ...flags], stateOf('ledgers'))).stdout,
  );
};
const backupOf = ({ backups }) => JSON.parse(readFileSync(backups[0], 'utf8'));

describe.concurrent('a field that only the stored version has', () => {
  test('stays in the object, its backup, its dependent and an object that refers to it', async () => {
    const [part, user] = ['part', 'user'].map((name) => ledgers.named(name, 'stored', { spec }));
    const { old, args } = await deleteLedger(ledgers, 'stored', (owner) => [
      { ...part, metadata: { ...part.metadata, ownerReferences: [ownerReference(owner)] } },
      { ...user, spec: { ...spec, source: { name: 'main', uid: owner.metadata.uid } } },
    ]);
    const { code, outcome } = await rescue('stored', [...args, STOPPED]);
    expect([code, backupOf(outcome).spec], JSON.stringify(outcome.objects)).toEqual([0, spec]);
    const now = await cluster.get(old);
    expect([now.spec, (await cluster.get(part)).spec]).toEqual([spec, spec]);
    expect((await cluster.get(user)).spec).toEqual({
      ...spec,
      source: { name: 'main', uid: now.metadata.uid },
    });
  });

  test("is in unblock's backup", async () => {
    const { args } = await deleteLedger(ledgers, 'stripped');
    expect(backupOf(await unblock(args))).toMatchObject({ apiVersion: ledgers.apiVersion, spec });
  });
});

test.concurrent('an integer beyond 2^53 is exact in the backup, and after a second run from the saved state', async () => {
  const { args, object } = await customAccident(cluster, 'huge');
  const [id, offset] = ['9223372036854775807', '-9007199254740993'];
  const patch = (body, ...flags) =>
    cluster.kubectl('patch', ...args.slice(0, 3), '--type=merge', '-p', body, ...flags);
  await patch(`{"spec":{"id":${id},"ratio":0.1}}`);
  await patch(`{"status":{"offset":${offset}}}`, '--subresource=status');
  const denyCreate = ({ verb, method }) => verb === 'write' && method === 'POST' && asNobody;
  const first = await rescue('huge', [...args, '--yes'], denyCreate);
  expect(first.results).toEqual(['unfinished']);
  expect((await direct('huge', [...args, '--yes'])).code).toBe(0);
  const { stdout } = await cluster.kubectl('get', '--raw', objectPath(object));
  for (const text of [stdout, readFileSync(first.outcome.backups[0], 'utf8').replaceAll(' ', '')])
    for (const field of [`"id":${id}`, `"offset":${offset}`, '"ratio":0.1']) expect(text).toContain(field);
});

export async function unservedVersion() {
  const { args } = await deleteLedger(hidden, 'unserved');
  await cluster.patch(hidden.crd, [{ op: 'replace', path: '/spec/versions/0/served', value: false }]);
  await until(
    'discovery to drop the version',
    async () => (await direct('unserved', [...args, STOPPED, '--dry-run'])).code === 2,
  );
  const adviceText = expect.stringContaining('stores version v1alpha1, which it does not serve');
  expect(await rescue('unserved', [...args, STOPPED])).toMatchObject({ code: 2, writes: [], adviceText });
  expect((await unblock([...args, '--dry-run'])).steps).toMatchObject([{ warning: adviceText }]);
}
