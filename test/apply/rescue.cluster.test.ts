import { statSync } from 'node:fs';
import { userInfo } from 'node:os';
import { describe, expect, test } from 'vitest';
import { ownerReference } from '../cluster/api/ref.ts';
import { configMap, createNamespace, manifest, secret, withMetadata } from '../cluster/manifests/core.ts';
import { customType } from '../cluster/manifests/custom-type.ts';
import { provisionedVolume } from '../cluster/manifests/storage.ts';
import { sampleProject } from '../cluster/operator/sample.ts';
import { pass, withProxy } from '../faults/proxy.ts';
import {
  before,
  cluster,
  crds,
  direct,
  doneIn,
  filesOf,
  history,
  policyOf,
  rescue,
  shell,
  stateOf,
  textOf,
  waitPodsDeleted,
} from './rescue/rig.ts';
import {
  claimAccident,
  customAccident,
  databases,
  deleteWithDependents,
  diskInUse,
  FINALIZER,
  namespaceAccident,
  PASSWORD,
  pairAccident,
  referencedAccident,
  STOPPED,
  volumeAccident,
} from './rescue-cases.ts';
import { atTerminal } from './terminal.ts';
import './rescue/controllers.ts';
import './rescue/snapshots.ts';
import './rescue/volumes.ts';
import { restoredCrd } from './rescue/namespaces.ts';
import { unservedVersion } from './rescue/preserved-fields.ts';
import './rescue/quotas.ts';
import './rescue/uid-references.ts';

const slow = { drainSeconds: 86_400 };
const queues = sampleProject('queues', 'Queue', { elects: false });
const topics = sampleProject('topics', 'Topic', { elects: false });
const doomedType = customType('doomed.example.com', 'Relic');
crds.push(...[databases, doomedType, queues.type, topics.type].map(({ crd }) => crd));

/** The API server reports the caller's identity only from Kubernetes 1.28. */
const whoRan = () => (cluster.minor < 28 ? userInfo().username : 'admin');

describe.concurrent.for([
  { kind: 'claim', accident: claimAccident, writes: 5, result: 'rescued' },
  // A PV's writes are the first four of the pair's, so the pair covers the kills.
  { kind: 'volume', accident: volumeAccident, writes: 4, kills: 0, result: 'rescued' },
  { kind: 'pair', accident: pairAccident, writes: 8, result: 'rescued' },
  { kind: 'custom', accident: customAccident, writes: 8, result: 'rescued' },
  { kind: 'referenced', accident: referencedAccident, writes: 5, result: 'rescued' },
  { kind: 'namespace', accident: namespaceAccident, writes: 4, result: 'saved' },
])('a deleted $kind', ({ kind, accident, writes, kills = writes, result }) => {
  test('is not changed by a dry run, and is rescued by a real run', async () => {
    const { args, check } = await accident(cluster, kind);
    const dry = await rescue(kind, [...args, '--dry-run']);
    expect(dry).toMatchObject({ code: 0, writes: [] });
    expect(dry.outcome.steps[0].status).toBe('accepted');

    const real = await rescue(kind, [...args, '--yes', '--reason=INC-7']);
    expect([real.code, real.writes.length, real.results[0]]).toEqual([0, writes, result]);
    await check();
    const [recorded] = JSON.parse(await history(kind, '-ojson')).runs;
    expect(recorded).toMatchObject({
      command: 'rescue',
      user: whoRan(),
      reason: 'INC-7',
      backups: real.outcome.backups,
    });
    expect(doneIn(recorded.steps)).toHaveLength(writes);
    const files = filesOf(kind);
    expect(new Set(files.map((path) => statSync(path).mode & 0o777))).toEqual(new Set([0o600]));
    for (const value of [PASSWORD, btoa(PASSWORD)]) expect(textOf(files)).not.toContain(value);
    expect(textOf([recorded.journal]) + JSON.stringify(real.outcome)).not.toContain('only-in-backups');
  });

  test.for(Array.from({ length: kills }, (_, index) => index + 1))(
    'is rescued by the same command after a kill -9 at write %i',
    async (last) => {
      const name = `${kind}-kill-${last}`;
      const { args, check } = await accident(cluster, name);
      let [running, landed, queue] = [null, 0, Promise.resolve()];
      // Forward one write at a time, so that none is in flight when the process is killed.
      const passOrKill = async ({ forward, response }) => {
        if (landed === last) return;
        const { status, headers, body } = await forward();
        if (status < 300 && ++landed === last) running.child.kill('SIGKILL');
        else response.writeHead(status, headers).end(body);
      };
      const inject = ({ verb }) =>
        verb === 'write' &&
        ((call) => {
          queue = queue.then(() => passOrKill(call));
          return queue;
        });
      const killed = await withProxy(cluster, inject, ({ kubeconfig }) => {
        running = cluster.spawnStuckctl(['rescue', ...args, '--yes'], { kubeconfig, env: stateOf(name) });
        return running.done;
      });
      expect(killed.signal, killed.stdout + killed.stderr).toBe('SIGKILL');
      expect(await history(name)).toContain('may have been applied');

      const { code, stdout } = await direct(name, [...args, '--yes']);
      const { steps, objects } = JSON.parse(stdout);
      expect([code, doneIn(steps).length, objects[0].result]).toEqual([0, writes - last, result]);
      await check();
    },
  );
});

