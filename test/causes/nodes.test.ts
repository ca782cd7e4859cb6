import { describe, expect, test } from 'vitest';
import { builtInCatalog } from '../../src/catalog/catalog.ts';
import { planFor } from '../../src/plan/plan.ts';
import { forecast } from '../../src/preflight/forecast.ts';
import { headlinesOf } from '../../src/report/headline.ts';
import { ObjectIndex } from '../../src/snapshot/object-index.ts';
import { View } from '../../src/snapshot/view.ts';
import { event, lease, operator, widgetSnapshot } from '../attribution/builders.ts';
import { ago, diagnosisOf, object, rule, snapshotOf, terminating } from '../snapshot/build.ts';

const DRIVER = 'disk.csi.acme.io';
const STORAGE = 'storage.k8s.io/v1';

const node = ({ ready = 'True', message = 'container runtime is down', volumesInUse } = {}) =>
  object('v1', 'Node', 'n1', {
    status: {
      conditions: [{ type: 'Ready', status: ready, message, lastTransitionTime: ago(100) }],
      volumesInUse,
    },
  });
const heartbeat = (renewed, skew) =>
  lease('kube-node-lease/n1', 'n1', { by: 'kubelet', seconds: 40, renewed, skew });
const csiNode = (...names) =>
  object(STORAGE, 'CSINode', 'n1', { spec: { drivers: names.map((name) => ({ name })) } });
const volume = object('v1', 'PersistentVolume', 'pv-1', {
  spec: { persistentVolumeReclaimPolicy: 'Retain', csi: { driver: DRIVER, volumeHandle: 'vol-1' } },
});
const claim = object('v1', 'PersistentVolumeClaim', 'shop/data', { spec: { volumeName: 'pv-1' } });

/** A pod deleted ten minutes ago. `exited` is how long ago the kubelet reported that its container had exited. */
function pod({ grace = 3600, exited, volumes, init, specGrace } = {}) {
  const status = {
    containerStatuses: [{ name: 'app', state: exited ? { terminated: {} } : { running: {} } }],
  };
  return terminating(
    object('v1', 'Pod', 'shop/web', {
      spec: { nodeName: 'n1', volumes, terminationGracePeriodSeconds: specGrace },
      status: { phase: 'Running', ...status, initContainerStatuses: init },
    }),
    undefined,
    {
      deletionTimestamp: ago(600 - grace),
      deletionGracePeriodSeconds: grace,
      managedFields: [{ manager: 'kubelet', time: ago(exited ?? 5000) }],
    },
  );
}

const causesOf = (manifests, options) => diagnosisOf(snapshotOf(manifests, options)).report.causes;
const verdicts = (...input) => causesOf(...input).map(({ code, confidence }) => `${code} ${confidence}`);

describe('a pod within its grace period', () => {
  const failed = (seconds, count, fields) =>
    event('Pod', 'shop/web', 'FailedKillPod', seconds, {
      type: 'Warning',
      message: 'error killing pod',
      count,
      ...fields,
    });

  test.for([
    ['keeps failing', failed(8, 3), ['kubelet-error confirmed']],
    [
      'keeps failing on a node whose clock is behind',
      failed(8, 3, { lastTimestamp: ago(4000) }),
      ['kubelet-error confirmed'],
    ],
    ['has failed so often that its events are throttled', failed(280, 25), ['kubelet-error confirmed']],
    ['has failed once', failed(8, 1), []],
    [
      'has failed once since the delete',
      failed(8, 12, { metadata: { name: 'old', namespace: 'shop', creationTimestamp: ago(900) } }),
      [],
    ],
    [
      'could not mount a volume',
      failed(8, 40, {
        reason: 'FailedMount',
        message: 'Unable to attach or mount volumes: unmounted volumes=[cfg]',
      }),
      [],
    ],
    ['failed for a moment, minutes ago', failed(280, 3), []],
    [
      'has a failed preStop hook',
      failed(8, 3, { reason: 'FailedPreStopHook', message: 'PreStopHook failed' }),
      [],
    ],
  ])('%s', ([, failure, expected]) => {
    expect(verdicts([node(), pod(), failure])).toEqual(expected);
  });

  test('shares a cause with the pods that fail in the same way, and with no others', () => {
    const failing = (name, message) => [
      { ...pod(), metadata: { ...pod().metadata, name, uid: name } },
      event('Pod', `shop/${name}`, 'FailedKillPod', 8, { type: 'Warning', message, count: 3 }),
    ];
    const pods = [
      failing('x1', 'failed to kill "app": no shim'),
      failing('x2', 'failed to kill "db": no shim'),
      failing('x3', 'failed to destroy network'),
    ];
    expect(causesOf([node(), ...pods.flat()]).map(({ holds }) => holds.length)).toEqual([2, 1]);
  });

  test('is not waiting for its grace period once its containers have exited', () => {
    const grace = 6 * 86_400;
    expect(verdicts([node(), pod({ grace, exited: 5 })])).toEqual([]);
    expect(verdicts([node(), pod({ grace, exited: 300 })])).toEqual(['kubelet-error possible']);
    const init = [{ name: 'proxy', state: { running: {} } }];
    expect(verdicts([node(), pod({ grace, exited: 300, init })])).toEqual(['grace-period confirmed']);
  });

  test('has its age counted from the delete request', () => {
    const { report } = diagnosisOf(snapshotOf([node(), pod({ grace: 6 * 86_400 })]));
    expect(headlinesOf(report)(report.causes[0]).waited).toBe('10m');
  });
});

