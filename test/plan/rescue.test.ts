import { describe, expect, test } from 'vitest';
import { builtInCatalog } from '../../src/catalog/catalog.ts';
import { rescuePlan } from '../../src/plan/rescue/rescue.ts';
import { distil } from '../../src/snapshot/distil/object.ts';
import { ObjectIndex } from '../../src/snapshot/object-index.ts';
import { Types } from '../../src/snapshot/types.ts';
import { View } from '../../src/snapshot/view.ts';
import {
  anything,
  edit,
  edits,
  manages,
  operator,
  watchCounts,
  widget,
  widgetSnapshot,
  written,
} from '../attribution/builders.ts';
import { ownerReference } from '../cluster/api/ref.ts';
import { printed } from '../report/printed.ts';
import { addedBy, ago, object, rule, snapshotOf, terminating } from '../snapshot/build.ts';

function planOf(snapshot, ref, controllerStopped, inventory, checkpoint) {
  const view = new View(snapshot, new ObjectIndex(snapshot.objects), builtInCatalog);
  const { tasks, verdicts } = rescuePlan(
    { view, unfinished: () => checkpoint, controllerStopped, inventory },
    [ref],
  );
  const advice = printed(verdicts).flatMap((verdict) => verdict.advice);
  return {
    tasks,
    result: verdicts[0].result,
    text: advice.map(({ text }) => text).join(' '),
    commands: advice.flatMap(({ commands = [] }) => commands).join('\n'),
  };
}

const W1 = { type: 'widgets.acme.io', namespace: 'shop', name: 'w-1' };
const stopped = operator('ops/old', manages, { replicas: 0 });

test('a stopped controller allows a rescue, unless another candidate is running', () => {
  expect(planOf(widgetSnapshot([widget({ by: 'manager' }), stopped], watchCounts(1)), W1).result).toBe(
    'planned',
  );
  const next = operator('new/next', edits, { program: 'operator' });
  const refused = planOf(widgetSnapshot([widget({ by: 'manager' }), stopped, next], watchCounts(2)), W1);
  expect(refused).toMatchObject({ result: 'refused', tasks: [] });
  expect(refused.text).toContain('new/next could be the controller');
  expect(refused.commands).not.toContain('scale');
});

test('a running sibling prevents a rescue, even if it is unlikely to be the controller', () => {
  const own = { apiGroups: ['core.acme.io'], resources: ['gears/status'], verbs: ['update'] };
  const group = { apiGroups: ['acme.io'], resources: ['*'], verbs: ['*'] };
  const scene = widgetSnapshot(
    [widget({ by: 'widgetd' }), operator('core/gears', [own, group])],
    watchCounts(2),
  );
  expect(planOf(scene, W1).text).toContain('core/gears could be the controller');
});

const known = operator('ops/old', manages, { replicas: 0, program: 'widgetd' });
const admin = operator('new/platform', anything, { program: 'platform', age: 30 });
const resultsOf = (scene) => [false, true].map((flag) => planOf(scene, W1, flag).result);

test.for([
  ['a cluster-admin beside the stopped operator', [known, admin], undefined, ['planned', 'planned']],
  ['the same with watch counts', [known, admin], watchCounts(1), ['planned', 'planned']],
  ['the same while something watches the type', [known, admin], watchCounts(2), ['refused', 'refused']],
  ['a successor beside it', [known, operator('new/next', manages)], undefined, ['refused', 'refused']],
  ['no controller, and nothing watches', [], watchCounts(1), ['planned', 'planned']],
  ['no controller, and no watch counts', [], undefined, ['refused', 'planned']],
  ['no controller, and a cluster-admin that may be it', [admin], undefined, ['refused', 'planned']],
  ['no controller, and a watch', [], watchCounts(2), ['refused', 'refused']],
  ['no controller, and a write by its name', [written('widgetd', 5)], undefined, ['refused', 'refused']],
  [
    'a running operator',
    [operator('ops/op', manages, { program: 'widgetd' })],
    undefined,
    ['refused', 'refused'],
  ],
])('without and with --controller-stopped: %s', ([, others, counts, results]) => {
  expect(resultsOf(widgetSnapshot([widget({ by: 'widgetd' }), ...others], counts))).toEqual(results);
});

