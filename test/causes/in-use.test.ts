import { describe, expect, test } from 'vitest';
import { under } from '../plan/docks-and-cranes.ts';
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

const kind = (name) => (path, fields) => object('rail.io/v1', name, path, fields);
const [track, train, ticket] = ['MainTrack', 'Train', 'Ticket'].map(kind);
const stuck = (path = 'east-1', fields = {}) => terminating(track(path, fields), ['rail.io/in-use']);
const signaller = operator('ops/signaller', [
  rule('rail.io', ['*'], ['*']),
  rule('', ['secrets', 'pods'], ['*']),
]);

function causesOf(manifests, log = '') {
  const logs = { 'ops/signaller': log && `${ago(5)} ${log}` };
  return diagnosisOf(snapshotOf([...manifests, ...signaller], { logs })).report.causes;
}

const advice = ({ remedies }) => remedies.map(({ summary }) => summary).join('\n');

describe('a field whose value is the name of the stuck object', () => {
  test.for([
    [{ status: { granted: { mainTrack: 'east-1' } } }],
    [{ spec: { legs: [{ tracks: [{ name: 'east-1' }] }] } }],
    [{ spec: { route: { tracks: ['west', 'east-1'] } } }],
    [{ status: { tracks: { morning: 'east-1' } } }],
    [{ spec: { via: 'east-1' } }],
  ])('%j makes a possible user, with no advice to delete or force', ([fields]) => {
    const [cause] = causesOf([stuck(), train('yard/express', fields)]);
    expect(cause).toMatchObject({ code: 'in-use', confidence: 'possible', subject: { name: 'express' } });
    expect(advice(cause)).not.toMatch(/delete|force/i);
  });

  test.for([
    ['the name is a plain word', 'east', { via: 'east' }, []],
    ['another object in the namespace has that name', 'east-1', { via: 'east-1' }, [ticket('yard/east-1')]],
    ['the key names another kind', 'east-1', { ticketRef: 'east-1' }, [ticket('yard/t')]],
    ['the stuck object is in another namespace', 'depot/east-1', { track: 'east-1' }, []],
    ['the field is in an embedded manifest', 'east-1', { template: { track: 'east-1' } }, []],
  ])('is not a reference if %s', ([, path, spec, others]) => {
    expect(causesOf([stuck(path), train('yard/express', { spec }), ...others])).toMatchObject([
      { code: 'unknown' },
    ]);
  });

  test('counts under any key if the controller mentions that kind of user', () => {
    const all = [stuck('yard/east'), train('yard/express', { spec: { via: 'east' } })];
    const [cause] = causesOf(all, 'ERROR cannot delete yard/east: still in use by 1 Train');
    expect(cause).toMatchObject({ code: 'in-use', confidence: 'likely', subject: { name: 'express' } });
    expect(advice(cause)).not.toMatch(/delete/i);
  });

  test.for([
    [{ region: 'east-1' }, 'possible', false],
    [{ track: 'east-1' }, 'likely', true],
  ])('%j is a %s user if the controller only reports "in use"', ([spec, confidence, deletes]) => {
    const all = [stuck('yard/east-1'), train('yard/express', { spec })];
    const [cause] = causesOf(all, 'ERROR cannot delete yard/east-1: it is still in use');
    expect(cause).toMatchObject({ code: 'in-use', confidence, subject: { name: 'express' } });
    expect(advice(cause).includes('Delete the blocking objects')).toBe(deletes);
  });

  test.for([
    ['', 'possible'],
    ['INFO Ticket update event for yard/east-1', 'possible'],
    ['ERROR yard/east-1 is still in use', 'likely'],
  ])('in several kinds: all are named, and no delete is suggested, after "%s"', ([log, confidence]) => {
    const tickets = Array.from({ length: 9 }, (_, index) =>
      ticket(`yard/t${index}`, { spec: { track: 'east-1' } }),
    );
    const express = train('yard/express', { status: { granted: { track: 'east-1' } } });
    const [cause] = causesOf([stuck('yard/east-1'), ...tickets, express], log);
    expect(cause).toMatchObject({ code: 'in-use', confidence, subject: { name: 'express' } });
    expect(cause.summary).toMatch(/Train yard\/express.*Ticket yard\/t0/);
    expect(advice(cause)).not.toMatch(/delete|force/i);
  });

  test('links each of 200 tenants with the same names to its own user alone', () => {
    const tenants = Array.from({ length: 200 }, (_, index) => [
      stuck(`t${index}/east-1`),
      train(`t${index}/express`, { status: { granted: { track: 'east-1' } } }),
    ]);
    const { edges } = diagnosisOf(snapshotOf([...tenants.flat(), ...signaller])).report;
    expect(edges).toHaveLength(200);
    expect(edges.filter(({ from, to }) => from.split('/')[1] !== to.split('/')[1])).toEqual([]);
  });
});