describe.concurrent('a PVC', () => {
  const rival = (claim, spec) => ({ ...claim, spec: { ...claim.spec, volumeName: undefined, ...spec } });

  test('keeps its disk when a StatefulSet creates the new PVC first', async () => {
    await createNamespace(cluster, 'set');
    const disk = provisionedVolume('set', 'data-db-0');
    await disk.install(cluster);
    const labels = { app: 'db' };
    const container = { name: 'db', image: 'registry.example/db:v1' };
    const spec = {
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: { containers: [container] } },
      volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: rival(disk.claim).spec }],
    };
    await cluster.apply(manifest('apps/v1', 'StatefulSet', 'set', 'db', { spec }));
    const pod = await cluster.waitFor(
      manifest('v1', 'Pod', 'set', 'db-0'),
      ({ status }) => status.phase === 'Running',
    );
    await cluster.delete(disk.claim);
    const restart = () => cluster.delete(pod).then(() => cluster.waitFor(disk.claim));

    const raced = await rescue(
      'set',
      ['pvc/data-db-0', '-n=set', '--yes'],
      before('POST', 'persistentvolumeclaims', restart),
    );
    expect(raced).toMatchObject({
      code: 0,
      results: ['rescued'],
      adviceText: expect.stringContaining('first'),
    });
    expect(await cluster.get(disk.claim)).toMatchObject({
      spec: { volumeName: disk.volume.metadata.name },
      status: { phase: 'Bound' },
    });
  });

  test('whose name another PVC takes is reported, keeps its disk, and is rescued once the name is free', async () => {
    const { args, claim, volume, user, check } = await claimAccident(cluster, 'lost');
    const take = () => cluster.create(rival(claim, { volumeName: 'another' }));
    const lost = await rescue('lost', [...args, '--yes'], before('POST', 'persistentvolumeclaims', take));
    expect(lost).toMatchObject({
      code: 2,
      results: ['lost'],
      adviceText: expect.stringContaining('Another client created PVC lost/data first'),
    });
    expect((await cluster.get(volume)).spec.persistentVolumeReclaimPolicy).toBe('Retain');
    expect((await cluster.get(claim)).spec.volumeName).toBe('another');

    await cluster.delete(claim);
    await cluster.patch(claim, { metadata: { finalizers: null } });
    expect(await rescue('lost', [...args, '--yes'])).toMatchObject({ code: 0, results: ['rescued'] });
    await check();
    expect(await cluster.exists(user)).toBe(true);
  });

  test('is recreated even if its last pod is deleted during the run', async () => {
    const { args, claim, volume, user } = await claimAccident(cluster, 'ended');
    let volumeWrites = 0;
    const endPod = async ({ verb, type }) => {
      if (verb !== 'write' || type !== 'persistentvolumes' || ++volumeWrites !== 2) return;
      await cluster.delete(user);
      await cluster.waitGone(claim);
    };
    expect(await rescue('ended', [...args, '--yes'], endPod)).toMatchObject({
      code: 0,
      results: ['rescued'],
    });
    expect((await cluster.get(claim)).spec.volumeName).toBe(volume.metadata.name);
  });

  test('that no longer exists has its PV retained, even if a new PVC has its name', async () => {
    const { args, claim, volume, user } = await claimAccident(cluster, 'gone');
    await cluster.delete(user);
    await cluster.waitFor(volume, ({ status }) => status.phase === 'Released');
    const { steps } = JSON.parse((await direct('gone', [`pv/${volume.metadata.name}`, '--dry-run'])).stdout);
    expect(steps).toMatchObject([{ changes: [{ action: 'retain' }] }]);
    await cluster.create(rival(claim));
    expect(await rescue('gone', [...args, '--yes'])).toMatchObject({ code: 2, results: ['refused'] });
    expect((await cluster.get(volume)).spec.persistentVolumeReclaimPolicy).toBe('Retain');
  });

  test('that is deleted with its owner pod cannot be rescued, but has its PV retained', async () => {
    const { args, claim, volume, user } = {
      ...(await diskInUse(cluster, 'scaled')),
      args: ['pvc/data', '-n=scaled'],
    };
    await cluster.patch(user, { metadata: { finalizers: [FINALIZER] } });
    await cluster.patch(claim, { metadata: { ownerReferences: [ownerReference(user)] } });
    await cluster.delete(user);
    expect(await rescue('scaled', [...args, '--yes'])).toMatchObject({ code: 2, results: ['refused'] });
    expect(await policyOf(volume)).toBe('Retain');
  });

  test('is not touched without consent, and at a terminal each step is confirmed', async () => {
    const { args, check } = await claimAccident(cluster, 'consent');
    expect(await rescue('consent', args)).toMatchObject({ code: 1, writes: [] });
    const terminal = atTerminal(cluster, ['rescue', ...args]);
    await terminal.answer('y\n');
    await terminal.prompted();
    expect(terminal.screen()).toMatch(/Step 2 .* Context .* reserve .* recreate/);
    await terminal.answer('y\n');
    expect((await terminal.done).code).toBe(0);
    await check();
  });
});

