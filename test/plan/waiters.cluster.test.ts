import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { ownerReference } from '../cluster/api/ref.ts';
import { startCluster } from '../cluster/cluster.ts';
import { collectorCaughtUp } from '../cluster/control-plane/collector.ts';
import { createNamespace } from '../cluster/manifests/core.ts';
import { read, rule } from '../cluster/manifests/rbac.ts';
import { provisionedVolume } from '../cluster/manifests/storage.ts';
import { createManaged } from '../cluster/operator/operator.ts';
import { sampleProject, slowly } from '../cluster/operator/sample.ts';
import { unblock } from '../diagnosis/commands.ts';

// The Lease shows when this operator was uninstalled, so the removal does not wait for recent deletions to be stuck.
const cranes = sampleProject('cranes', 'Crane');
// In namespace "chain", Dock pier waits for Dock berth. Every other Dock waits for the Crane.
const docks = sampleProject('docks', 'Dock', {
  extraRules: [rule(cranes.type, read)],
  controller: {
    cleanup: async ({ metadata: { name, namespace } }, { api }) =>
      !(await api.exists(
        namespace === 'chain' && name === 'pier'
          ? docks.type.named('berth', namespace)
          : cranes.type.named('one', namespace),
      )),
  },
});
const spaces = ['chain', 'emptied', 'forced'];
const craneIn = (space) => cranes.type.named('one', space, { spec: slowly });
let cluster = null;

beforeAll(async () => {
  cluster = await startCluster({ crds: [...cranes.crds, ...docks.crds] });
  await Promise.all([cranes, docks].map(({ operator }) => operator.install(cluster)));
  for (const space of spaces) await createNamespace(cluster, space);
  await createManaged(cluster, spaces.map(craneIn));
  await cranes.operator.uninstall(cluster, []);
  for (const space of spaces) await cluster.delete(craneIn(space));
});
afterAll(() => cluster?.stop());

async function own(owner, dependent, more) {
  const reference = { ...ownerReference(await cluster.get(owner)), ...more };
  await cluster.patch(dependent, { metadata: { ownerReferences: [reference] } });
  await collectorCaughtUp(cluster);
}

async function pierIn(space) {
  const pier = docks.type.named('pier', space);
  await createManaged(cluster, [pier]);
  const disk = provisionedVolume(space, 'data');
  await disk.install(cluster);
  await own(pier, disk.claim);
  return { pier, disk };
}

async function outcomeIn(space, { claim, volume }, asked = ['--stuck-after=12s']) {
  const flags = [...asked, '--max-risk=skip-cleanup', '--yes', '--timeout=3s'];
  const { steps } = await unblock(cluster, ['-n', space, ...flags]);
  await sleep(4000);
  return {
    steps: steps.map(({ risk, status, disks }) => `${risk} ${status} ${disks.length}`),
    claim: await cluster.exists(claim),
    volume: (await cluster.exists(volume)) && (await cluster.get(volume)).status.phase,
  };
}
const kept = { steps: ['data-loss held-back 1'], claim: true, volume: 'Bound' };

test.concurrent('a recent deletion between the Crane and a stuck waiting object does not hide the disk', async () => {
  const { pier, disk } = await pierIn('chain');
  const berth = docks.type.named('berth', 'chain');
  await createManaged(cluster, [berth]);
  await own(pier, berth);
  await own(berth, craneIn('chain'));
  await cluster.delete(pier);
  await sleep(14_000);
  await cluster.delete(berth);
  expect(await outcomeIn('chain', disk)).toEqual(kept);
});

test.concurrent('a recent deletion that blocks a stuck foreground deletion does not hide its disk', async () => {
  const { pier, disk } = await pierIn('emptied');
  await own(pier, craneIn('emptied'));
  // Another dependent blocks the foreground deletion until it counts as stuck.
  const port = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'port', namespace: 'emptied' } };
  const stay = { ...port, metadata: { ...port.metadata, name: 'stay', finalizers: ['example.com/hold'] } };
  await cluster.create(port);
  await cluster.create(stay);
  await own(port, stay, { blockOwnerDeletion: true });
  await cluster.kubectl(['delete', 'cm/port', '-n', 'emptied', '--cascade=foreground', '--wait=false']);
  await sleep(14_000);
  await cluster.delete(pier);
  await own(port, pier, { blockOwnerDeletion: true });
  expect(await outcomeIn('emptied', disk)).toEqual(kept);
});

test.concurrent('forcing a finalizer while nothing is stuck yet does not hide the disk of a waiting object', async () => {
  const { pier, disk } = await pierIn('forced');
  await own(pier, craneIn('forced'));
  await cluster.delete(pier);
  const [finalizer] = (await cluster.get(craneIn('forced'))).metadata.finalizers;
  const forcing = ['crane/one', `--force-finalizer=${finalizer}`, '--stuck-after=1h'];
  expect(await outcomeIn('forced', disk, forcing)).toEqual(kept);
});
