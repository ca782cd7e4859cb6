import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { isRevisionCheck } from '../bench/request-kinds.ts';
import { ownerReference } from '../cluster/api/ref.ts';
import { startCluster } from '../cluster/cluster.ts';
import { collectorCaughtUp } from '../cluster/control-plane/collector.ts';
import { configMap, createNamespace, manifest, namespace, pod, runPod } from '../cluster/manifests/core.ts';
import { customType } from '../cluster/manifests/custom-type.ts';
import { read, rule } from '../cluster/manifests/rbac.ts';
import { runSlowPod, slowPod } from '../cluster/manifests/slow-pod.ts';
import { provisionedVolume } from '../cluster/manifests/storage.ts';
import { createManaged } from '../cluster/operator/operator.ts';
import { sampleProject, slowly } from '../cluster/operator/sample.ts';
import { targetArguments } from '../cluster/scenario.ts';
import { until } from '../cluster/wait.ts';
import { diagnose, unblock } from '../diagnosis/commands.ts';

const tenants = sampleProject('tenants', 'Tenant', { scope: 'Cluster' });
const stores = sampleProject('stores', 'Store');
const cranes = sampleProject('cranes', 'Crane', { elects: false });
const docks = sampleProject('docks', 'Dock', {
  extraRules: [rule(cranes.type, read)],
  controller: {
    cleanup: async ({ metadata }, { api }) =>
      !(await api.exists(cranes.type.named('one', metadata.namespace))),
  },
});
const database = customType('bundled.example.com', 'Database');
const HOLD = 'example.com/hold';
let cluster = null;

beforeAll(async () => {
  cluster = await startCluster({
    crds: [...tenants.crds, ...stores.crds, ...cranes.crds, ...docks.crds, database.crd],
  });
});
afterAll(() => cluster?.stop());

const changes = ({ writes }) => writes.map(({ verb, resource, name }) => `${verb} ${resource}/${name}`);
const goes = ({ goes }) =>
  goes.map(({ kind, name, outsideScope }) => `${kind} ${name}${outsideScope ? ' outside' : ''}`);
const policyOf = async ({ volume }) => (await cluster.get(volume)).spec.persistentVolumeReclaimPolicy;
const words = ({ stdout }) => stdout.replace(/\s+/g, ' ');

async function own(owner, dependent) {
  await cluster.patch(dependent, {
    metadata: { ownerReferences: [ownerReference(await cluster.get(owner))] },
  });
  await collectorCaughtUp(cluster);
}

async function diskIn(space, name = 'data') {
  const disk = provisionedVolume(space, name);
  await createNamespace(cluster, space);
  await disk.install(cluster);
  return disk;
}

test('a healthy cluster needs only the metadata scan, and has no disk at risk', async () => {
  await diskIn('healthy');
  const mark = cluster.audit.mark();
  expect(await diagnose(cluster)).toMatchObject({ code: 0, disksAtRisk: [] });
  const lists = cluster.audit
    .requests(mark)
    .filter((request) => request.resource?.startsWith('persistentvolume') && !isRevisionCheck(request));
  expect(lists).toHaveLength(2);
});

describe('a finalizer removal', () => {
  const [spaced, bundled] = ['spaced', 'bundled'].map((name) => tenants.object(name));
  const instance = database.named('main', 'bundled');
  const forced = (owner, ...flags) =>
    unblock(cluster, [
      ...targetArguments([owner]),
      '--yes',
      `--force-finalizer=${tenants.finalizer}`,
      ...flags,
    ]);
  let disk = null;

  beforeAll(async () => {
    [disk] = await Promise.all([
      diskIn('bundled'),
      tenants.install(cluster, spaced, bundled),
      createNamespace(cluster, 'spaced'),
    ]);
    await cluster.apply(instance);
    await Promise.all([
      own(spaced, namespace('spaced')),
      own(bundled, database.crd),
      own(instance, disk.claim),
    ]);
    await cluster.delete(tenants.operator.deployment);
    await tenants.operator.silent(cluster);
    for (const each of [spaced, bundled]) await cluster.delete(each);
  });

  test('that garbage-collects a live Namespace is data-loss, and names the Namespace', async () => {
    const held = await forced(spaced, '--max-risk=skip-cleanup');
    expect(held).toMatchObject({
      code: 2,
      writes: [],
      steps: [{ risk: 'data-loss', allowedBy: '--max-risk data-loss' }],
    });
    expect(goes(held.steps[0])).toContain('Namespace spaced outside');
    const { causes } = await diagnose(cluster, targetArguments([spaced]));
    expect(causes[0].remedies.at(-1)).toMatchObject({
      risk: 'data-loss',
      loses: expect.stringContaining('Namespace spaced'),
    });
  });

  test('that deletes a CRD, its instances and their PVCs names them all, and retains the disk if asked', async () => {
    const held = await forced(bundled, '--max-risk=skip-cleanup');
    expect(held.writes).toEqual([]);
    expect(goes(held.steps[0])).toEqual([
      'Tenant bundled',
      `CustomResourceDefinition ${database.crd.metadata.name}`,
      'Database main outside',
      'PersistentVolumeClaim data outside',
      'PersistentVolume pvc-bundled-data outside',
    ]);
    const done = await forced(bundled, '--max-risk=data-loss', '--retain-volumes');
    expect(changes(done)).toEqual(['patch persistentvolumes/pvc-bundled-data', 'patch tenants/bundled']);
    await cluster.waitGone(disk.claim);
    expect(await policyOf(disk)).toBe('Retain');
  });
});

