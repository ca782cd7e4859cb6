import { describe, expect, test } from 'vitest';
import { dryRun } from '../../src/apply/unblock.ts';
import { builtInCatalog } from '../../src/catalog/catalog.ts';
import { leftoverEvidenceOf, leftoversIn } from '../../src/plan/leftovers/leftovers.ts';
import { endingText } from '../../src/report/ending.ts';
import { styleOf } from '../../src/report/style.ts';
import { cascadeOf, deleteStarts } from '../../src/safety/cascade.ts';
import { ObjectIndex } from '../../src/snapshot/object-index.ts';
import { View } from '../../src/snapshot/view.ts';
import { NO_ROUTE, shellText } from '../../src/text/command.ts';
import { policy } from '../apply/rig.ts';
import {
  account,
  anything,
  binding,
  edit,
  edits,
  FINALIZER,
  job,
  lease,
  manages,
  operator,
  podOf,
  reads,
  workload,
} from '../attribution/builders.ts';
import { addedBy, ago, diagnosisOf, object, rule, snapshotOf } from '../snapshot/build.ts';

const viewOf = (snapshot, objects = snapshot.objects) =>
  new View(snapshot, new ObjectIndex(objects), builtInCatalog);

function refOf(text) {
  const [type, ...path] = text.split('/');
  return { type: type === 'ns' ? 'namespaces' : type, name: path.at(-1), namespace: path.at(-2) };
}

function deleteOf(view, targets, { cascade = 'background', kept = [], release } = {}) {
  const named = targets.map(refOf);
  const roots = named.flatMap((ref) => view.objects.get(ref) ?? []);
  const deletions = new Set(cascadeOf(view, deleteStarts(roots, cascade)).deletions.keys());
  return { view, deletions, named, kept: kept.map((text) => view.objects.get(refOf(text))), release };
}

/** Returns the leftovers of a dry run, the real run and a rerun. The `later` objects are created during the run. */
function run(manifests, targets, { later = [], unread, ...options } = {}) {
  const all = manifests.flat(3);
  const first = deleteOf(viewOf(snapshotOf(all, { unread })), targets, options);
  const evidence = leftoverEvidenceOf(first);
  const gone = new Set([...first.deletions].map(({ uid }) => uid));
  const last = snapshotOf([...all, ...later.flat(3)], { unread });
  const after = () =>
    viewOf(
      last,
      last.objects.filter(({ uid }) => !gone.has(uid)),
    );
  const again = deleteOf(after(), targets, options);
  return {
    dry: leftoversIn(first.view, evidence),
    real: leftoversIn(after(), evidence),
    again: leftoversIn(again.view, leftoverEvidenceOf(again)),
  };
}

const names = (leftovers) => leftovers.map(({ kind, name }) => `${kind} ${name}`);
const text = ({ command }) => shellText(command, NO_ROUTE);

/** Returns the leftovers of the real run, after checking that a dry run predicts them. */
function left(manifests, targets, options) {
  const { dry, real } = run(manifests, targets, options);
  if (!options?.later) expect(dry).toEqual(real);
  return real;
}

const crd = (name = 'widgets.acme.io', metadata = {}, spec = {}) =>
  object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', name, { metadata, spec });
const widget = (path, metadata) => object('acme.io/v1', 'Widget', path, { metadata });
const by = (...managers) => ({ managedFields: managers.map((manager) => ({ manager, time: ago(100) })) });
const ofRelease = (name, namespace, more = {}) => ({
  annotations: { 'meta.helm.sh/release-name': name, 'meta.helm.sh/release-namespace': namespace, ...more },
  ...by('helm'),
});
const record = (path, age = 86_400) =>
  object('v1', 'Secret', `${path.replace('/', '/sh.helm.release.v1.')}.v1`, {
    metadata: { creationTimestamp: ago(age) },
  });
const subject = (path) => ({
  kind: 'ServiceAccount',
  namespace: path.split('/')[0],
  name: path.split('/')[1],
});
const withSpec = (manifests, more) =>
  edit(manifests, 'Deployment', ({ spec }) => Object.assign(spec.template.spec, more));

const CRD = 'CustomResourceDefinition widgets.acme.io';
const RBAC = ['ClusterRoleBinding ops-op', 'ClusterRole ops-op'];
const DEPLOYMENT = ['deployments.apps/ops/op', `pods/ops/${podOf('ops/op')}`];