describe.concurrent('a custom resource', () => {
  test('is refused while its controller runs, and the printed commands stop and restart the controller', async () => {
    const queue = queues.object('orders', slow);
    await queues.install(cluster, queue);
    const { args, check } = await deleteWithDependents(cluster, queue);
    const refused = await rescue('queues', [...args, '--yes']);
    expect(refused).toMatchObject({ code: 2, results: ['refused'], writes: [] });

    await shell(refused.commands[0]);
    await waitPodsDeleted(queues);
    const { code, commands, adviceText } = await rescue('queues', [...args, '--yes']);
    expect(code, adviceText).toBe(0);
    await check();
    await shell(commands[0]);
    expect((await cluster.get(queues.operator.deployment)).spec.replicas).toBe(1);
  });

  test('keeps its finalizer if the controller restarts during the run', async () => {
    const topic = topics.object('news', slow);
    await topics.install(cluster, topic);
    const scale = (replicas) => cluster.patch(topics.operator.deployment, { spec: { replicas } });
    const { args, old, check } = await deleteWithDependents(cluster, topic);
    const stop = async () => {
      await scale(0);
      await waitPodsDeleted(topics);
    };
    await stop();
    const broken = await rescue(
      'topics',
      [...args, '--yes'],
      before('PATCH', 'configmaps', () => scale(1)),
    );
    expect([broken.code, broken.outcome.steps[0].status]).toEqual([2, 'cancelled']);
    expect((await cluster.get(topic)).metadata).toMatchObject({
      uid: old.metadata.uid,
      finalizers: old.metadata.finalizers,
    });

    await stop();
    expect((await direct('topics', [...args, '--yes'])).code).toBe(0);
    await check();
  });

  test('keeps its finalizer while a dependent created during the run is attached', async () => {
    const { args, old, object, check } = await customAccident(cluster, 'late');
    const late = configMap('late', 'late', { metadata: { ownerReferences: [ownerReference(old)] } });
    const broken = await rescue(
      'late',
      [...args, '--yes'],
      before('PATCH', 'configmaps', () => cluster.create(late)),
    );
    expect([broken.code, (await cluster.get(object)).metadata.uid]).toEqual([2, old.metadata.uid]);
    expect((await direct('late', [...args, '--yes'])).code).toBe(0);
    await check();
    expect((await cluster.get(late)).metadata.ownerReferences).toEqual([
      ownerReference(await cluster.get(object)),
    ]);
  });

  test('does not change a new object with the same name, or attach dependents to it', async () => {
    const { args, object, dependents, check } = await customAccident(cluster, 'namesake');
    const take = () => cluster.create(databases.named('main', 'namesake', { spec: { size: 1 } }));
    const lost = await rescue('namesake', [...args, '--yes'], before('POST', 'databases', take));
    expect(lost).toMatchObject({ code: 2, results: ['lost'] });
    expect(await cluster.get(object)).toMatchObject({ spec: { size: 1 }, metadata: { generation: 1 } });
    for (const each of dependents) expect((await cluster.get(each)).metadata.ownerReferences).toBeUndefined();

    await cluster.patch(object, { metadata: { finalizers: [FINALIZER] } });
    await cluster.delete(object);
    expect(await rescue('namesake', [...args, '--yes'])).toMatchObject({ code: 2, writes: [] });
    await cluster.patch(object, { metadata: { finalizers: null } });
    expect((await direct('namesake', [...args, '--yes'])).code).toBe(0);
    await check();
  });

  test('is finished by the same command after a create that was refused', async () => {
    const { args, check } = await customAccident(cluster, 'denied');
    const deny = ({ verb, method }) =>
      verb === 'write' &&
      method === 'POST' &&
      ((call) => {
        call.headers['impersonate-user'] = 'nobody';
        return pass(call);
      });
    expect(await rescue('denied', [...args, '--yes'], deny)).toMatchObject({
      code: 2,
      results: ['unfinished'],
    });
    expect((await direct('denied', [...args, '--yes'])).code).toBe(0);
    await check();
  });

  test('is rescued from a foreground deletion, together with its dependent PVC', async () => {
    await createNamespace(cluster, 'foreground');
    const owner = await cluster.apply(databases.named('main', 'foreground'));
    const { claim } = await diskInUse(cluster, 'foreground', { ownerReferences: [ownerReference(owner)] });
    await cluster.delete(owner, { propagationPolicy: 'Foreground' });
    await cluster.waitTerminating(claim);
    const alone = await rescue('foreground', ['pvc/data', '-n=foreground', '--yes']);
    expect(alone).toMatchObject({ code: 2, writes: [] });
    expect(alone.commands[0]).toBe('stuckctl rescue databases.rescue.example.com/main -n foreground');

    const both = await rescue('foreground', ['pvc/data', 'database/main', '-n=foreground', '--yes', STOPPED]);
    expect(both, both.adviceText).toMatchObject({ code: 0, results: ['rescued', 'rescued'] });
    const [{ metadata }, successor] = [await cluster.get(claim), await cluster.get(owner)];
    expect([metadata.deletionTimestamp, metadata.ownerReferences]).toEqual([
      undefined,
      [ownerReference(successor)],
    ]);
    expect(successor.metadata.finalizers).toBeUndefined();
  });

  test('has the PV of a terminating dependent PVC retained', async () => {
    await createNamespace(cluster, 'reached');
    const owner = await cluster.apply(databases.named('main', 'reached'));
    const { claim, volume } = await diskInUse(cluster, 'reached', {
      ownerReferences: [ownerReference(owner)],
    });
    await cluster.delete(owner, { propagationPolicy: 'Foreground' });
    await cluster.waitTerminating(claim);
    const { code, commands } = await rescue('reached', ['database/main', '-n=reached', '--yes', STOPPED]);
    expect([code, commands]).toEqual([0, ['stuckctl rescue persistentvolumeclaims/data -n reached']]);
    expect(await policyOf(volume)).toBe('Retain');
  });

  test('that admission mutates when it is recreated is reported as altered, and gets its dependents', async () => {
    const { args, object, dependents } = await customAccident(cluster, 'altered');
    const mutate = ({ verb, method }) =>
      verb === 'write' &&
      method === 'POST' &&
      ((call) => {
        const sent = JSON.parse(call.body);
        Object.assign(sent.metadata, { annotations: {} });
        call.body = Buffer.from(JSON.stringify({ ...sent, spec: { ...sent.spec, size: 4 } }));
        call.headers['content-length'] = String(call.body.length);
        return pass(call);
      });
    const { code, results, adviceText } = await rescue('altered', [...args, '--yes'], mutate);
    expect([code, results]).toEqual([2, ['altered']]);
    expect(adviceText).toContain('changed spec.size on the new object.');
    const now = await cluster.get(object);
    expect(now.status).toEqual({ instanceId: 'db-4711' });
    expect((await cluster.get(dependents[0])).metadata.ownerReferences[0].uid).toBe(now.metadata.uid);
  });

  test("does not keep an observedGeneration above the new object's generation", async () => {
    await createNamespace(cluster, 'generations');
    const object = await cluster.apply(
      databases.named('main', 'generations', { metadata: { finalizers: [FINALIZER] } }),
    );
    for (const size of [1, 2]) await cluster.patch(object, { spec: { size } });
    await cluster.patch(object, { status: { observedGeneration: 3 } }, 'status');
    await cluster.delete(object);
    expect((await direct('generations', ['database/main', '-n=generations', '--yes', STOPPED])).code).toBe(0);
    expect(await cluster.get(object)).toMatchObject({
      metadata: { generation: 1 },
      status: { observedGeneration: 1 },
    });
  });

  test('is refused if a dependent is hands-off, or if a type that may have dependents cannot be listed', async () => {
    const { args, dependents } = await customAccident(cluster, 'guarded');
    const blind = ({ kind }) =>
      kind === 'scan secrets' &&
      ((call) => {
        call.headers['impersonate-user'] = 'nobody';
        return pass(call);
      });
    const unseen = await rescue('guarded', [...args, '--yes'], blind);
    expect(unseen).toMatchObject({
      code: 2,
      writes: [],
      adviceText: expect.stringContaining('secrets could not be listed'),
    });
    await cluster.patch(dependents[0], {
      metadata: { annotations: { 'stuckctl.io/hands-off': 'ask first' } },
    });
    const marked = await rescue('guarded', [...args, '--yes']);
    expect(marked).toMatchObject({ code: 2, writes: [], adviceText: expect.stringContaining('ask first') });
  });

  test('whose CRD is Terminating is refused, and a rescue of the CRD saves it', async () => {
    await createNamespace(cluster, 'relics');
    await cluster.apply(doomedType.named('urn', 'relics', { metadata: { finalizers: [FINALIZER] } }));
    const vase = await cluster.apply(doomedType.named('vase', 'relics'));
    const disk = await diskInUse(cluster, 'relics', { ownerReferences: [ownerReference(vase)] });
    await cluster.delete(doomedType.crd);
    await cluster.waitTerminating(disk.claim);
    const refused = await rescue('relics', ['relic/urn', '-n=relics', '--yes']);
    expect(refused).toMatchObject({ code: 2, writes: [] });
    const saved = await rescue('relics', [...refused.commands[0].split(' ').slice(2), '--yes', STOPPED]);
    expect(saved).toMatchObject({ code: 0, results: ['saved'], writes: ['PATCH persistentvolumes'] });
    expect(filesOf('relics').filter((path) => path.includes('/content/'))).toEqual([
      expect.stringContaining('relic-relics-urn'),
    ]);
  });
});

test.concurrent('rescue writes nothing for a Secret, a live object or a missing object', async () => {
  const login = withMetadata(secret('default', 'login', { password: PASSWORD }), { finalizers: [FINALIZER] });
  await cluster.apply(login);
  await cluster.delete(login);
  const { code, writes, results } = await rescue('others', [
    'secret/login',
    'ns/default',
    'pvc/none',
    '--yes',
  ]);
  expect([code, writes, results]).toEqual([2, [], ['refused', 'live', 'refused']]);
});

// These run alone. While a CRD is added or removed, a scan cannot list its type, so rescue refuses every custom resource.
test('rescue refuses and unblock warns if the version that a CRD stores is not served', unservedVersion);
test("the restore of a CRD leaves its instances' dependents in place", restoredCrd);