describe('a finalizer removal that unblocks the owner of a PVC', () => {
  const craneIn = (space) => cranes.type.named('one', space, { spec: slowly });
  beforeAll(async () => {
    await Promise.all([cranes, docks].map(({ operator }) => operator.install(cluster)));
    for (const space of ['named', 'young']) await createNamespace(cluster, space);
    await createManaged(cluster, ['named', 'young'].map(craneIn));
    await cranes.operator.uninstall(cluster, []);
    for (const space of ['named', 'young']) await cluster.delete(craneIn(space));
  });

  test.for([
    ['not stuck yet', 'young', ['--stuck-after=8s']],
    ['out of scope', 'named', ['cranes/one']],
  ])('is data-loss, even if that owner is %s', async ([, space, flags]) => {
    const dock = docks.type.named('pier', space);
    await createManaged(cluster, [dock]);
    const disk = await diskIn(space);
    await own(dock, craneIn(space));
    await own(dock, disk.claim);
    const args = ['-n', space, ...flags, '--max-risk=skip-cleanup'];
    await until('a plan', async () => (await unblock(cluster, [...args, '--dry-run'])).steps.length > 0);
    await cluster.delete(dock);

    const run = await unblock(cluster, [...args, '--yes', '--timeout=1s']);
    expect(run.steps.map(({ risk, status, disks }) => [risk, status, disks.length])).toEqual([
      ['data-loss', 'held-back', 1],
    ]);
    expect(changes(run)).toEqual([]);
  });
});

test('a finalizer removal that garbage-collects the pod of a terminating PVC retains the PV first', async () => {
  const disk = await diskIn('freed');
  const owner = configMap('freed', 'owner', { metadata: { finalizers: [HOLD] } });
  const user = pod('freed', 'user', { volumes: [disk.mount] });
  await Promise.all([cluster.apply(owner), runPod(cluster, user)]);
  await own(owner, user);
  for (const each of [disk.claim, owner]) await cluster.delete(each);
  const args = [...targetArguments([owner]), '--yes', `--force-finalizer=${HOLD}`];

  expect(await unblock(cluster, args)).toMatchObject({ writes: [], steps: [{ risk: 'data-loss' }] });
  const done = await unblock(cluster, [...args, '--retain-volumes']);
  expect(changes(done)).toEqual(['patch persistentvolumes/pvc-freed-data', 'patch configmaps/owner']);
  await cluster.waitGone(disk.claim);
  expect(await policyOf(disk)).toBe('Retain');
});

test('forcing the orphan finalizer deletes the dependents, so it is data-loss, and their disks are retained', async ({
  skip,
}) => {
  skip(cluster.minor < 30, 'needs admission policies');
  const disk = await diskIn('orphans');
  const owner = await cluster.apply(configMap('orphans', 'owner'));
  await own(owner, disk.claim);
  const admission = (kind, spec) =>
    manifest('admissionregistration.k8s.io/v1', kind, undefined, 'owned', { spec });
  const rule = {
    apiGroups: [''],
    apiVersions: ['v1'],
    operations: ['UPDATE'],
    resources: ['persistentvolumeclaims'],
  };
  await cluster.apply(
    admission('ValidatingAdmissionPolicy', {
      matchConstraints: { resourceRules: [rule] },
      validations: [{ expression: "request.namespace != 'orphans' || has(object.metadata.ownerReferences)" }],
    }),
    admission('ValidatingAdmissionPolicyBinding', { policyName: 'owned', validationActions: ['Deny'] }),
  );
  const disown = [
    'patch',
    'pvc/data',
    '-n',
    'orphans',
    '--dry-run=server',
    '-p',
    '{"metadata":{"ownerReferences":null}}',
  ];
  await until('the policy to apply', async () => (await cluster.kubectl(disown)).code !== 0);
  await cluster.delete(owner, { propagationPolicy: 'Orphan' });
  const args = [...targetArguments([owner]), '--yes', '--force-finalizer=orphan'];

  const held = await unblock(cluster, args);
  expect(held).toMatchObject({ writes: [], disksAtRisk: [], steps: [{ risk: 'data-loss' }] });
  const done = await unblock(cluster, [...args, '--max-risk=data-loss', '--retain-volumes']);
  expect(changes(done)).toEqual(['patch persistentvolumes/pvc-orphans-data', 'patch configmaps/owner']);
  await cluster.waitGone(disk.claim);
  expect(await policyOf(disk)).toBe('Retain');
});