describe('an operator', () => {
  const installed = () => [crd(), operator('ops/op', manages), lease('kube-system/lock', podOf('ops/op'))];

  test('leaves its CRD, Lease, binding and role, each listed before the objects that it uses', () => {
    const { dry, real, again } = run(installed(), ['ns/ops']);
    expect(names(real)).toEqual([CRD, 'Lease lock', ...RBAC]);
    expect(dry).toEqual(real);
    expect(real.map(text)).toContain('kubectl delete leases/lock -n kube-system');
    // Once the pod is deleted, nothing links the Lease to the namespace.
    expect(names(again)).toEqual([CRD, ...RBAC]);
  });

  test('leaves nothing if the target includes its CRD, Lease and RBAC', () => {
    const rest = [
      'clusterroles.rbac.authorization.k8s.io/ops-op',
      'clusterrolebindings.rbac.authorization.k8s.io/ops-op',
    ];
    const own = [
      'customresourcedefinitions.apiextensions.k8s.io/widgets.acme.io',
      'leases.coordination.k8s.io/kube-system/lock',
    ];
    expect(run(installed(), ['ns/ops', ...rest, ...own])).toEqual({ dry: [], real: [], again: [] });
  });

  test('leaves its ServiceAccount, unless another workload runs as it', () => {
    expect(names(left(installed(), DEPLOYMENT))).toEqual([CRD, 'Lease lock', ...RBAC, 'ServiceAccount op']);
    const sharing = workload('ops/cleaner', { as: 'op', cron: true, image: 'other:1' });
    expect(names(left([installed(), sharing], DEPLOYMENT))).toEqual(['Lease lock']);
    expect(names(left(installed(), DEPLOYMENT, { later: sharing }))).toEqual(['Lease lock']);
  });

  test('leaves a Lease that it released on shutdown', () => {
    const released = (path) => lease(path, '', { renewed: 2 });
    expect(names(left(installed(), ['ns/ops'], { later: [released('kube-system/lock')] }))).toContain(
      'Lease lock',
    );
    const naming = binding(
      'elect',
      [{ ...rule('coordination.k8s.io', ['leases'], ['update']), resourceNames: ['lock'] }],
      subject('ops/op'),
      'kube-system',
    );
    const { again } = run(
      [account('ops/op', []), naming, released('kube-system/lock'), released('kube-system/other')],
      ['ns/ops'],
    );
    expect(names(again).filter((name) => name.startsWith('Lease'))).toEqual(['Lease lock']);
    const beside = [operator('ops/op', manages), released('ops/1f.acme.io'), released('ops/1f.other.io')];
    expect(names(left(beside, DEPLOYMENT)).filter((name) => name.startsWith('Lease'))).toEqual([
      'Lease 1f.acme.io',
    ]);
  });

  test('does not leave a Lease that another workload took over, or is a standby for', () => {
    const taken = [workload('blue/next', { image: 'next:1' }), lease('kube-system/lock', podOf('blue/next'))];
    expect(names(left(installed(), ['ns/ops'], { later: taken }))).not.toContain('Lease lock');
    expect(names(left([installed(), workload('kube-system/standby')], ['ns/ops']))).not.toContain(
      'Lease lock',
    );
  });

  test('leaves its finalizers on instances, which are listed before the CRD and its warning', () => {
    const held = widget('shop/w', { finalizers: ['other.io/keep', FINALIZER] });
    const [first, second] = left([installed(), held], ['ns/ops']);
    expect(text(first)).toContain('{"op":"test","path":"/metadata/finalizers/1","value":"acme.io/cleanup"}');
    expect(text(first)).not.toContain('other.io');
    expect(second.reason).toContain('Deleting it destroys its 1 instance: shop/w.');
    expect(left([installed(), held], ['ns/ops'], { unread: ['widgets.acme.io'] })[0].reason).toContain(
      'could not be listed',
    );
  });

  test('leaves the other CRDs of its API group that it read, and no CRD that it was only a client of', () => {
    const rules = [...manages, rule('acme.io', ['settings'], ['get']), rule('mon.io', ['*'], ['*'])];
    const crds = ['widgets.acme.io', 'settings.acme.io', 'gears.acme.io', 'probes.mon.io'].map((name) =>
      crd(name),
    );
    expect(names(left([crds, operator('ops/op', rules)], ['ns/ops']))).toEqual([
      'CustomResourceDefinition settings.acme.io',
      CRD,
      ...RBAC,
    ]);
  });

  test("with cluster-admin rights is identified as a CRD's controller by its Lease or its finalizer", () => {
    const admin = [crd(), crd('probes.mon.io'), operator('ops/op', anything, { program: 'acme-operator' })];
    expect(names(left(admin, ['ns/ops']))).toEqual(RBAC);
    expect(names(left([admin, lease('ops/1f.acme.io', podOf('ops/op'))], ['ns/ops']))).toEqual([
      CRD,
      ...RBAC,
    ]);
    const held = widget('ops/w', {
      finalizers: [FINALIZER],
      managedFields: [addedBy('acme-operator', FINALIZER)],
    });
    expect(names(left([admin, held], ['ns/ops']))).toEqual([CRD, ...RBAC]);
  });

  test.each([
    ['a remaining workload reads it', operator('mon/metrics', reads, { image: 'metrics:1' })],
    ['a second copy is scaled to zero', operator('blue/op', manages, { replicas: 0 })],
    [
      'a controller outside the cluster has rules for it',
      binding('outside', manages, { kind: 'User', name: 'cloud' }),
    ],
  ])('does not leave a CRD if %s', (_, other) => {
    expect(names(left([installed(), other], ['ns/ops']))).not.toContain(CRD);
  });

  test('leaves no CRD or role while workloads or bindings cannot be read', () => {
    expect(names(left(installed(), ['ns/ops'], { unread: ['deployments.apps'] }))).not.toContain(CRD);
    const unread = ['rolebindings.rbac.authorization.k8s.io'];
    expect(names(left([installed(), account('x/y', [], 'x')], ['ns/ops'], { unread }))).not.toContain(
      RBAC[1],
    );
  });
});

