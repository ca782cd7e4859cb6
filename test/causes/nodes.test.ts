import { describe, expect, test } from 'vitest';
import { planFor } from '../../src/plan/plan.ts';
import { headlinesOf } from '../../src/report/headline.ts';
import { event, lease } from '../attribution/parts.ts';
import { ago, diagnosisOf, object, snapshotOf, terminating } from '../snapshot/build.ts';

const DRIVER = 'disk.csi.acme.io';
const STORAGE = 'storage.k8s.io/v1';

const node = ({ ready = 'True', volumesInUse } = {}) =>
  object('v1', 'Node', 'n1', {
    status: { conditions: [{ type: 'Ready', status: ready, message: 'runtime is down' }], volumesInUse },
  });
const heartbeat = (renewed, skew) =>
  lease('kube-node-lease/n1', 'n1', { by: 'kubelet', seconds: 40, renewed, skew });
const csiNode = (...names) =>
  object(STORAGE, 'CSINode', 'n1', { spec: { drivers: names.map((name) => ({ name })) } });
const volume = object('v1', 'PersistentVolume', 'pv-1', {
  spec: { persistentVolumeReclaimPolicy: 'Retain', csi: { driver: DRIVER, volumeHandle: 'vol-1' } },
});
const claim = object('v1', 'PersistentVolumeClaim', 'shop/data', { spec: { volumeName: 'pv-1' } });

/** Deleted ten minutes ago. `exited` is how long ago the kubelet reported that its container had. */
function pod({ grace = 3600, exited, volumes, init } = {}) {
  const status = {
    containerStatuses: [{ name: 'app', state: exited ? { terminated: {} } : { running: {} } }],
  };
  return terminating(
    object('v1', 'Pod', 'shop/web', {
      spec: { nodeName: 'n1', volumes },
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
    ['failed for a moment, minutes ago', failed(280, 3), []],
    [
      'has a failed preStop hook',
      failed(8, 3, { reason: 'FailedPreStopHook', message: 'PreStopHook failed' }),
      [],
    ],
  ])('%s', ([, said, expected]) => {
    expect(verdicts([node(), pod(), said])).toEqual(expected);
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

  test('is as old as its delete', () => {
    const { report } = diagnosisOf(snapshotOf([node(), pod({ grace: 6 * 86_400 })]));
    expect(headlinesOf(report)(report.causes[0]).waited).toBe('10m');
  });
});

describe('the Lease of a node', () => {
  test.for([
    ['True', heartbeat(5, 900), 'kubelet-error possible'],
    ['True', heartbeat(25, -900), 'node-unreachable likely'],
    ['True', heartbeat(45), 'node-unreachable confirmed'],
    ['False', heartbeat(5, 900), 'kubelet-error likely'],
    ['False', heartbeat(45), 'node-unreachable confirmed'],
  ])("with Ready=%s goes by the API server's clock", ([ready, beat, expected]) => {
    expect(verdicts([node({ ready }), beat, pod({ grace: 30 })])).toEqual([expected]);
  });

  test('leads to no forced delete before Kubernetes has given the node up', () => {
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

  test('is not missing for want of a CSINode, nor while the pod still runs', () => {
    expect(isMissing([...mounting(), csiNode()], { unread: ['csinodes.storage.k8s.io'] })).toBe(false);
    expect(isMissing(mounting())).toBe(false);
    expect(isMissing([...mounting({ exited: undefined }), csiNode()])).toBe(false);
  });
});

describe("removing an attachment's finalizer", () => {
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

  test('says that the volume is mounted, or may be', () => {
    expect(removal('vol-1')).toMatchObject({
      risk: 'data-loss',
      loses: expect.stringContaining('is still mounted on Node n1'),
    });
    expect(removal('vol-1', { unread: ['nodes'] }).loses).toContain('may still be mounted');
    expect(removal('vol-2').loses).not.toContain('mounted');
  });
});
