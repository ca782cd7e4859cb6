import { describe, expect, test } from 'vitest';
import { dataFromObject } from '../../src/actions/volume-data.ts';
import { restorable } from '../../src/apply/restorable.ts';
import { scopeOf } from '../../src/diagnosis/scope.ts';
import { orphanedBy } from '../../src/plan/orphaned.ts';
import { notesBesideRows } from '../../src/report/asides.ts';
import { formats, render } from '../../src/report/formats.ts';
import { leakSections } from '../../src/report/run-sections.ts';
import { sectionLines } from '../../src/report/section.ts';
import { styleOf } from '../../src/report/style.ts';
import { distil } from '../../src/snapshot/distil/object.ts';
import { Types } from '../../src/snapshot/types.ts';
import { ownerReference } from '../cluster/api/ref.ts';
import { printed } from '../report/printed.ts';
import { expectValidReport } from '../report/schema.ts';
import {
  addedBy,
  ago,
  diagnosisOf,
  object,
  operator,
  rule,
  snapshotOf,
  terminating,
} from '../snapshot/build.ts';
import { deletedRecently, disk } from './docks-and-cranes.ts';

const plain = styleOf(false);
const API = 'snapshot.storage.k8s.io/v1';
const PROVISIONER = 'external-provisioner.volume.kubernetes.io/finalizer';
const BEING_DELETED = { 'snapshot.storage.kubernetes.io/volumesnapshot-being-deleted': 'yes' };

const snapshot = object(API, 'VolumeSnapshot', 'shop/weekly', {
  metadata: { uid: 'u-1' },
  spec: { source: { persistentVolumeClaimName: 'data' } },
  status: { boundVolumeSnapshotContentName: 'c-1' },
});
const content = (metadata, status = { snapshotHandle: 'snap-1' }) =>
  object(API, 'VolumeSnapshotContent', 'c-1', {
    metadata,
    spec: {
      ...{ driver: 'disk.dev', deletionPolicy: 'Delete', source: { volumeHandle: 'vol-1' } },
      volumeSnapshotRef: { kind: 'VolumeSnapshot', namespace: 'shop', name: 'weekly', uid: 'u-1' },
    },
    status,
  });
const volume = (policy, phase, metadata) =>
  object('v1', 'PersistentVolume', 'pvc-1', {
    metadata,
    spec: {
      persistentVolumeReclaimPolicy: policy,
      csi: { driver: 'disk.dev', volumeHandle: 'vol-1' },
      claimRef: { namespace: 'shop', name: 'data', uid: 'claim-1' },
    },
    status: { phase, lastPhaseTransitionTime: ago(60) },
  });
const patchedBy = (manager, age, ...more) => {
  const fields = Object.fromEntries(['f:persistentVolumeReclaimPolicy', ...more].map((key) => [key, {}]));
  return { managedFields: [{ manager, time: ago(age), fieldsV1: { 'f:spec': fields } }] };
};
const marked = (uid) => ({ annotations: { 'stuckctl.io/retained-late': uid } });
const shop = terminating(
  object('v1', 'Namespace', 'shop', { spec: { finalizers: ['kubernetes'] } }),
  [],
  deletedRecently,
);
const reportOf = (manifests, scope, options) => diagnosisOf(snapshotOf(manifests, options), scope).report;