describe("an application's namespace", () => {
  test.each([
    ['has its own rules', operator('ops/op', manages)],
    ['has cluster-admin rights', operator('ops/op', anything)],
  ])('leaves nothing of a shared operator that %s', (_, shared) => {
    const app = [
      operator('shop/web', manages, { boundIn: 'shop' }),
      widget('shop/w', { finalizers: [FINALIZER] }),
    ];
    expect(run([crd(), shared, lease('ops/lock', podOf('ops/op')), app], ['ns/shop'])).toEqual({
      dry: [],
      real: [],
      again: [],
    });
  });

  test('leaves no CRD that it only edited, though no controller is installed', () => {
    expect(
      left([crd(), operator('shop/web', edits, { boundIn: 'shop' }), widget('shop/w')], ['ns/shop']),
    ).toEqual([]);
  });
});

describe('RBAC', () => {
  const change = (kind, edits) => edit([account('ops/op', [])], kind, edits);
  const alsoBinding = (other) => change('ClusterRoleBinding', ({ subjects }) => subjects.push(other));

  test.each([
    ['a User', { kind: 'User', name: 'ann' }],
    ['a ServiceAccount in another namespace that does not exist yet', subject('next/op')],
  ])('a binding that also has %s as a subject is no leftover, nor is its role', (_, other) => {
    expect(left(alsoBinding(other), ['ns/ops'])).toEqual([]);
  });

  test("a binding that also names the namespace's Group, or a component that was never installed, is a leftover", () => {
    expect(
      names(left(alsoBinding({ kind: 'Group', name: 'system:serviceaccounts:ops' }), ['ns/ops'])),
    ).toEqual(RBAC);
    expect(names(left(alsoBinding(subject('ops/optional')), ['serviceaccounts/ops/op']))).toEqual(RBAC);
  });

  test.each([
    ["Kubernetes' own", { labels: { 'kubernetes.io/bootstrapping': 'rbac-defaults' } }],
    ['aggregated into another', { labels: { 'rbac.authorization.k8s.io/aggregate-to-view': 'true' } }],
    ["another release's", ofRelease('platform', 'infra')],
    [
      "Flux's",
      {
        labels: {
          'kustomize.toolkit.fluxcd.io/name': 'infra',
          'kustomize.toolkit.fluxcd.io/namespace': 'flux',
        },
      },
    ],
  ])('a role that is %s is no leftover', (_, metadata) => {
    expect(
      names(
        left(
          change('ClusterRole', (role) => Object.assign(role.metadata, metadata)),
          ['ns/ops'],
        ),
      ),
    ).toEqual([RBAC[0]]);
  });

  test('a role is no leftover if others bind it, it is far older than its binding, or it was bound only in the namespace', () => {
    const bound = (kind, path, who, age = 86_400) =>
      object('rbac.authorization.k8s.io/v1', kind, path, {
        metadata: { creationTimestamp: ago(age) },
        roleRef: { kind: 'ClusterRole', name: 'ops-op' },
        subjects: [subject(who)],
      });
    const [own, role, its] = account('ops/op', []);
    expect(names(left([own, role, its, bound('RoleBinding', 'shop/b', 'shop/web')], ['ns/ops']))).toEqual([
      RBAC[0],
    ]);
    expect(names(left([own, role, bound('ClusterRoleBinding', 'b', 'ops/op', 60)], ['ns/ops']))).toEqual([
      'ClusterRoleBinding b',
    ]);
    expect(left([own, role, bound('RoleBinding', 'ops/b', 'ops/op')], ['ns/ops'])).toEqual([]);
  });
});