describe('--stuck-after', () => {
  const judged = (manifests, stuckAfter) => {
    const diagnosis = diagnosisOf(snapshotOf(manifests), undefined, { stuckAfter });
    const { steps } = planFor(diagnosis, { maxRisk: 'data-loss', force: [] });
    return [diagnosis.report.causes.map(({ code }) => code).join(), steps.length];
  };
  const shuttingDown = node({ ready: 'False', message: 'node is shutting down' });
  const volumes = [{ csi: { driver: DRIVER } }];
  const once = event('Pod', 'shop/web', 'FailedKillPod', 590, {
    type: 'Warning',
    message: 'error killing pod',
  });

  test.for([
    ['one old failure', [node(), once], ''],
    ['a node that is shutting down', [shuttingDown], ''],
    ['a plugin that is not registered', [node(), csiNode()], ''],
    ['an unreachable node', [node({ ready: 'Unknown' })], 'node-unreachable'],
  ])('has to pass after the grace period before a forced delete, with %s', ([, others, early]) => {
    expect(judged([...others, pod({ grace: 599, volumes })], 60_000)).toEqual([early, 0]);
    expect(judged([...others, pod({ grace: 599, volumes })], 0)[1]).toBe(1);
    expect(judged([...others, pod({ grace: 539, volumes })], 60_000)[1]).toBe(1);
  });

  test.for([
    ['a node that is shutting down', [shuttingDown, pod()], '', ''],
    ['a runtime that is down', [node({ ready: 'False' }), pod()], 'kubelet-error', 'kubelet-error'],
    ['a kubelet that restarts', [node(), heartbeat(22), pod()], '', 'node-unreachable'],
    ['a plugin that restarts', [node(), csiNode(), pod({ exited: 1, volumes })], '', 'kubelet-error'],
  ])('is the margin within the grace period, with %s', ([, manifests, byDefault, atOnce]) => {
    expect([60_000, 0].map((margin) => judged(manifests, margin)[0])).toEqual([byDefault, atOnce]);
  });
});

test('containers that outlast a shortened grace period are not a runtime failure', () => {
  const [cause, ...others] = causesOf([node(), pod({ grace: 1, specGrace: 6 * 86_400 })]);
  expect([cause.code, others]).toEqual(['grace-period', []]);
  expect(cause.remedies.at(-1)).toMatchObject({
    automatic: false,
    summary: expect.stringContaining('crictl stop'),
  });
  expect(cause.remedies.at(-1).command).toBeUndefined();
  expect(verdicts([node(), pod({ grace: 1, specGrace: 30 })])).toEqual(['kubelet-error possible']);
});

test('a container that had stopped before the delete may have restarted', () => {
  const loss = (exited) =>
    causesOf([node({ ready: 'Unknown' }), pod({ grace: 30, exited })])[0].remedies.at(-1).loses;
  expect(loss(1500)).toContain('keep writing');
  expect(loss(590)).toContain('have exited');
});

