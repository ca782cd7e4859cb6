import { describe, expect, test } from 'vitest';
import { scopeOf } from '../../src/diagnosis/scope.ts';
import { addToLedger } from '../../src/plan/ledger.ts';
import { recordOf } from '../../src/plan/outcome.ts';
import { planFor } from '../../src/plan/plan.ts';
import { startRun } from '../../src/plan/state.ts';
import { formats, ROW_FORMATS, render } from '../../src/report/formats.ts';
import { stepsText } from '../../src/report/plan.ts';
import { styleOf } from '../../src/report/style.ts';
import { rigFor } from '../apply/rig.ts';
import { ownerReference } from '../cluster/api/ref.ts';
import { printed } from '../report/printed.ts';
import { expectValidReport } from '../report/schema.ts';
import { ago, diagnosisOf, object, operator, rule, snapshotOf, terminating } from '../snapshot/build.ts';

const HOLD = 'example.com/hold';
const style = styleOf(false);
const policy = {
  maxRisk: 'data-loss',
  force: [HOLD],
  retainVolumes: false,
  grants: true,
  actOnGuesses: true,
};
const under = (owner) => ({ metadata: { ownerReferences: [ownerReference(owner)] } });
const held = (path) => terminating(object('example.com/v1', 'Thing', path), [HOLD]);
const thing = held('shop/db');
const stepsFor = (snapshot, more, scope) =>
  planFor(diagnosisOf(snapshot, scope), { ...policy, ...more }).steps;

function disk(path, fields) {
  const [namespace, name] = path.split('/');
  const spec = { persistentVolumeReclaimPolicy: 'Delete', claimRef: { namespace, name } };
  return [
    object('v1', 'PersistentVolumeClaim', path, { ...fields, spec: { volumeName: `v-${name}` } }),
    object('v1', 'PersistentVolume', `v-${name}`, { spec }),
  ];
}

test.for([
  [
    'an ApplicationSet',
    'argoproj.io/v1',
    'ApplicationSet',
    'Application',
    'resources-finalizer.argocd.argoproj.io',
  ],
  ['a NodeClaim', 'karpenter.sh/v1', 'NodeClaim', 'Node', 'karpenter.sh/termination'],
])(
  'forcing %s is data-loss, and names the dependent that is deleted',
  ([, version, kind, childKind, finalizer]) => {
    const owner = terminating(object(version, kind, 'parent'), [finalizer]);
    const child = object(version, childKind, 'child', {
      metadata: { ...under(owner).metadata, finalizers: [finalizer] },
    });
    const snapshot = snapshotOf([owner, child]);
    const named = { risk: 'data-loss', loses: expect.stringContaining(`${childKind} child will be deleted`) };
    expect(stepsFor(snapshot, { force: [finalizer] })).toMatchObject([named]);
    expect(diagnosisOf(snapshot).report.causes[0].remedies.at(-1)).toMatchObject(named);
  },
);

test('only the removal that also deletes a PVC is data-loss, even if the PV is retained', () => {
  const snapshot = snapshotOf([thing, held('shop/cache'), ...disk('shop/data', under(thing))]);
  const steps = stepsFor(snapshot, { maxRisk: 'skip-cleanup', retainVolumes: true });
  expect(
    steps.map(({ actions, risk }) => `${actions.map(({ target }) => target.name)} ${risk}`).sort(),
  ).toEqual(['cache skip-cleanup', 'db data-loss', 'v-data repair']);
});

test.for([
  ['secrets', undefined, 'skip-cleanup'],
  ['secrets', 'Secret', 'data-loss'],
  ['persistentvolumeclaims', undefined, 'data-loss'],
  ['persistentvolumes', undefined, 'skip-cleanup'],
])('with %s unlisted and a PVC whose owner is %s, a finalizer removal is %s', ([type, ownerKind, risk]) => {
  const owner = ownerKind && under(object('v1', ownerKind, 'shop/link'));
  expect(stepsFor(snapshotOf([thing, ...disk('shop/data', owner)], { unread: [type] }))).toMatchObject([
    { risk },
  ]);
});

test('--retain-volumes refuses a PV that cannot be read, and names the missing permission', () => {
  const snapshot = snapshotOf([thing, ...disk('shop/data', under(thing))], { unread: ['persistentvolumes'] });
  const plan = planFor(diagnosisOf(snapshot), { ...policy, retainVolumes: true });
  expect(plan.refusals).toEqual([
    { reason: expect.stringContaining('can list and patch persistentvolumes') },
  ]);
  expect(plan.steps).toMatchObject([{ risk: 'data-loss' }]);
});

