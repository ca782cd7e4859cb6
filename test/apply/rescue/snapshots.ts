import { beforeAll, describe, expect, test } from 'vitest';
import { configMap, createNamespace, manifest } from '../../cluster/manifests/core.ts';
import { snapshotContents, volumeSnapshots } from '../../cluster/manifests/snapshots.ts';
import { withProxy } from '../../faults/proxy.ts';
import { diagnose } from '../../faults/run.ts';
import { array, installDrivers, limited, nameOf, unblockRetaining } from './csi.ts';
import { asNobody, before, cluster, limit, rescue, shell, stateOf } from './rig.ts';

const isReady = ({ status }) => status?.readyToUse;
const contentOf = ({ status }) => snapshotContents.named(status.boundVolumeSnapshotContentName);

async function snapshotIn(namespace, csi = array) {
  await createNamespace(cluster, namespace);
  await csi.provide(cluster, namespace, 'data');
  const fields = {
    metadata: { labels: { kept: 'weekly' } },
    spec: { source: { persistentVolumeClaimName: 'data' } },
  };
  const snapshot = volumeSnapshots.named('weekly', namespace, fields);
  await cluster.apply(snapshot);
  const content = contentOf(await cluster.waitFor(snapshot, isReady));
  const { snapshotHandle: handle } = (await cluster.get(content)).status;
  /** Checks that the same snapshot is ready under the old name, and returns the VolumeSnapshot. */
  async function check() {
    const now = await cluster.waitFor(
      snapshot,
      (found) => isReady(found) && !found.metadata.deletionTimestamp,
    );
    expect((await cluster.get(contentOf(now))).spec).toMatchObject({
      deletionPolicy: 'Retain',
      source: { snapshotHandle: handle },
      volumeSnapshotRef: { uid: now.metadata.uid },
    });
    expect(csi.stored.has(handle)).toBe(true);
    return now;
  }
  return { snapshot, content, handle, check, args: ['volumesnapshot/weekly', '-n', namespace] };
}

/** The ways in which a deleted snapshot can still exist, with its controllers running. */
const ACCIDENTS = {
  async restoring(namespace) {
    const scene = await snapshotIn(namespace);
    const dataSource = { apiGroup: volumeSnapshots.group, kind: 'VolumeSnapshot', name: 'weekly' };
    const spec = {
      accessModes: ['ReadWriteOnce'],
      storageClassName: 'none',
      resources: { requests: { storage: '1Gi' } },
      dataSource,
    };
    await cluster.apply(manifest('v1', 'PersistentVolumeClaim', namespace, 'restored', { spec }));
    await cluster.delete(scene.snapshot);
    return scene;
  },
  async failing(namespace, csi = array) {
    const scene = await snapshotIn(namespace, csi);
    csi.locked.add(scene.handle);
    await cluster.delete(scene.snapshot);
    await cluster.waitTerminating(scene.content);
    return scene;
  },
  async content(namespace) {
    const scene = await snapshotIn(namespace);
    await cluster.delete(scene.content);
    return { ...scene, args: [`volumesnapshotcontent/${nameOf(scene.content)}`] };
  },
};

function preProvisioned(name, snapshotHandle, { metadata }, deletionPolicy = 'Retain') {
  const volumeSnapshotRef = { namespace: metadata.namespace, name: metadata.name };
  const spec = { driver: array.driver, deletionPolicy, source: { snapshotHandle }, volumeSnapshotRef };
  return snapshotContents.named(name, undefined, { spec });
}

/** Runs rescue twice. The first run stops after copying the content. The old content is deleted after the second's scan. */
async function rerunWithContentDeleted(name, { args, content }, afterwards = () => undefined) {
  const stopAfterCopy = ({ verb, type }) =>
    verb === 'write' && type.startsWith('volumesnapshots.') && asNobody;
  const first = await rescue(name, [...args, '--yes'], stopAfterCopy);
  expect([first.code, first.writes.at(-1)]).toEqual([
    2,
    expect.stringMatching(/^POST volumesnapshotcontents/),
  ]);
  let removed = null;
  return rescue(name, [...args, '--yes'], async (call) => {
    if (call.verb !== 'get' || call.name !== nameOf(content)) return;
    removed ??= cluster
      .delete(content)
      .then(() => cluster.patch(content, { metadata: { finalizers: null } }))
      .then(afterwards);
    await removed;
  });
}