test.for([
  ['before it was stopped', 400, 300, [], 'planned'],
  ['while its pod shut down', 280, 300, [], 'planned'],
  ['just now, as it was stopped', 2, 3, [], 'planned'],
  ['long after it was stopped', 100, 300, [], 'refused'],
  ['just now, and again at a second scan', 2, 3, ['w-1'], 'refused'],
])("a write by the finalizer's field manager %s", ([, wrote, since, moved, result]) => {
  const atZero = edit(structuredClone(known), 'Deployment', ({ metadata }) => {
    metadata.managedFields = [{ manager: 'kube-controller-manager', time: ago(since) }];
  });
  const scene = widgetSnapshot([widget({ by: 'widgetd', wrote }), atZero], { ...watchCounts(1), moved });
  expect(resultsOf(scene)).toEqual([result, result]);
});

test('the refusal names --controller-stopped, and the plan warns that it relies on the flag', () => {
  const scene = widgetSnapshot([widget({ by: 'widgetd' })]);
  expect(planOf(scene, W1).text).toContain('rerun with --controller-stopped');
  expect(planOf(scene, W1, true).tasks[0].step.warning).toContain('relies on --controller-stopped');
  expect(
    planOf(widgetSnapshot([widget({ by: 'widgetd' }), known]), W1, true).tasks[0].step.warning,
  ).toBeUndefined();
});

test('a controller without a finalizer has to be stopped too', () => {
  const held = widget({ finalizers: ['foregroundDeletion'] });
  expect(planOf(widgetSnapshot([held, operator('ops/op', manages)], watchCounts(2)), W1).result).toBe(
    'refused',
  );
  expect(planOf(widgetSnapshot([held, stopped], watchCounts(1)), W1).result).toBe('planned');
});

const SHOP = { type: 'namespaces', name: 'shop' };
const released = (name, policy, age) =>
  object('v1', 'PersistentVolume', name, {
    metadata: { creationTimestamp: ago(age) },
    spec: { persistentVolumeReclaimPolicy: policy, claimRef: { namespace: 'shop', name: 'data', uid: name } },
    status: { phase: 'Released' },
  });

test('a recreated namespace retains only the disks from before it was recreated', () => {
  const space = object('v1', 'Namespace', 'shop', { metadata: { creationTimestamp: ago(60) } });
  const { tasks } = planOf(
    snapshotOf([space, released('old', 'Delete', 900), released('new', 'Delete', 30)]),
    SHOP,
  );
  expect(tasks.flatMap(({ step }) => step.actions)).toMatchObject([
    { do: 'retain', target: { name: 'old' } },
  ]);
});

/** Returns the inventory of a run that has saved these objects of the namespace. */
function savedWith(...items) {
  const container = { ...SHOP, kind: 'Namespace', version: 'v1', uid: 'old' };
  return () => ({
    saved: {
      container,
      folder: '/saved',
      file: '/saved/namespace.json',
      holding: 'holding',
      savedAt: ago(9),
      items,
    },
  });
}

test('if two PVs name one PVC, neither is reserved automatically', () => {
  const space = terminating(object('v1', 'Namespace', 'shop'), []);
  const volumes = [released('a', 'Retain', 900), released('b', 'Retain', 30)];
  const { text, commands } = planOf(snapshotOf([space, ...volumes]), SHOP, false, savedWith());
  expect(text).toContain('shop/data has used');
  expect(commands).toBe('kubectl apply --server-side -f /saved');
});