describe('a plain value', () => {
  const valuesOf = (spec, ...others) =>
    snapshotOf([train('yard/express', { spec }), ticket('yard/swordfish'), ...others]).objects.find(
      ({ name }) => name === 'express',
    ).body.values;

  test.for([
    [{ motto: 'onwards' }, undefined],
    [{ password: 'swordfish' }, undefined],
    [{ credentials: { cab: 'swordfish' } }, undefined],
    [{ cabSecret: 'swordfish' }, [{ path: 'spec.cabSecret' }]],
    [{ motto: 'swordfish' }, [{ path: 'spec.motto', name: 'swordfish' }]],
  ])('in %j is kept as %j', ([spec, kept]) => {
    expect(valuesOf(spec)).toEqual(kept);
  });

  test('under a key that ends in Secret is kept if a Secret has that name', () => {
    expect(valuesOf({ cabSecret: 'cab' }, object('v1', 'Secret', 'yard/cab'))).toMatchObject([
      { name: 'cab' },
    ]);
  });

  test.for([
    ['ERROR yard/east: could not read secret yard/points', [], 'prerequisite-missing'],
    [
      'ERROR yard/east: could not read secret yard/points',
      [object('v1', 'Secret', 'yard/points')],
      'controller-error',
    ],
    ['', [], 'unknown'],
  ])('that matches no existing Secret is recovered from the log line "%s"', ([log, others, code]) => {
    const all = [stuck('yard/east', { spec: { leverSecret: 'points' } }), ...others];
    expect(causesOf(all, log)).toMatchObject([{ code }]);
  });
});

describe('a member of a group', () => {
  const member = (name) => object('v1', 'Pod', `yard/${name}`);
  const owned = (...names) =>
    train('yard/express', {
      metadata: {
        finalizers: ['rail.io/in-use'],
        ownerReferences: names.map((name) => ({
          apiVersion: 'v1',
          kind: 'Pod',
          name,
          uid: `Pod:yard/${name}`,
        })),
      },
    });

  test.for([
    [['engine', 'tender'], 'in-use'],
    [['engine'], 'unknown'],
  ])('whose dependent is owned by %j is %s', ([owners, code]) => {
    const all = [terminating(member('engine'), ['rail.io/managed']), member('tender'), owned(...owners)];
    expect(causesOf(all)).toMatchObject([{ code }]);
  });
});