test('a user who cannot read Nodes gets the same cause, with lower confidence', () => {
  const failing = event('Pod', 'shop/web', 'FailedKillPod', 8, {
    type: 'Warning',
    message: 'error killing pod',
    count: 3,
  });
  const blind = (...manifests) => verdicts([node(), ...manifests], { unread: ['nodes'] });
  expect(blind(pod({ grace: 6 * 86_400, exited: 300 }))).toEqual(['kubelet-error possible']);
  expect(blind(pod(), failing)).toEqual(['kubelet-error likely']);
  expect(blind(pod())).toEqual([]);
});

test('of thousands of stopping pods only a few are read, and a failing one is among them', () => {
  const pods = Array.from({ length: 3000 }, (_, index) => ({
    ...pod(),
    metadata: {
      ...pod().metadata,
      namespace: `team-${index % 300}`,
      name: `web-${index}`,
      uid: `uid-${index}`,
    },
  }));
  const failing = event('Pod', 'team-99/web-2799', 'FailedKillPod', 8, { type: 'Warning', count: 3 });
  failing.involvedObject.uid = 'uid-2799';
  const snapshot = snapshotOf([node(), ...pods, failing]);
  expect(diagnosisOf(snapshot).report.causes.map(({ code }) => code)).toEqual(['kubelet-error']);

  for (const each of snapshot.objects) if (each.type === 'pods') each.body = undefined;
  for (const read of snapshot.reads) read.bodies = false;
  const { view, report } = diagnosisOf(snapshot);
  expect([...view.wanted.values()].filter(({ type }) => type === 'pods').map(({ ask }) => ask)).toEqual(
    Array(50).fill('object'),
  );
  expect(report.notes.join()).toContain('the other 2950');
});

describe('the source of a clone or restore', () => {
  const rules = [
    rule('', ['persistentvolumeclaims'], ['list', 'watch', 'update']),
    rule('snapshot.storage.k8s.io', ['volumesnapshots'], ['list', 'watch', 'update']),
  ];
  const provisioner = operator('csi/disk', rules, { program: 'csi-provisioner' });
  const causeWith = (...manifests) =>
    diagnosisOf(widgetSnapshot([volume, provisioner, ...manifests])).report.causes[0];

  test.for([
    ['began before the delete', 900, [700], 'Wait until the PersistentVolumeClaim stops using'],
    ['was retried after the delete', 900, [60], 'cannot be retried'],
    ['never began', 900, [], 'cannot start until'],
    ['is older than its events', 7200, [], 'no event shows it'],
  ])('a clone that %s', ([, created, attempts, advice]) => {
    const clone = object('v1', 'PersistentVolumeClaim', 'shop/copy', {
      metadata: { creationTimestamp: ago(created) },
      spec: { dataSource: { kind: 'PersistentVolumeClaim', name: 'data' } },
    });
    const events = attempts.map((seconds) =>
      event('PersistentVolumeClaim', 'shop/copy', 'Provisioning', seconds),
    );
    const source = terminating(claim, ['provisioner.storage.kubernetes.io/cloning-protection']);
    expect(causeWith(source, clone, events).remedies[0].summary).toContain(advice);
  });

  test("a VolumeSnapshot whose restore no longer exists waits for the provisioner's sweep", () => {
    const snapshot = (name, metadata) =>
      object('snapshot.storage.k8s.io/v1', 'VolumeSnapshot', `shop/${name}`, { metadata });
    const cause = causeWith(
      terminating(snapshot('monday'), [
        'provisioner.storage.kubernetes.io/volumesnapshot-as-source-protection',
      ]),
      snapshot('tuesday', {
        creationTimestamp: ago(100),
        finalizers: ['snapshot.storage.kubernetes.io/volumesnapshot-bound-protection'],
      }),
    );
    expect(cause.code).toBe('controller-waiting');
    expect(cause.remedies.map(({ summary }) => summary)).toEqual([expect.stringContaining('Wait up to 5m')]);
  });
});