test('if two PVs name a deleted PVC, its saved manifest identifies the right PV', () => {
  const space = terminating(object('v1', 'Namespace', 'shop'), []);
  const volumes = [released('a', 'Retain', 900), released('b', 'Retain', 30)];
  const item = {
    type: 'persistentvolumeclaims',
    namespace: 'shop',
    name: 'data',
    shelf: '',
    finalizers: [],
    volume: 'a',
  };
  const { commands } = planOf(snapshotOf([space, ...volumes]), SHOP, false, savedWith(item));
  expect(commands.match(/persistentvolumes\/\w+/g)).toEqual(['persistentvolumes/a']);
});

test('a PVC whose PV no longer exists is not restored, because it would stay Pending', () => {
  const space = terminating(object('v1', 'Namespace', 'shop'), []);
  const item = {
    type: 'persistentvolumeclaims',
    kind: 'PersistentVolumeClaim',
    namespace: 'shop',
    name: 'data',
    shelf: '',
    finalizers: [],
    volume: 'lost',
  };
  const { text, commands } = planOf(
    snapshotOf([space, released('other', 'Retain', 900)]),
    SHOP,
    false,
    savedWith(item),
  );
  expect(text).toContain('because the PV no longer exists: PersistentVolumeClaim shop/data');
  expect(commands).toBe('kubectl apply --server-side -f /saved/namespace.json');
});

test('a restore that stopped halfway is printed again', () => {
  const metadata = { creationTimestamp: ago(60), annotations: { 'stuckctl.io/rescued-from': 'old' } };
  const space = object('v1', 'Namespace', 'shop', { metadata });
  const item = { type: 'configmaps', namespace: 'shop', name: 'settings', shelf: 'content', finalizers: [] };
  const after = (...objects) => planOf(snapshotOf([space, ...objects]), SHOP, false, savedWith(item));
  expect(after()).toMatchObject({ result: 'refused', commands: expect.stringContaining('/saved/content') });
  expect(after(object('v1', 'ConfigMap', 'shop/settings'))).toMatchObject({ result: 'live', commands: '' });
});

const claim = (volumeName, metadata) =>
  terminating(
    object('v1', 'PersistentVolumeClaim', 'shop/data', { spec: { volumeName } }),
    ['kubernetes.io/pvc-protection'],
    metadata,
  );

const release = { 'meta.helm.sh/release-name': 'db', 'meta.helm.sh/release-namespace': 'shop' };
const instance = { labels: { 'app.kubernetes.io/instance': 'db' } };

test.for([
  ['Helm release shop/db', { annotations: release }, object('v1', 'Secret', 'shop/sh.helm.release.v1.db.v1')],
  ['Argo CD Application argocd/db', instance, object('argoproj.io/v1alpha1', 'Application', 'argocd/db')],
])('%s may delete a PVC again, unless it no longer exists itself', ([manager, metadata, record]) => {
  const ref = { type: 'persistentvolumeclaims', namespace: 'shop', name: 'data' };
  const warningOf = (...others) =>
    planOf(snapshotOf([claim(undefined, metadata), ...others]), ref).tasks[0].step.warning;
  expect([warningOf(record), warningOf()]).toEqual([
    expect.stringContaining(`${manager} manages`),
    undefined,
  ]);
});

test("an older PV is not reserved in place of the PVC's own PV, which is terminating", () => {
  const space = terminating(object('v1', 'Namespace', 'shop'), []);
  const own = terminating(released('b', 'Delete', 30), ['kubernetes.io/pv-protection']);
  const { commands } = planOf(
    snapshotOf([space, claim('b'), released('a', 'Retain', 900), own]),
    SHOP,
    false,
    savedWith(),
  );
  expect(commands).toBe('kubectl apply --server-side -f /saved');
});

test('the rescue of a deleted CRD retains the disks of the PVCs that its instances owned', () => {
  const ownerReferences = [{ apiVersion: 'gone.io/v1', kind: 'Relic', name: 'urn', uid: 'gone' }];
  const crd = { type: 'customresourcedefinitions.apiextensions.k8s.io', name: 'relics.gone.io' };
  const { tasks, result } = planOf(
    snapshotOf([claim('a', { ownerReferences }), released('a', 'Delete', 900)]),
    crd,
  );
  expect([result, tasks.flatMap(({ step }) => step.actions)]).toMatchObject(['refused', [{ do: 'retain' }]]);
});