describe('a webhook, APIService or CRD that calls a Service', () => {
  const service = (path) => object('v1', 'Service', path, { spec: { selector: { app: path } } });
  const labelled = (path) =>
    edit([workload(path, { replicas: 0 })], 'Deployment', ({ spec }) => {
      spec.template.metadata = { labels: { app: 'ops/op' } };
    });
  const at = (namespace) => ({ service: { namespace, name: 'op' } });
  const hooks = (name, ...homes) =>
    object('admissionregistration.k8s.io/v1', 'ValidatingWebhookConfiguration', name, {
      webhooks: homes.map((home) => ({
        name: `${home}.acme.io`,
        failurePolicy: 'Fail',
        clientConfig: at(home),
      })),
    });

  test('is a leftover if its Service was deleted, but not if the Service was already missing', () => {
    const api = (home) =>
      object('apiregistration.k8s.io/v1', 'APIService', `v1.${home}.io`, { spec: at(home) });
    const converted = crd(
      undefined,
      {},
      { conversion: { strategy: 'Webhook', webhook: { clientConfig: at('ops') } } },
    );
    const scene = [
      service('ops/op'),
      hooks('ours', 'ops'),
      hooks('theirs', 'lost'),
      api('ops'),
      api('lost'),
      converted,
    ];
    const { real, again } = run([scene, account('ops/op', reads)], ['ns/ops']);
    expect(names(real)).toEqual([
      'ValidatingWebhookConfiguration ours',
      'APIService v1.ops.io',
      CRD,
      ...RBAC,
    ]);
    expect(again).toEqual(real);
  });

  test('loses only the webhooks whose Service was deleted, if it has others', () => {
    const [leftover] = left(
      [service('ops/op'), service('mesh/op'), hooks('both', 'mesh', 'ops')],
      ['ns/ops'],
    );
    expect(text(leftover)).toContain(
      `patch validatingwebhookconfigurations/both --type=json -p '[{"op":"test","path":"/webhooks/1/name","value":"ops.acme.io"},{"op":"remove","path":"/webhooks/1"}]'`,
    );
  });

  test('is a leftover if its Service remains with no workload behind it', () => {
    const scene = [service('ops/op'), labelled('ops/op'), hooks('ours', 'ops')];
    expect(names(left(scene, DEPLOYMENT))).toEqual(['ValidatingWebhookConfiguration ours']);
    expect(left([scene, labelled('ops/green')], DEPLOYMENT)).toEqual([]);
  });
});