test('a scale-up for one namespace names the disk that it destroys in another', async () => {
  const [mine, theirs] = [stores.object('mine'), stores.type.named('theirs', 'others')];
  const [disk] = await Promise.all([diskIn('others'), stores.install(cluster, mine)]);
  await createManaged(cluster, [theirs]);
  await own(theirs, disk.claim);
  await cluster.patch(stores.operator.deployment, { spec: { replicas: 0 } });
  await stores.operator.silent(cluster);
  for (const each of [mine, theirs]) await cluster.delete(each);

  const held = await unblock(cluster, ['-n', 'stores', '--yes']);
  expect(held).toMatchObject({
    code: 2,
    writes: [],
    steps: [{ risk: 'data-loss', disks: [{ handle: disk.handle }] }],
  });
  const text = await cluster.stuckctl(['unblock', '-n', 'stores', '--stuck-after=0s', '--dry-run']);
  expect(words(text)).toMatch(
    /Also deleted, outside the scope - PersistentVolumeClaim others\/data - PersistentVolume .* - Store others\/theirs/,
  );
  const { causes } = await diagnose(cluster, ['-n', 'stores']);
  expect(causes[0].remedies.map(({ risk, flag }) => flag ?? risk)).toEqual(['--retain-volumes', 'data-loss']);
});

test('a PVC deleted under a running pod has Retain as its best fix, which works by itself', async () => {
  const disk = await diskIn('running');
  const user = pod('running', 'db', { volumes: [disk.mount] });
  await runPod(cluster, user);
  await cluster.delete(disk.claim);
  const { causes } = await diagnose(cluster, ['-n', 'running']);
  expect(causes[0].remedies.map(({ risk, flag }) => flag ?? risk)).toEqual([
    '--retain-volumes',
    'data-loss',
    'data-loss',
  ]);

  const done = await unblock(cluster, ['-n', 'running', '--yes', '--retain-volumes']);
  expect(changes(done)).toEqual(['patch persistentvolumes/pvc-running-data']);
  expect(done).toMatchObject({ code: 2, disksAtRisk: [] });

  await cluster.delete(user);
  await cluster.waitFor(disk.volume, ({ status }) => status.phase === 'Released');
  const env = { PATH: `${cluster.binaries.kubectl.replace(/\/[^/]+$/, '')}:${process.env.PATH}` };
  expect(await cluster.run('sh', ['-c', done.steps[0].rebind[0]], { env })).toMatchObject({ code: 0 });
  await cluster.apply(disk.claim);
  await cluster.waitFor(disk.claim, ({ status }) => status.phase === 'Bound');
});

test('a namespace that was deleted a moment ago has its disk reported, and kept', async () => {
  const disk = await diskIn('mistake');
  await runSlowPod(cluster, slowPod('mistake', 'db', { volumes: [disk.mount] }));
  await cluster.delete(namespace('mistake'));
  const young = ['ns/mistake', '--stuck-after=1h'];
  expect(await diagnose(cluster, young)).toMatchObject({
    code: 0,
    causes: [],
    disksAtRisk: [
      { claim: { namespace: 'mistake', name: 'data' }, volume: 'pvc-mistake-data', handle: disk.handle },
    ],
  });
  const mark = cluster.audit.mark();
  expect(words(await cluster.stuckctl(['unblock', ...young, '--dry-run']))).toContain('add --retain-volumes');
  await cluster.stuckctl(['unblock', ...young, '--yes', '--retain-volumes', '--timeout=1s']);
  expect(changes({ writes: cluster.audit.writes(mark) })).toEqual([
    'patch persistentvolumes/pvc-mistake-data',
  ]);
  expect((await diagnose(cluster, young)).disksAtRisk).toEqual([]);
});

test('PVCs that cannot be listed raise the risk, and Secrets do not', async () => {
  await createNamespace(cluster, 'blind');
  const owner = await cluster.apply(configMap('blind', 'owner', { metadata: { finalizers: [HOLD] } }));
  await cluster.delete(owner);
  const as = async (name, resources) => {
    const rules = [{ apiGroups: [''], resources, verbs: ['get', 'list', 'patch'] }];
    const kubeconfig = await cluster.userKubeconfig(name, { rules });
    await until(
      'the binding',
      async () => (await cluster.kubectl('auth', 'can-i', `--as=${name}`, 'list', 'cm')).code === 0,
    );
    return unblock(cluster, [...targetArguments([owner]), '--yes', `--force-finalizer=${HOLD}`], {
      kubeconfig,
    });
  };
  expect(await as('blind', ['configmaps'])).toMatchObject({
    writes: [],
    steps: [{ risk: 'data-loss', unread: ['persistentvolumeclaims'] }],
  });
  expect(changes(await as('sighted', ['configmaps', 'persistentvolumeclaims', 'namespaces']))).toEqual([
    'patch configmaps/owner',
  ]);
});
