import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { readJournal } from '../../src/apply/journal.ts';
import { startCluster } from '../cluster/cluster.ts';
import { configMap, manifest, pod, secret, service, withMetadata } from '../cluster/manifests/core.ts';
import { customType } from '../cluster/manifests/custom-type.ts';
import { provisionedVolume } from '../cluster/manifests/storage.ts';
import { targetArguments } from '../cluster/scenario.ts';
import { unblock } from '../diagnosis/commands.ts';
import { withProxy } from '../faults/proxy.ts';

const SECRET = 'hunter2-c0rrect-h0rse';
const finalizer = 'nobody.test/hold';
const force = ['--yes', '--max-risk=data-loss', `--force-finalizer=${finalizer}`];
const withFinalizer = (object) => withMetadata(object, { finalizers: [finalizer] });
const type = customType('backups.example.com', 'Vault');
let cluster = null;

beforeAll(async () => {
  cluster = await startCluster({ crds: [type.crd] });
});
afterAll(() => cluster?.stop());

test('kubectl apply recreates each object from its backup', async () => {
  const owner = await cluster.create(configMap('default', 'owner'));
  const ownerReferences = [{ apiVersion: 'v1', kind: 'ConfigMap', name: 'owner', uid: owner.metadata.uid }];
  const vault = type.named('v', 'default', { spec: { size: 3 }, metadata: { ownerReferences } });
  const disk = provisionedVolume('default', 'data');
  const login = secret('default', 'login', { 'tls.crt': SECRET, 'tls.key': SECRET });
  const template = { spec: { ...pod('default', 'job').spec, restartPolicy: 'Never' } };
  const objects = [
    vault,
    {
      ...withMetadata(login, { annotations: { copy: `is ${SECRET}`, team: 'a' } }),
      type: 'kubernetes.io/tls',
    },
    pod('default', 'app'),
    service('default', 'web', { ports: [{ port: 80 }] }),
    manifest('batch/v1', 'Job', 'default', 'job', { spec: { suspend: true, template } }),
    manifest('rbac.authorization.k8s.io/v1', 'Role', 'default', '..a b:$(c)\\..'),
    disk.claim,
    { ...disk.volume, spec: { ...disk.volume.spec, persistentVolumeReclaimPolicy: 'Retain' } },
  ].map(withFinalizer);
  // A client-side apply copies a Secret's data into an annotation.
  const file = join(cluster.directory, 'objects.json');
  writeFileSync(file, JSON.stringify({ apiVersion: 'v1', kind: 'List', items: objects }));
  expect(await cluster.kubectl('apply', '-f', file)).toMatchObject({ code: 0 });
  const isBound = ({ status }) => status.phase === 'Bound';
  await cluster.waitFor(disk.claim, isBound);
  await cluster.kubectl(
    'patch',
    'vault/v',
    '--subresource=status',
    '--type=merge',
    '-p={"status":{"id":"v-1"}}',
  );
  await cluster.kubectl('delete', '--wait=false', 'configmap/owner');
  await cluster.kubectl('delete', '--wait=false', '-f', file);

  const { code, stderr, backups, journal, writes } = await unblock(cluster, [
    ...targetArguments(objects),
    ...force,
  ]);
  expect(code, stderr).toBe(0);
  const folder = journal.replace(/jsonl$/, 'backups');
  expect(backups).toHaveLength(objects.length);
  expect(writes.filter((write) => write.code === 200)).toHaveLength(objects.length);
  expect(readdirSync(folder).map((name) => join(folder, name))).toEqual(backups.toSorted());
  expect(new Set(readJournal(journal).entries.flatMap(({ backup }) => backup ?? []))).toEqual(
    new Set(backups),
  );
  expect(statSync(folder).mode & 0o777).toBe(0o700);
  for (const path of backups) {
    expect(statSync(path).mode & 0o777).toBe(0o600);
    expect(path.slice(folder.length)).toMatch(/^\/[a-z0-9-]+\.json$/);
    for (const form of [SECRET, btoa(SECRET)]) expect(readFileSync(path, 'utf8')).not.toContain(form);
  }
  const saved = (kind) =>
    backups.map((path) => JSON.parse(readFileSync(path, 'utf8'))).find((each) => each.kind === kind);
  expect(saved('Vault')).toMatchObject({ spec: { size: 3 }, status: { id: 'v-1' } });
  expect(saved('Secret').metadata.annotations.team).toBe('a');

  const applied = await cluster.kubectl('apply', '-f', folder);
  expect(applied.code, applied.stderr).toBe(0);
  expect(applied.stdout.match(/ created$/gm)).toHaveLength(objects.length);
  await Promise.all([cluster.waitFor(disk.claim, isBound), cluster.waitFor(disk.volume, isBound)]);
  const { metadata } = await cluster.get(vault);
  expect([metadata.ownerReferences, metadata.deletionTimestamp]).toEqual([undefined, undefined]);
  expect(JSON.parse(metadata.annotations['stuckctl.io/left-out'])).toMatchObject({
    'metadata.ownerReferences': ownerReferences,
  });
});

test('nothing is written if the backup cannot be saved', async () => {
  const object = withFinalizer(configMap('default', 'unsaved'));
  await cluster.apply(object);
  await cluster.delete(object);
  const home = join(cluster.directory, 'crowded');
  const journals = join(home, 'stuckctl', 'journal');
  // Once the journal is open, a file takes the place of the folder for its backups.
  const obstruct = () => {
    if (!statSync(journals, { throwIfNoEntry: false })) return;
    for (const name of readdirSync(journals)) {
      if (name.endsWith('jsonl')) writeFileSync(join(journals, name.replace(/jsonl$/, 'backups')), '');
    }
  };
  const outcome = await withProxy(cluster, obstruct, ({ kubeconfig }) =>
    unblock(cluster, [...targetArguments([object]), ...force], { kubeconfig, env: { XDG_STATE_HOME: home } }),
  );
  expect(outcome).toMatchObject({ code: 1, writes: [] });
  expect(outcome.stderr).toMatch(/cannot save a backup of ConfigMap default\/unsaved.*XDG_STATE_HOME/s);
});