describe('storage', () => {
  const claim = (path, labels) =>
    object('v1', 'PersistentVolumeClaim', path, {
      metadata: { labels },
      spec: { volumeName: `pv-${path.split('/')[1]}` },
    });
  const volume = (path, policy, uid = `PersistentVolumeClaim:${path}`) =>
    object('v1', 'PersistentVolume', `pv-${path.split('/')[1]}`, {
      spec: {
        persistentVolumeReclaimPolicy: policy,
        csi: { driver: 'disk.acme.io', volumeHandle: 'vol-7' },
        claimRef: { namespace: path.split('/')[0], name: path.split('/')[1], uid },
      },
    });
  const set = (name) =>
    object('apps/v1', 'StatefulSet', `db/${name}`, {
      spec: { template: { metadata: { labels: { app: name } } } },
    });
  const DB = ['statefulsets.apps/db/db'];

  test('a retained PV is a leftover, and a reclaimed, reserved or unrelated PV is not', () => {
    const pairs = [
      ['db/a', 'Retain'],
      ['db/b', 'Delete'],
      ['shop/c', 'Retain'],
    ].map(([path, policy]) => [claim(path), volume(path, policy)]);
    const { real, again } = run([pairs, volume('db/later', 'Retain', null)], ['ns/db']);
    expect(names(real)).toEqual(['PersistentVolume pv-a']);
    expect(real[0].reason).toContain('keeps the disk vol-7 (disk.acme.io)');
    expect(again).toEqual(real);
  });

  test('a PV that the run switched to Retain is a leftover', () => {
    const before = deleteOf(viewOf(snapshotOf([claim('db/a'), volume('db/a', 'Delete')])), ['ns/db']);
    expect(
      names(leftoversIn(viewOf(snapshotOf([volume('db/a', 'Retain')])), leftoverEvidenceOf(before))),
    ).toEqual(['PersistentVolume pv-a']);
  });

  test('a retained VolumeSnapshotContent is a leftover', () => {
    const content = object('snapshot.storage.k8s.io/v1', 'VolumeSnapshotContent', 'c', {
      spec: {
        deletionPolicy: 'Retain',
        driver: 'disk.acme.io',
        volumeSnapshotRef: { kind: 'VolumeSnapshot', namespace: 'db', name: 's', uid: 'VolumeSnapshot:db/s' },
      },
      status: { snapshotHandle: 'snap-3' },
    });
    const [leftover] = left(
      [content, object('snapshot.storage.k8s.io/v1', 'VolumeSnapshot', 'db/s')],
      ['ns/db'],
    );
    expect(leftover.reason).toContain('snapshot snap-3');
  });

  test('a StatefulSet leaves its PVCs, with a warning, and not those of one with a longer name', () => {
    const scene = [
      set('db'),
      claim('db/data-db-0', { app: 'db' }),
      volume('db/data-db-0', 'Delete'),
      claim('db/data-old-db-0', { app: 'old-db' }),
    ];
    const { real, again } = run(scene, DB);
    expect(names(real)).toEqual(['PersistentVolumeClaim data-db-0']);
    expect(real[0].reason).toContain('Deleting it destroys data: the disk vol-7 (disk.acme.io).');
    expect(again).toEqual(real);
    const volumes = [{ name: 'v', persistentVolumeClaim: { claimName: 'data-db-0' } }];
    expect(left([scene, withSpec([workload('db/export', { replicas: 0 })], { volumes })], DB)).toEqual([]);
  });
});

describe('dependents', () => {
  const owned = (kind, path, ...owners) =>
    object('v1', kind, path, {
      metadata: {
        ownerReferences: owners.map((name) => ({
          apiVersion: 'acme.io/v1',
          kind: 'Widget',
          name,
          uid: `Widget:shop/${name}`,
        })),
      },
    });
  const owners = [widget('shop/w'), widget('shop/other')];
  const TARGET = ['widgets.acme.io/shop/w'];

  test('a dependent that can never be garbage-collected is a leftover', () => {
    const { real, again } = run(
      [owners, owned('PersistentVolume', 'v', 'w'), owned('ConfigMap', 'shop/c', 'w')],
      TARGET,
    );
    expect(names(real)).toEqual(['PersistentVolume v']);
    expect(real[0].reason).toContain('cannot have a namespaced Widget as an owner');
    expect(again).toEqual(real);
  });

  test('orphaned dependents are leftovers, unless they have another owner', () => {
    const scene = [
      owners,
      owned('ConfigMap', 'shop/c', 'w'),
      owned('ConfigMap', 'shop/shared', 'w', 'other'),
    ];
    const later = [object('v1', 'ConfigMap', 'shop/c')];
    expect(names(left(scene, TARGET, { cascade: 'orphan', later }))).toEqual(['ConfigMap c']);
  });

  test('a dependent that the garbage collector is about to delete is no leftover', () => {
    expect(run([widget('shop/other'), owned('ConfigMap', 'shop/c', 'w')], TARGET).dry).toEqual([]);
  });
});