describe('a blocker that Kubernetes waits for', () => {
  const group = terminating(object('scheduling.k8s.io/v1alpha2', 'PodGroup', 'yard/crew'), [
    'scheduling.k8s.io/podgroup-protection',
  ]);
  const stoker = (phase, ready) =>
    object('v1', 'Pod', 'yard/stoker', {
      spec: { schedulingGroup: { podGroupName: 'crew' } },
      status: { phase, conditions: [{ type: 'Ready', status: ready }] },
    });
  const warning = object('v1', 'Event', 'yard/stoker.1', {
    involvedObject: { kind: 'Pod', namespace: 'yard', name: 'stoker' },
    type: 'Warning',
    reason: 'Failed',
    message: 'Failed to pull image "shovel:2"',
    lastTimestamp: ago(30),
  });

  test('is waited for once it is Ready, despite earlier errors', () => {
    const [cause] = causesOf([group, stoker('Running', 'True'), warning]);
    expect(cause).toMatchObject({ code: 'in-use', confidence: 'confirmed', subject: { name: 'stoker' } });
    expect(advice(cause)).toContain('Wait until the Pod stops using');
  });

  test('has its error quoted while it fails', () => {
    const [cause] = causesOf([group, stoker('Pending', 'False'), warning]);
    expect(JSON.stringify(cause.evidence)).toContain('shovel:2');
    expect(advice(cause)).toMatch(/^Fix the error of Pod yard\/stoker/);
    expect(advice(cause)).not.toContain('Wait until the Pod stops using');
  });

  test('does not block a PodGroup once it has finished', () => {
    expect(causesOf([group, stoker('Succeeded', 'False')]).map(({ code }) => code)).not.toContain('in-use');
  });

  test("is found through a Bound PV's claimRef if PVCs were not read", () => {
    const volume = object('v1', 'PersistentVolume', 'coal', {
      spec: { claimRef: { namespace: 'yard', name: 'bunker' } },
      status: { phase: 'Bound' },
    });
    const all = [
      terminating(volume, ['kubernetes.io/pv-protection']),
      object('v1', 'PersistentVolumeClaim', 'yard/bunker'),
    ];
    const { causes } = diagnosisOf(snapshotOf(all, { unread: ['persistentvolumeclaims'] })).report;
    expect(causes).toMatchObject([{ code: 'in-use', subject: { name: 'bunker' } }]);
  });
});

test.for([
  ['its own VolumeAttachment', 'n1', ['volumeattachments'], 'in-use'],
  ["another Node's VolumeAttachment", 'n2', ['volumeattachments'], 'unknown'],
  ['a VolumeAttachment that its controller cannot read', 'n1', [], 'unknown'],
])('a Node with %s', ([, nodeName, readable, code]) => {
  const all = [
    terminating(object('v1', 'Node', 'n1'), ['rail.io/shunter'], {
      managedFields: [addedBy('shunter', 'rail.io/shunter')],
    }),
    object('storage.k8s.io/v1', 'VolumeAttachment', 'coal-on-node', { spec: { nodeName } }),
    ...operator('ops/shunter', [
      rule('', ['nodes'], ['watch', 'patch']),
      rule('storage.k8s.io', readable, ['list']),
    ]),
  ];
  expect(diagnosisOf(snapshotOf(all)).report.causes).toMatchObject([{ code }]);
});

test.for([
  ['cleanup failed: it is in use: Train express', true],
  ['cleanup failed: Train express still uses it', true],
  ['cannot clear the cargo of Train express: the crane is in use', false],
])('an object that is named only in the message "%s" is a user: %s', ([text, isUser]) => {
  const causes = causesOf([stuck('yard/east-1'), train('yard/express')], `ERROR yard/east-1 ${text}`);
  expect(causes.some(({ code, subject }) => code === 'in-use' && subject.name === 'express')).toBe(isUser);
});

const deployment = object('apps/v1', 'Deployment', 'shop/web');

test.each([
  ['Deployment web', under(deployment)],
  ['ReplicaSet web-7c', {}],
])('the fix that deletes a pod that uses a PVC warns that %s will recreate it', (name, metadata) => {
  const replicaSet = object('apps/v1', 'ReplicaSet', 'shop/web-7c', { metadata });
  const pod = object('v1', 'Pod', 'shop/web-7c-a', {
    metadata: under(replicaSet),
    spec: { nodeName: 'node', volumes: [{ persistentVolumeClaim: { claimName: 'data' } }] },
    status: { phase: 'Running' },
  });
  const claim = terminating(object('v1', 'PersistentVolumeClaim', 'shop/data'), [
    'kubernetes.io/pvc-protection',
  ]);
  const [{ remedies }] = diagnosisOf(snapshotOf([deployment, replicaSet, pod, claim])).report.causes;
  expect(remedies.at(-1).summary).toContain(`${name} will recreate the Pod`);
});