const writesOf = ({ tasks }) =>
  tasks.flatMap(({ step }) => step.actions.map((each) => `${each.do} ${each.target.name}`));

test.for([
  ['is retained', (volume) => volume, ['retain pvc-1'], /^$/],
  [
    'gets the command if it is terminating',
    (volume) => terminating(volume, ['kubernetes.io/pv-protection']),
    [],
    /pvc-1 .*Retain/,
  ],
])('a PV whose disk is logged as deleted %s', ([, change, writes, command]) => {
  const volume = released('pvc-1', 'Delete', 900);
  volume.spec.csi = { driver: 'disk.dev', volumeHandle: 'vol-1' };
  volume.metadata.managedFields = [addedBy('manager', 'external-provisioner.volume.kubernetes.io/finalizer')];
  const csi = operator('csi/sidecars', [rule('', ['persistentvolumes'], ['*'])]);
  const logs = {
    'csi/sidecars': 'I0101 11:59:00.000000       1 controller.go:1] delete "pvc-1": volume deleted',
  };
  // Only the lines about a terminating object are kept.
  const snapshot = snapshotOf([change(volume), ...csi], { logs });
  snapshot.answers.logs = snapshotOf([terminating(volume, []), ...csi], { logs }).answers.logs;
  const plan = planOf(snapshot, { type: Types.volume, name: 'pvc-1' });
  expect(plan).toMatchObject({
    result: 'refused',
    text: expect.stringContaining('was deleted by the provisioner'),
    commands: expect.stringMatching(command),
  });
  expect(writesOf(plan)).toEqual(writes);
});