describe('a Helm release', () => {
  const release = { name: 'db', namespace: 'apps' };
  const map = (path, metadata) => object('v1', 'ConfigMap', path, { metadata });
  const hook = (instance) => ({
    annotations: { 'helm.sh/hook': 'pre-install' },
    labels: instance && { 'app.kubernetes.io/instance': instance },
  });

  test('leaves the objects that Helm keeps, unless a remaining workload uses them', () => {
    const kept = [
      record('apps/db'),
      object('v1', 'Secret', 'apps/pw', {
        metadata: ofRelease('db', 'apps', { 'helm.sh/resource-policy': 'keep' }),
      }),
    ];
    const [leftover] = left(kept, [], { release, kept: ['secrets/apps/pw'] });
    expect(leftover.reason).toMatch(/^Kept by Helm.*destroys its data\.$/);
    const env = [{ name: 'PW', valueFrom: { secretKeyRef: { name: 'pw', key: 'pw' } } }];
    expect(left([kept, workload('apps/web', { env })], [], { release, kept: ['secrets/apps/pw'] })).toEqual(
      [],
    );
  });

  test("leaves its hooks, and not another release's", () => {
    const migration = job('apps/db-migrate', 'db-hook', { done: true });
    Object.assign(migration.metadata, hook());
    const own = [
      migration,
      object('v1', 'ServiceAccount', 'apps/db-hook', { metadata: hook() }),
      map('apps/init', hook('db')),
    ];
    const others = [
      record('apps/db-two'),
      map('apps/db-two-init', hook()),
      map('apps/db-x', hook('web')),
      map('shop/db-init', hook('db')),
      map('apps/db-mine'),
    ];
    expect(names(left([own, others], [], { release }))).toEqual([
      'Job db-migrate',
      'ConfigMap init',
      'ServiceAccount db-hook',
    ]);
  });

  test('whose namespace is deleted leaves the objects that it installed elsewhere, but not copies of them', () => {
    const ours = ofRelease('db', 'apps');
    const copies = [
      map('mirror/a', { ...ours, ...by('reflector') }),
      map('restored/b', ours),
      record('restored/db'),
    ];
    const { real, again } = run(
      [record('apps/db'), map('mon/dashboard', ours), map('mon/web', ofRelease('db', 'shop')), copies],
      ['ns/apps'],
    );
    expect(names(real)).toEqual(['ConfigMap dashboard']);
    expect(again).toEqual(real);
  });

  test('leaves the CRDs that Helm created just before its first record', () => {
    const scene = (age) => [
      crd(undefined, { creationTimestamp: ago(age), ...by('helm') }),
      record('apps/db', 1000),
      widget('apps/w'),
    ];
    const target = ['widgets.acme.io/apps/w'];
    expect(names(left(scene(1002), target, { release }))).toEqual([CRD]);
    expect(left(scene(5000), target, { release })).toEqual([]);
    expect(left([scene(1002), record('infra/crds', 1001)], target, { release })).toEqual([]);
  });
});

describe("an object that only an operator's field manager wrote", () => {
  const creates = [rule('', ['secrets'], ['create'])];
  const secret = (path, ...managers) => object('v1', 'Secret', path, { metadata: by(...managers) });
  const secrets = (scene) => names(left(scene, DEPLOYMENT)).filter((name) => name.startsWith('Secret'));

  test("is a leftover in the operator's namespace, but not in other namespaces", () => {
    const written = [
      secret('ops/cert', 'acme'),
      secret('ops/edited', 'acme', 'kubectl-edit'),
      secret('shop/tls', 'acme'),
    ];
    expect(secrets([operator('ops/op', creates, { program: 'acme' }), written])).toEqual(['Secret cert']);
  });

  test('is no leftover if another program of that name could have written it', () => {
    const scene = [operator('ops/op', creates), secret('ops/cert', 'manager')];
    expect(secrets(scene)).toEqual(['Secret cert']);
    expect(secrets([scene, operator('pki/issuer', creates)])).toEqual([]);
  });
});

test('the text names and counts every leftover, and prints the commands as one block', async () => {
  const many = Array.from({ length: 40 }, (_, index) => binding(`b${index}`, [], subject('ops/op'))[1]);
  const leftovers = left([account('ops/op', []), many], ['ns/ops']);
  const outcome = { ...(await dryRun(diagnosisOf(snapshotOf([])), policy)), dryRun: false, ended: 'cleared' };
  const ending = (leftovers) => endingText({ ...outcome, leftovers }, styleOf(false));
  const lines = ending(leftovers).split('\n');
  const start = lines.findIndex((line) => line.includes('kubectl delete'));
  expect(ending(leftovers)).toMatch(/Left behind +42 objects/);
  expect(lines.slice(start, start + 42).map((line) => line.trim())).toEqual(leftovers.map(text));
  for (const { name } of leftovers)
    expect(lines.slice(0, start).join(' ')).toMatch(new RegExp(` ${name}\\b`));
  expect(lines.filter(({ length }) => length > 80)).toEqual([]);
  expect(ending([])).not.toMatch(/Left behind|To remove/);
});
