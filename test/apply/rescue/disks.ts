import { beforeAll, describe, expect, test } from 'vitest';
import { configMap, createNamespace, manifest } from '../../cluster/manifests/core.ts';
import { snapshotContents, volumeSnapshots } from '../../cluster/manifests/snapshots.ts';
import { csiStorage, snapshotController } from '../../cluster/operator/csi-storage.ts';
import { withProxy } from '../../faults/proxy.ts';
import { diagnose, run } from '../../faults/run.ts';
import { asNobody, before, cluster, crds, limit, policyOf, rescue, shell, stateOf } from './rig.ts';

const array = csiStorage('array');
const hobbled = csiStorage('hobbled', { mayDelete: false, lists: false });
crds.push(volumeSnapshots.crd, snapshotContents.crd);

const isReady = ({ status }) => status?.readyToUse;
const contentOf = ({ status }) => snapshotContents.named(status.boundVolumeSnapshotContentName);
const nameOf = ({ metadata }) => metadata.name;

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
  /** The same snapshot is ready under the old name. Gives the VolumeSnapshot. */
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

/** A first run stops once it has copied the content. Just after the scan of the second, the old content goes. */
async function rescueOvertaken(name, { args, content }, afterwards = () => undefined) {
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

/** A terminating volume whose PVC has gone. */
async function releasedIn(namespace, csi, { locked }) {
  await createNamespace(cluster, namespace);
  const disk = await csi.provide(cluster, namespace, 'data');
  if (locked) csi.locked.add(disk.handle);
  await cluster.delete(disk.volume);
  await cluster.delete(disk.claim);
  await cluster.waitFor(
    disk.volume,
    ({ metadata, status }) => status.phase === 'Released' && metadata.finalizers.length === 1,
  );
  return { ...disk, args: [`pv/${nameOf(disk.volume)}`] };
}

async function unblockRetaining(name, args) {
  const words = ['unblock', ...args, '--retain-volumes', '--yes', '-ojson'];
  return JSON.parse((await run(cluster.kubeconfig, words, stateOf(name))).stdout);
}

describe.concurrent('with a CSI driver', () => {
  beforeAll(() =>
    Promise.all([array.operator, hobbled.operator, snapshotController].map((each) => each.install(cluster))),
  );

  test.for(Object.keys(ACCIDENTS))('a snapshot (%s) is at risk, and is bound again', async (kind) => {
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

  // The controllers make the last writes needless at times. The other accidents differ only in their first three.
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
    expect(again, `${again.results} ${again.said} ${again.stderr}`).toMatchObject({ code: 0 });
    expect((await check()).metadata.labels).toEqual({ kept: 'weekly' });
  });

  test('a repeated rescue finishes though the old content goes just after its scan', async () => {
    const scene = await ACCIDENTS.restoring('snap-overtaken');
    const again = await rescueOvertaken('snap-overtaken', scene);
    expect(again, again.said).toMatchObject({ code: 0, results: ['rescued'] });
    expect(again.outcome.steps[0].changes.at(-1)).toMatchObject({ action: 'let-go', status: 'skipped' });
    expect((await scene.check()).metadata.labels).toEqual({ kept: 'weekly' });
  });

  test('a repeated rescue deletes no live VolumeSnapshot once the old content has gone', async () => {
    const { content } = await ACCIDENTS.content('snap-spared');
    const args = ['volumesnapshot/weekly', '-n=snap-spared'];
    const again = await rescueOvertaken('snap-spared', { args, content });
    expect(again, again.said).toMatchObject({ code: 2, results: ['unfinished'], writes: [] });
  });

  test('a repeated rescue writes nothing if the old content is applied again, with policy Delete', async () => {
    const scene = await ACCIDENTS.restoring('snap-reapplied');
    const again = await rescueOvertaken('snap-reapplied', scene, () =>
      cluster.create(preProvisioned(nameOf(scene.content), scene.handle, scene.snapshot, 'Delete')),
    );
    expect(again, again.said).toMatchObject({ code: 2, results: ['unfinished'], writes: [] });
    expect(array.stored.has(scene.handle)).toBe(true);
  });

  test("a snapshot is only retained if the name of its new content is another VolumeSnapshot's", async () => {
    const { args, snapshot, handle } = await ACCIDENTS.restoring('snap-taken');
    const { uid } = (await cluster.get(snapshot)).metadata;
    await cluster.create(
      preProvisioned(`rescued-${uid}`, handle, volumeSnapshots.named('other', 'snap-taken')),
    );
    expect(await rescue('snap-taken', [...args, '--yes'])).toMatchObject({
      results: ['refused'],
      said: expect.stringContaining(`is taken by VolumeSnapshotContent rescued-${uid}`),
      writes: [expect.stringMatching(/^PATCH volumesnapshotcontents/)],
    });
  });

  test('a snapshot that the driver cannot look up is not called rescued, in a later run either', async () => {
    const { args, check, handle } = await ACCIDENTS.failing('snap-blind', hobbled);
    for (const _ of [1, 2]) {
      const { code, results, said } = await rescue('snap-blind', [...args, '--yes']);
      expect([code, results]).toEqual([2, ['unverified']]);
      expect(said).toMatch(new RegExp(`${handle}.* may be gone`));
    }
    await check();
  });

  test('a retained content is bound again after its VolumeSnapshot has gone, twice over', async () => {
    const { args, check, snapshot, content } = await snapshotIn('snap-gone');
    await cluster.patch(content, { spec: { deletionPolicy: 'Retain' } });
    for (const _ of [1, 2]) {
      await cluster.delete(snapshot);
      await cluster.waitGone(snapshot);
      expect(await rescue('snap-gone', [...args, '--yes'])).toMatchObject({ code: 0, results: ['rescued'] });
      await check();
    }
  });

  test('a VolumeSnapshot that something else makes first is left alone, and the old snapshot is kept', async () => {
    const { args, snapshot, handle } = await ACCIDENTS.restoring('snap-rival');
    const rival = before('POST', 'volumesnapshots.', () => cluster.create(snapshot));
    const { code, results } = await rescue('snap-rival', [...args, '--yes'], rival);
    expect([code, results, array.stored.has(handle)]).toEqual([2, ['lost'], true]);
    expect((await cluster.get(snapshot)).spec).toEqual(snapshot.spec);
  });

  test('a content that is being destroyed is retained though it cannot be copied, and the printed command finishes', async () => {
    const { args, check, snapshot } = await ACCIDENTS.failing('snap-uncopied');
    const noCreate = ({ verb, method }) => verb === 'write' && method === 'POST' && asNobody;
    const { code, writes, commands } = await rescue('snap-uncopied', [...args, '--yes'], noCreate);
    expect([code, writes]).toEqual([2, [expect.stringMatching(/^PATCH volumesnapshotcontents/)]]);
    await cluster.waitGone(snapshot);
    await shell(commands[0]);
    await check();
  });

  test('a quota counts a VolumeSnapshot once, and what names its old UID is told', async () => {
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
    expect(await rescue('snap-quota', [...args, '--dry-run'])).toMatchObject({ code: 0, said: named });
    const { code, results, said } = await rescue('snap-quota', [...args, '--yes']);
    expect([code, results, said]).toEqual([2, ['stale-references'], named]);
    expect(said).toContain('original manifest no longer applies');
    await check();
  });

  test('--retain-volumes prints the command that brings the same snapshot back', async () => {
    const { args, check, content, snapshot } = await ACCIDENTS.failing('snap-retained');
    const { retained } = await unblockRetaining('snap-retained', args);
    await Promise.all([content, snapshot].map((each) => cluster.waitGone(each)));
    await shell(retained[0].command);
    await check();
  });

  test('--retain-volumes prints the command that brings back a volume that went', async () => {
    const { args, volume, claim, handle } = await releasedIn('disk-retained', array, { locked: true });
    const { retained } = await unblockRetaining('disk-retained', args);
    expect(retained[0].doubt).toContain('may be gone');
    await cluster.waitGone(volume);
    await shell(retained[0].command);
    await cluster.apply(claim);
    await cluster.waitFor(claim, ({ status }) => status.phase === 'Bound');
    expect([await policyOf(volume), array.stored.has(handle)]).toEqual(['Retain', true]);
  });

  test('a Released volume is created again, but no run calls it rescued', async () => {
    const { args, volume, handle } = await releasedIn('disk-doubted', array, { locked: true });
    for (const _ of [1, 2]) {
      const { code, results, said, commands } = await rescue('disk-doubted', [...args, '--yes']);
      expect([code, results, commands]).toEqual([2, ['unverified'], []]);
      expect(said).toMatch(new RegExp(`${handle}.* may be gone`));
      expect(said).not.toContain('kept');
    }
    expect((await cluster.get(volume)).metadata.deletionTimestamp).toBeUndefined();
    expect(await policyOf(volume)).toBe('Retain');
  });

  test("a disk that the provisioner's log shows deleted gets no rescue, and only the command for Retain", async () => {
    const { args, volume, handle } = await releasedIn('disk-gone', hobbled, { locked: false });
    await hobbled.operator.logged(cluster, 'Failed to delete persistentvolume', nameOf(volume));
    expect(hobbled.stored.has(handle)).toBe(false);
    const { report } = await diagnose(cluster.kubeconfig, ...args);
    expect(report.disksAtRisk).toMatchObject([{ handle, state: 'gone' }]);
    const commands = report.causes.flatMap(({ remedies }) => remedies.map(({ command }) => command));
    expect(commands.join('\n')).not.toMatch(new RegExp(`${nameOf(volume)} .*Retain`));
    expect([report.disksAtRisk[0].command, report.rescues]).toEqual([undefined, undefined]);
    const refused = await rescue('disk-gone', [...args, '--yes']);
    expect(refused).toMatchObject({
      code: 2,
      results: ['refused'],
      writes: [],
      commands: [expect.stringContaining('Retain')],
    });
    expect(refused.said).toContain('is gone');
  });

  test('a volume that is Released between the reading and the switch to Retain is in doubt', async () => {
    await createNamespace(cluster, 'disk-race');
    const { claim, volume, handle } = await hobbled.provide(cluster, 'disk-race', 'data');
    await cluster.patch(claim, { metadata: { finalizers: ['example.com/hold'] } });
    await cluster.delete(claim);
    const release = before('PATCH', 'persistentvolumes', async () => {
      await cluster.patch(claim, { metadata: { finalizers: null } });
      await hobbled.operator.logged(cluster, 'Failed to delete persistentvolume', nameOf(volume));
    });
    const first = await rescue('disk-race', ['pvc/data', '-n', 'disk-race', '--yes'], release);
    expect([first.code, await policyOf(volume), hobbled.stored.has(handle)]).toEqual([2, 'Retain', false]);
    expect(first.said).toContain('may be gone');
    const second = await rescue('disk-race', [`pv/${nameOf(volume)}`, '--yes']);
    expect([second.code, second.said]).toEqual([2, expect.stringContaining('is gone')]);
  });
});