describe('a VolumeSnapshot', () => {
  const API = 'snapshot.storage.k8s.io/v1';
  const WEEKLY = { type: Types.volumeSnapshot, namespace: 'shop', name: 'weekly' };
  const named = (name) => ({ type: Types.volumeSnapshotContent, name });
  const snapshot = (uid, metadata) =>
    object(API, 'VolumeSnapshot', 'shop/weekly', {
      metadata: {
        uid,
        finalizers: ['snapshot.storage.kubernetes.io/volumesnapshot-bound-protection'],
        ...metadata,
      },
    });
  const content = (name, uid, deletionPolicy = 'Delete', namespace = 'shop') =>
    object(API, 'VolumeSnapshotContent', name, {
      spec: {
        ...{ driver: 'disk.dev', deletionPolicy, source: { snapshotHandle: `of-${name}` } },
        volumeSnapshotRef: { kind: 'VolumeSnapshot', namespace, name: 'weekly', uid },
      },
      status: { snapshotHandle: `of-${name}` },
    });
  const deleted = (each, metadata) =>
    terminating(each, ['snapshot.storage.kubernetes.io/volumesnapshotcontent-bound-protection'], metadata);
  const other = object(API, 'VolumeSnapshot', 'shop/other');
  const checkpoint = { run: 'r1', file: '/checkpoint', was: distil(Types.volumeSnapshot, snapshot('u-1')) };
  const planFor = (manifests, ref, unfinished) =>
    planOf(widgetSnapshot([other, manifests]), ref, false, undefined, unfinished);

  test.for(['u-2', undefined])(
    'is recreated on the named VolumeSnapshotContent, whatever an earlier rescue left (bound to %s)',
    (uid) => {
      const { tasks } = planFor(
        [content('rescued-u-1', uid, 'Retain'), content('second', 'u-3', 'Retain')],
        named('second'),
        checkpoint,
      );
      expect(tasks.map(({ replacement }) => replacement.content.source.name)).toEqual(['second']);
    },
  );

  test.for([
    ['whose copy was used since', 'u-2', 'live'],
    ['that is still open', undefined, 'refused'],
  ])('that is new and live is not replaced because of an earlier rescue %s', ([, uid, result]) => {
    const manifests = [content('rescued-u-1', uid, 'Retain'), content('second', 'u-3'), snapshot('u-3')];
    expect(planFor(manifests, WEEKLY, checkpoint)).toMatchObject({ result, tasks: [] });
  });

  test.for([WEEKLY, named('first')])(
    'whose name was taken has its old content retained, given $name',
    (ref) => {
      const annotations = { 'snapshot.storage.kubernetes.io/volumesnapshot-being-deleted': 'yes' };
      const plan = planFor(
        [deleted(content('first', 'u-1'), { annotations }), content('second', 'u-3'), snapshot('u-3')],
        ref,
      );
      expect([plan.result, writesOf(plan)]).toEqual(['refused', ['retain first']]);
      expect(plan.text).toMatch(/has taken the name.*may already be destroyed/);
    },
  );

  test.for([
    [1, 'refused'],
    [0, 'planned'],
  ])(
    'with the finalizer of an operator that has %i replicas is %s, and its content is retained',
    ([replicas, result]) => {
      const finalizer = 'backup.acme.io/purge';
      const held = snapshot('u-1', {
        finalizers: [finalizer],
        managedFields: [addedBy('exporter', finalizer)],
      });
      const rules = [rule('snapshot.storage.k8s.io', ['volumesnapshots'], ['get', 'list', 'watch', 'patch'])];
      const plan = planFor(
        [
          held,
          deleted(content('first', 'u-1')),
          operator('ops/exporter', rules, { program: 'exporter', replicas }),
        ],
        named('first'),
      );
      expect([plan.result, writesOf(plan)[0], plan.tasks.length]).toEqual([
        result,
        'retain first',
        2 - replicas,
      ]);
    },
  );

  test('with a dependent is refused with the command that detaches the dependent, and its content is retained', () => {
    const dependent = object('v1', 'ConfigMap', 'shop/index', {
      metadata: { ownerReferences: [ownerReference(snapshot('u-1'))] },
    });
    const plan = planFor([snapshot('u-1'), deleted(content('first', 'u-1')), dependent], named('first'));
    expect([plan.result, writesOf(plan)]).toEqual(['refused', ['retain first']]);
    expect(plan.commands).toMatch(/configmaps\/index .*ownerReferences/);
  });

  test('gets no second content while its namespace does not exist', () => {
    const plan = planFor([content('first', 'u-1', 'Retain', 'gone')], named('first'));
    expect(plan).toMatchObject({ result: 'refused', tasks: [], commands: 'kubectl create namespace gone' });
  });

  test('that Flux may prune again has a warning', () => {
    const labels = {
      'kustomize.toolkit.fluxcd.io/name': 'apps',
      'kustomize.toolkit.fluxcd.io/namespace': 'flux',
    };
    const { tasks } = planFor([snapshot('u-1', { labels }), deleted(content('first', 'u-1'))], WEEKLY);
    expect(tasks.at(-1).step.warning).toContain('Flux Kustomization flux/apps manages');
  });
});

test("once the operator is stopped, a write by its field manager is a sign of life, and a dashboard's edit is not", () => {
  const retired = edit(
    operator('ops/op', manages, { replicas: 0, program: 'widgetd' }),
    'Deployment',
    ({ metadata }) => {
      metadata.managedFields = [{ manager: 'kube-controller-manager', time: ago(300) }];
    },
  );
  const resultAfter = (manager) => {
    const write = {
      manager,
      operation: 'Update',
      time: ago(100),
      fieldsV1: { 'f:metadata': { 'f:annotations': {} } },
    };
    return planOf(widgetSnapshot([widget({ by: 'widgetd', others: [write] }), retired], watchCounts(1)), W1)
      .result;
  };
  expect(['Mozilla', 'widgetd'].map(resultAfter)).toEqual(['planned', 'refused']);
});