describe.concurrent('VolumeSnapshots of a CSI driver', () => {
  beforeAll(() => installDrivers());

  test.for(Object.keys(ACCIDENTS))('a snapshot (%s) is reported as at risk, and is rebound', async (kind) => {
    const { args, check, content, handle } = await ACCIDENTS[kind](`snap-${kind}`);
    const { report } = await diagnose(cluster.kubeconfig, ...args, '--stuck-after=1h');
    expect(report.disksAtRisk).toMatchObject([{ snapshot: true, handle, driver: array.driver }]);
    expect(report.disksAtRisk[0].state).toBe(kind === 'failing' ? 'may-be-gone' : undefined);
    expect(report.rescues).toHaveLength(1);
    expect(await rescue(kind, [...args, '--dry-run'])).toMatchObject({ code: 0, writes: [] });
    const offered = report.rescues[0].command.split(' ').slice(2);
    expect(await rescue(kind, [...offered, '--yes'])).toMatchObject({ code: 0, results: ['rescued'] });
    expect((await check()).metadata.labels).toEqual({ kept: 'weekly' });
    expect(await cluster.exists(content)).toBe(false);
    expect(await rescue(kind, [...args, '--yes'])).toMatchObject({ code: 0, results: ['live'], writes: [] });
  });

  // The controllers sometimes make the last writes unnecessary. The accidents differ only in their first three writes.
  const kills = [
    ...[1, 2, 3, 4, 5, 6].map((last) => ['restoring', last]),
    ...[1, 2].map((last) => ['failing', last]),
    ['content', 3],
  ];
  test.for(kills)('a snapshot (%s) is rescued after a kill -9 at write %i', async ([kind, last]) => {
    const name = `snap-${kind}-kill-${last}`;
    const { args, check } = await ACCIDENTS[kind](name);
    let [running, landed] = [null, 0];
    const passOrKill = async ({ forward, response }) => {
      const { status, headers, body } = await forward();
      if (status < 300 && ++landed === last) running.child.kill('SIGKILL');
      else response.writeHead(status, headers).end(body);
    };
    const { signal } = await withProxy(
      cluster,
      ({ verb }) => verb === 'write' && passOrKill,
      ({ kubeconfig }) => {
        running = cluster.spawnStuckctl(['rescue', ...args, '--yes'], { kubeconfig, env: stateOf(name) });
        return running.done;
      },
    );
    if (last <= 3) expect(signal).toBe('SIGKILL');
    const again = await rescue(name, [...args, '--yes']);
    expect(again, `${again.results} ${again.adviceText} ${again.stderr}`).toMatchObject({ code: 0 });
    expect((await check()).metadata.labels).toEqual({ kept: 'weekly' });
  });

  test('a rerun finishes even if the old content is deleted just after its scan', async () => {
    const scene = await ACCIDENTS.restoring('snap-overtaken');
    const again = await rerunWithContentDeleted('snap-overtaken', scene);
    expect(again, again.adviceText).toMatchObject({ code: 0, results: ['rescued'] });
    expect(again.outcome.steps[0].changes.at(-1)).toMatchObject({ action: 'let-go', status: 'skipped' });
    expect((await scene.check()).metadata.labels).toEqual({ kept: 'weekly' });
  });

  test('a rerun does not delete a live VolumeSnapshot once the old content no longer exists', async () => {
    const { content } = await ACCIDENTS.content('snap-spared');
    const args = ['volumesnapshot/weekly', '-n=snap-spared'];
    const again = await rerunWithContentDeleted('snap-spared', { args, content });
    expect(again, again.adviceText).toMatchObject({ code: 2, results: ['unfinished'], writes: [] });
  });

  test('a rerun writes nothing if the old content is reapplied with policy Delete', async () => {
    const scene = await ACCIDENTS.restoring('snap-reapplied');
    const again = await rerunWithContentDeleted('snap-reapplied', scene, () =>
      cluster.create(preProvisioned(nameOf(scene.content), scene.handle, scene.snapshot, 'Delete')),
    );
    expect(again, again.adviceText).toMatchObject({ code: 2, results: ['unfinished'], writes: [] });
    expect(array.stored.has(scene.handle)).toBe(true);
  });

  test('a snapshot is retained but not rescued if the name for its new content is taken', async () => {
    const { args, snapshot, handle } = await ACCIDENTS.restoring('snap-taken');
    const { uid } = (await cluster.get(snapshot)).metadata;
    await cluster.create(
      preProvisioned(`rescued-${uid}`, handle, volumeSnapshots.named('other', 'snap-taken')),
    );
    expect(await rescue('snap-taken', [...args, '--yes'])).toMatchObject({
      results: ['refused'],
      adviceText: expect.stringContaining(`is taken by VolumeSnapshotContent rescued-${uid}`),
      writes: [expect.stringMatching(/^PATCH volumesnapshotcontents/)],
    });
  });

  test('a snapshot that the driver cannot look up is reported as unverified, by a later run too', async () => {
    const { args, check, handle } = await ACCIDENTS.failing('snap-blind', limited);
    for (const _ of [1, 2]) {
      const { code, results, adviceText } = await rescue('snap-blind', [...args, '--yes']);
      expect([code, results]).toEqual([2, ['unverified']]);
      expect(adviceText).toMatch(new RegExp(`${handle}.* may already be destroyed`));
    }
    await check();
  });

  test('a retained content is rebound each time its VolumeSnapshot is deleted', async () => {
    const { args, check, snapshot, content } = await snapshotIn('snap-gone');
    await cluster.patch(content, { spec: { deletionPolicy: 'Retain' } });
    for (const _ of [1, 2]) {
      await cluster.delete(snapshot);
      await cluster.waitGone(snapshot);
      expect(await rescue('snap-gone', [...args, '--yes'])).toMatchObject({ code: 0, results: ['rescued'] });
      await check();
    }
  });

  test('a VolumeSnapshot that another client creates first is not changed, and the old snapshot is kept', async () => {
    const { args, snapshot, handle } = await ACCIDENTS.restoring('snap-rival');
    const rival = before('POST', 'volumesnapshots.', () => cluster.create(snapshot));
    const { code, results } = await rescue('snap-rival', [...args, '--yes'], rival);
    expect([code, results, array.stored.has(handle)]).toEqual([2, ['lost'], true]);
    expect((await cluster.get(snapshot)).spec).toEqual(snapshot.spec);
  });

  test('a terminating content that cannot be copied is retained, and the printed command restores it', async () => {
    const { args, check, snapshot } = await ACCIDENTS.failing('snap-uncopied');
    const noCreate = ({ verb, method }) => verb === 'write' && method === 'POST' && asNobody;
    const { code, writes, commands } = await rescue('snap-uncopied', [...args, '--yes'], noCreate);
    expect([code, writes]).toEqual([2, [expect.stringMatching(/^PATCH volumesnapshotcontents/)]]);
    await cluster.waitGone(snapshot);
    await shell(commands[0]);
    await check();
  });

  test('a quota counts a VolumeSnapshot once, and references to its old UID are reported', async () => {
    const { args, check, snapshot } = await ACCIDENTS.content('snap-quota');
    const { uid } = (await cluster.get(snapshot)).metadata;
    await cluster.apply({ ...configMap('snap-quota', 'index'), data: { uid } });
    const setLimit = (most) =>
      limit('snap-quota', 'tight', { [`count/volumesnapshots.${volumeSnapshots.group}`]: most });
    await setLimit('0');
    const refused = await rescue('snap-quota', [...args, '--yes']);
    expect([refused.code, refused.writes]).toEqual([
      2,
      [expect.stringMatching(/^PATCH volumesnapshotcontents/)],
    ]);
    await setLimit('1');
    const named = expect.stringContaining('in 1 field: ConfigMap snap-quota/index (data.uid)');
    expect(await rescue('snap-quota', [...args, '--dry-run'])).toMatchObject({ code: 0, adviceText: named });
    const { code, results, adviceText } = await rescue('snap-quota', [...args, '--yes']);
    expect([code, results, adviceText]).toEqual([2, ['stale-references'], named]);
    expect(adviceText).toContain('original manifest can no longer be applied');
    await check();
  });

  test('--retain-volumes prints the command that restores the same snapshot', async () => {
    const { args, check, content, snapshot } = await ACCIDENTS.failing('snap-retained');
    const { retained } = await unblockRetaining('snap-retained', args);
    await Promise.all([content, snapshot].map((each) => cluster.waitGone(each)));
    await shell(retained[0].command);
    await check();
  });
});