test.for([
  ['Bound under Delete', volume('Delete', 'Bound'), 'exists'],
  ['Released under Delete', volume('Delete', 'Released'), 'may-be-gone'],
  ['Released under Retain', volume('Retain', 'Released'), 'exists'],
  ['patched after its release', volume('Retain', 'Released', patchedBy('kubectl-patch', 30)), 'may-be-gone'],
  ['patched before its release', volume('Retain', 'Released', patchedBy('kubectl-patch', 90)), 'exists'],
  ['rewritten by its creator', volume('Retain', 'Released', patchedBy('helm', 30, 'f:capacity')), 'exists'],
  ['marked as retained late', volume('Retain', 'Released', marked('claim-1')), 'may-be-gone'],
  ['marked for an earlier PVC', volume('Retain', 'Released', marked('claim-0')), 'exists'],
  ['a content deleted under its snapshot', content(deletedRecently), 'exists'],
  [
    'a content deleted with its snapshot',
    content({ ...deletedRecently, annotations: BEING_DELETED }),
    'may-be-gone',
  ],
  [
    'the same with its status cleared',
    content({ ...deletedRecently, annotations: BEING_DELETED }, {}),
    'gone',
  ],
])('the data of a volume: %s', ([, raw, state]) => {
  const type = raw.kind === 'PersistentVolume' ? Types.volume : Types.volumeSnapshotContent;
  expect(dataFromObject(distil(type, raw)).state).toBe(state);
});

function reportWithLog(line, path = 'csi/sidecars', verbs = ['*'], others = []) {
  const released = terminating(volume('Delete', 'Released'), [PROVISIONER], {
    managedFields: [addedBy('manager', PROVISIONER)],
  });
  const csi = operator(path, [rule('', ['persistentvolumes'], verbs)]);
  const logs = { [path]: `I0101 11:59:00.000000       1 controller.go:1] ${line}` };
  return reportOf([released, ...csi, ...others], undefined, { logs });
}

test.for([
  ['a provisioner that has lost the right to delete', 'csi/sidecars', ['patch'], 'gone'],
  ['a pod that cannot write PVs', 'shop/guest', ['get'], 'may-be-gone'],
  ["another driver's provisioner", 'csi/tape-sidecars', ['*'], 'may-be-gone'],
])('"volume deleted" in the log of %s', ([, path, verbs, state]) => {
  const tape = object('storage.k8s.io/v1', 'CSIDriver', 'tape.dev');
  expect(reportWithLog('delete "pvc-1": volume deleted', path, verbs, [tape]).disksAtRisk[0].state).toBe(
    state,
  );
});

test.for([
  ['"Failed to delete persistentvolume" PV="pvc-1" err="etcd is busy"', 'gone'],
  ['delete "pvc-1": volume deleted', 'gone'],
  ['"Failed to delete persistentvolume" PV="pvc-2" err="etcd is busy"', 'may-be-gone'],
  [
    '"Volume deletion failed" PV="pvc-1" err="persistentvolume pvc-1 is still attached to node n"',
    'may-be-gone',
  ],
  [
    '"Volume deletion failed" PV="pvc-1" err="rpc error: failed to delete persistentvolume pvc-1"',
    'may-be-gone',
  ],
])("a provisioner's log of %s", ([line, state]) => {
  const { disksAtRisk, rescues } = reportWithLog(line);
  expect([disksAtRisk[0].state, !!disksAtRisk[0].command, !!rescues]).toEqual([
    state,
    state !== 'gone',
    state !== 'gone',
  ]);
});

test('a snapshot of another namespace that the best fix would endanger is retained first', () => {
  const finalizer = 'acme.io/cleanup';
  const stuck = terminating(object('acme.io/v1', 'Queue', 'depot/q'), [finalizer]);
  const stopped = operator(
    'ops/queues',
    [
      rule('acme.io', ['queues', 'queues/status'], ['*']),
      rule('snapshot.storage.k8s.io', ['volumesnapshotcontents'], ['*']),
    ],
    { replicas: 0 },
  );
  const ending = content({ ...deletedRecently, finalizers: [finalizer], annotations: BEING_DELETED });
  const [first, second] = reportOf([stuck, ...stopped, ending], scopeOf(['queue/q'], { namespace: 'depot' }))
    .causes[0].remedies;
  expect([printed(first).command, second.loses]).toEqual([
    expect.stringContaining('Retain'),
    expect.stringContaining('snap-1'),
  ]);
});