test('a scale-up counts recent deletions that its controller blocks with another finalizer', () => {
  const other = terminating(object('example.com/v1', 'Gadget', 'bank/vault'), ['example.com/other'], {
    deletionTimestamp: ago(1),
  });
  const manager = operator('ops/manager', [rule('example.com', ['things', 'gadgets'], ['watch', 'update'])], {
    replicas: 0,
  });
  const snapshot = snapshotOf([thing, other, ...manager, ...disk('bank/data', under(other))]);
  expect(stepsFor(snapshot, { force: [] }, scopeOf([], { namespace: 'shop' }))).toMatchObject([
    { actions: [{ do: 'scale' }], risk: 'data-loss', disks: [{ volume: 'v-data' }] },
  ]);
});

test('a confirmed step is cancelled if it would now delete a PVC that it did not name', async () => {
  const before = [thing, ...disk('shop/data', under(thing))];
  const writesAfter = async (manifests) => {
    const rig = rigFor({
      scan: ({ asked }) => diagnosisOf(snapshotOf(asked ? manifests : before)),
      stored: () => thing,
      confirm: (rig) => (rig.asked ? 'no' : Object.assign(rig, { asked: true }) && 'yes'),
    });
    await rig.run(0, policy);
    return rig.writes.length;
  };
  expect(await writesAfter(before)).toBe(1);
  expect(await writesAfter([thing, ...disk('shop/other', under(thing))])).toBe(0);
});

test('the text counts ordinary objects, and names every PVC and disk', () => {
  const many = (make) => Array.from({ length: 12 }, (_, index) => make(`shop/n${index}x`)).flat();
  const diagnosis = diagnosisOf(
    snapshotOf([
      thing,
      ...many((path) => [object('v1', 'ConfigMap', path, under(thing)), ...disk(path, under(thing))]),
    ]),
  );
  const [entry] = addToLedger([], planFor(diagnosis, policy).steps);
  const text = stepsText([recordOf(startRun('me', diagnosis, policy, 0), entry)], style);
  expect(text).toContain('ConfigMap (12) (in shop)');
  expect(text.match(/- PersistentVolumeClaim shop\/n\d+x/g)).toHaveLength(12);
  expect(text.match(/- PersistentVolume v-n\d+x, and its disk/g)).toHaveLength(12);
});

test.for(formats.filter((format) => ![...ROW_FORMATS, 'prometheus'].includes(format)))(
  'the disk of a recent deletion is in the %s report',
  async (format) => {
    const space = terminating(object('v1', 'Namespace', 'shop'), [], { deletionTimestamp: ago(1) });
    const { report } = diagnosisOf(snapshotOf([space, ...disk('shop/ledger')]));
    expectValidReport(JSON.parse(JSON.stringify(printed(report))));
    expect(report.causes).toEqual([]);
    expect(await render(format, report, style, [])).toContain('ledger');
  },
);

describe('many similar steps', () => {
  const paths = Array.from({ length: 40 }, (_, index) => `shop/n${index}x`);
  const inUse = (path) => {
    const [claim, volume] = disk(path);
    const volumes = [{ name: 'data', persistentVolumeClaim: { claimName: claim.metadata.name } }];
    const pod = object('v1', 'Pod', path, {
      spec: { nodeName: 'node', volumes },
      status: { phase: 'Running' },
    });
    return [terminating(claim, ['kubernetes.io/pvc-protection']), volume, pod];
  };
  const textAt = (maxRisk) => {
    const diagnosis = diagnosisOf(snapshotOf(paths.flatMap(inUse)));
    const allowed = { ...policy, maxRisk };
    const entries = addToLedger([], planFor(diagnosis, allowed).steps);
    expect(entries).toHaveLength(40);
    return stepsText(
      entries.map((entry) => recordOf(startRun('me', diagnosis, allowed, 0), entry)),
      style,
    );
  };

  test('are printed as one, which still names every disk that they destroy', () => {
    const text = textAt('data-loss');
    expect(text.match(/^Step .*/gm)).toEqual([expect.stringContaining('Step 1 and 39 like it')]);
    for (const path of paths) expect(text).toContain(`v-${path.slice(5)}`);
  });

  test('fit on a screen when they are held back', () => {
    expect(textAt('repair').split('\n').length).toBeLessThan(24);
  });
});