describe('the Lease of a node', () => {
  test.for([
    ['True', heartbeat(5, 900), 'kubelet-error possible'],
    ['True', heartbeat(25, -900), 'node-unreachable likely'],
    ['True', heartbeat(45), 'node-unreachable confirmed'],
    ['False', heartbeat(5, 900), 'kubelet-error likely'],
    ['False', heartbeat(45), 'node-unreachable confirmed'],
  ])("with Ready=%s is judged by the API server's clock", ([ready, beat, expected]) => {
    expect(verdicts([node({ ready }), beat, pod({ grace: 30 })])).toEqual([expected]);
  });

  test('permits no forced delete until Kubernetes marks the Node unreachable', () => {
    const steps = (ready) =>
      planFor(diagnosisOf(snapshotOf([node({ ready }), heartbeat(45), pod({ grace: 30 })])), {
        maxRisk: 'data-loss',
        force: [],
      }).steps;
    expect(steps('True')).toEqual([]);
    expect(steps('Unknown')).toHaveLength(1);
  });
});

describe('a CSI node plugin', () => {
  const mounting = (options) => [
    node(),
    claim,
    volume,
    pod({ exited: 300, volumes: [{ persistentVolumeClaim: { claimName: 'data' } }], ...options }),
  ];
  const isMissing = (...input) =>
    causesOf(...input).some(({ summary }) => summary.includes(`${DRIVER} is missing`));

  test('is missing if the CSINode lists other drivers only', () => {
    expect(isMissing([...mounting(), csiNode('other.acme.io')])).toBe(true);
    expect(isMissing([...mounting({ volumes: [{ csi: { driver: DRIVER } }] }), csiNode()])).toBe(true);
    expect(isMissing([...mounting(), csiNode(DRIVER)])).toBe(false);
  });

  test('is not missing if the CSINode is absent or unread, or while the pod still runs', () => {
    expect(isMissing([...mounting(), csiNode()], { unread: ['csinodes.storage.k8s.io'] })).toBe(false);
    expect(isMissing(mounting())).toBe(false);
    expect(isMissing([...mounting({ exited: undefined }), csiNode()])).toBe(false);
  });
});

describe('a VolumeAttachment whose volume is mounted', () => {
  const attachment = terminating(
    object(STORAGE, 'VolumeAttachment', 'va-1', {
      spec: { attacher: DRIVER, nodeName: 'n1', source: { persistentVolumeName: 'pv-1' } },
    }),
    ['external-attacher/disk-csi-acme-io'],
  );
  const removal = (handle, options) =>
    causesOf(
      [node({ volumesInUse: [`kubernetes.io/csi/${DRIVER}^${handle}`] }), volume, attachment],
      options,
    )[0].remedies.at(-1);

  const mounting = (handle) => node({ volumesInUse: [`kubernetes.io/csi/${DRIVER}^${handle}`] });

  test('adds a warning to the fix that scales up its attacher', () => {
    const rules = [rule('storage.k8s.io', ['volumeattachments'], ['list', 'watch', 'patch'])];
    const attacher = operator('csi/disk', rules, { program: 'csi-attacher', replicas: 0 });
    const scaleUp = (handle) =>
      diagnosisOf(widgetSnapshot([mounting(handle), volume, attachment, attacher])).report.causes[0]
        .remedies[0];
    expect(scaleUp('vol-1')).toMatchObject({
      summary: expect.stringContaining('Scale'),
      loses: expect.stringContaining('is still mounted'),
      risk: 'data-loss',
    });
    expect([scaleUp('vol-2').loses, scaleUp('vol-2').risk]).toEqual([undefined, 'repair']);
  });

  test('is a hazard to delete', () => {
    const hazards = (handle) => {
      const snapshot = snapshotOf([
        mounting(handle),
        volume,
        object(STORAGE, 'VolumeAttachment', 'va-1', { spec: attachment.spec }),
      ]);
      const view = new View(snapshot, new ObjectIndex(snapshot.objects), builtInCatalog);
      return forecast(
        view,
        snapshot.objects.filter(({ name }) => name === 'va-1'),
        [],
        'background',
      ).hazards;
    };
    expect(hazards('vol-1')).toMatchObject([{ code: 'detaches-mounted', confidence: 'confirmed' }]);
    expect(hazards('vol-2')).toEqual([]);
  });

  test('adds a warning to the fix that removes its finalizer, also if the Node was not read', () => {
    expect(removal('vol-1')).toMatchObject({
      risk: 'data-loss',
      loses: expect.stringContaining('is still mounted on Node n1'),
    });
    expect(removal('vol-1', { unread: ['nodes'] }).loses).toContain('may still be mounted');
    expect(removal('vol-2').loses).not.toContain('mounted');
  });
});