test('the backups of a VolumeSnapshot and its content reference each other, and take no new snapshot', () => {
  const saved = (type, raw) => restorable({ type, kind: raw.kind, version: 'v1' }, raw);
  const copy = saved(Types.volumeSnapshotContent, content({ annotations: BEING_DELETED }));
  expect(saved(Types.volumeSnapshot, snapshot).spec).toEqual({
    source: { volumeSnapshotContentName: copy.metadata.name },
  });
  expect(copy.spec).toEqual({
    ...{ driver: 'disk.dev', deletionPolicy: 'Retain', source: { snapshotHandle: 'snap-1' } },
    volumeSnapshotRef: { kind: 'VolumeSnapshot', namespace: 'shop', name: 'weekly' },
  });
  expect(Object.keys(copy.metadata.annotations)).toEqual(['stuckctl.io/left-out']);
});

describe('a namespace that was deleted just now', () => {
  const report = reportOf([shop, snapshot, content()], scopeOf(['namespace/shop'], {}));

  test.for(formats)('has its snapshot at risk in %s', async (format) => {
    const text = (await render(format, report, plain, [])) || notesBesideRows(report, true).join('\n');
    const told = { json: '"snapshot": true', yaml: 'snapshot: true', prometheus: 'disks_at_risk 1' };
    expect(text).toContain(told[format] ?? 'VolumeSnapshot shop/weekly');
    expect(text).not.toMatch(/PVC|reclaim policy/);
  });

  test.for(['text', 'json', 'markdown', 'junit'])('is offered a rescue in %s', async (format) => {
    expect(await render(format, report, plain, [])).toContain('stuckctl rescue namespaces/shop');
    expectValidReport(printed(report));
  });
});

describe('rescue is offered', () => {
  const crds = ['databases', 'queues'].map((name) =>
    object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', `${name}.acme.io`),
  );
  const offered = (manifests) =>
    (reportOf([...crds, ...manifests]).rescues ?? []).map((each) => each.object.kind);
  const owner = (apiVersion, kind) =>
    terminating(object(apiVersion, kind, 'shop/db'), ['foregroundDeletion']);
  const ownedBy = (each) => [each, ...disk('shop', { ownerReferences: [ownerReference(each)] })];
  const queue = (metadata) =>
    terminating(object('acme.io/v1', 'Queue', 'shop/q'), ['acme.io/cleanup'], metadata);

  test.for([
    ['for a PVC', disk('shop', deletedRecently), ['PersistentVolumeClaim']],
    ['for its namespace instead', [shop, ...disk('shop', deletedRecently)], ['Namespace']],
    ['for its owner instead', ownedBy(owner('acme.io/v1', 'Database')), ['Database']],
    [
      'not for an owner of a kind that it cannot recreate',
      ownedBy(owner('apps/v1', 'StatefulSet')),
      ['PersistentVolumeClaim'],
    ],
    ["for a recent deletion that waits for an operator's cleanup", [queue(deletedRecently)], ['Queue']],
    ['not for an old deletion that is known to lose nothing', [queue()], []],
    ['not while nothing is deleted', [...disk('shop'), snapshot, content()], []],
  ])('%s', ([, manifests, kinds]) => expect(offered(manifests)).toEqual(kinds));

  test('not for a dump', () => {
    const live = snapshotOf(disk('shop', deletedRecently));
    const { report } = diagnosisOf({ ...live, source: { ...live.source, type: 'dump' } });
    expect([report.disksAtRisk.length, report.rescues]).toEqual([1, undefined]);
  });
});

test.for([
  ['data-loss', 'Data loss'],
  ['skip-cleanup', 'May be orphaned'],
])('the losses of a %s step are listed under "%s"', ([risk, heading]) => {
  const action = {
    do: 'scale',
    target: { type: Types.deployment, namespace: 'csi', name: 'sidecars', uid: 'd' },
  };
  const entry = {
    step: { risk, loses: 'The disk.', actions: [action] },
    results: new Map([[action, { status: 'done' }]]),
  };
  const leaks = orphanedBy([entry], ({ name }) => ({ kind: 'Deployment', name }));
  expect(sectionLines(leakSections(leaks, false), plain)).toEqual([
    expect.stringMatching(new RegExp(`^ +${heading} .*The disk`)),
  ]);
});
