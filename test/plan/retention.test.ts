import { describe, expect, test } from 'vitest';
import { effectsOf } from '../../src/actions/effects.ts';
import { dryRun } from '../../src/apply/unblock.ts';
import { scopeOf } from '../../src/diagnosis/scope.ts';
import { ApiError } from '../../src/kube/api-error.ts';
import { disksStillAtRisk } from '../../src/plan/outcome.ts';
import { stepQuestion } from '../../src/report/question.ts';
import { styleOf } from '../../src/report/style.ts';
import { footprint } from '../../src/safety/footprint.ts';
import { policy as defaults, rigFor } from '../apply/rig.ts';
import { ownerReference } from '../cluster/api/ref.ts';
import { accessOf } from '../rbac/forged-denials.ts';
import { printed } from '../report/printed.ts';
import { ago, diagnosisOf, object, operator, rule, snapshotOf, terminating } from '../snapshot/build.ts';

const HOLD = 'example.com/hold';
const policy = { ...defaults, maxRisk: 'data-loss', retainVolumes: true, actOnGuesses: true };
const rules = [rule('example.com', ['things', 'things/status'], ['watch', 'update'])];
const down = operator('ops/manager', rules, { replicas: 0 });
const held = (path, fields) => terminating(object('example.com/v1', 'Thing', path, fields), [HOLD]);
const under = (owner) => ({ ownerReferences: [ownerReference(owner)] });
const handsOff = { annotations: { 'stuckctl.io/hands-off': '' } };
const deleted = { deletionTimestamp: ago(600), finalizers: ['kubernetes.io/pvc-protection'] };
const thing = held('shop/db');
const shop = scopeOf([], { namespace: 'shop' });

function disk(path, ofClaim, ofVolume) {
  const [namespace, name] = path.split('/');
  const csi = { driver: 'ebs.csi.aws.com', volumeHandle: `vol-0a1b2c3d4e5f-${name}` };
  const spec = { persistentVolumeReclaimPolicy: 'Delete', claimRef: { namespace, name }, csi };
  return [
    object('v1', 'PersistentVolumeClaim', path, { metadata: ofClaim, spec: { volumeName: `v-${name}` } }),
    object('v1', 'PersistentVolume', `v-${name}`, { metadata: ofVolume, spec }),
  ];
}

const planned = (manifests, more, options) =>
  dryRun(diagnosisOf(snapshotOf(manifests, options), shop), { ...policy, ...more });
const left = (outcome) => disksStillAtRisk(outcome).map(({ volume }) => volume);

describe('--retain-volumes', () => {
  test.for(['persistentvolumes', 'persistentvolumeclaims'])(
    'holds back a step at every --max-risk if %s cannot be listed',
    async (type) => {
      const manifests = [thing, ...disk('shop/data', under(thing))];
      const { steps } = await planned(manifests, { force: [HOLD] }, { unread: [type] });
      expect(steps).toMatchObject([{ status: 'held-back', allowedBy: undefined }]);
    },
  );

  test('does not report a hands-off PV as retained', async () => {
    const disks = [...disk('shop/marked', under(thing), handsOff), ...disk('shop/plain', under(thing))];
    const outcome = await planned([thing, ...down, ...disks]);
    expect(JSON.stringify(printed(outcome.steps[0]))).not.toContain('marked');
    expect(outcome.steps).toHaveLength(1);
    expect(outcome.manual[0].remedies).toContainEqual(
      expect.objectContaining({
        automatic: false,
        summary: expect.stringContaining('v-marked is marked stuckctl.io/hands-off'),
        loses: expect.stringMatching(/v-marked .* will be destroyed/),
      }),
    );
    expect(left(outcome)).toEqual(['v-marked']);
  });

  test('writes to no PV that only a message links to the scope', async () => {
    const message = 'waiting for PersistentVolumeClaim bank/data to be deleted';
    const conditions = [{ type: 'Ready', status: 'False', message, lastTransitionTime: ago(10) }];
    const spec = { nodeName: 'node', volumes: [{ persistentVolumeClaim: { claimName: 'data' } }] };
    const { steps, refusals } = await planned([
      held('shop/db', { status: { conditions } }),
      ...operator('ops/manager', rules),
      ...disk('bank/data', deleted),
      object('v1', 'Pod', 'bank/db', { spec, status: { phase: 'Running' } }),
    ]);
    expect([steps, refusals]).toEqual([[], [expect.stringContaining('persistentvolumeclaims/data -n bank')]]);
  });

  test('marks a PV as outside the scope only if its PVC is', async () => {
    const other = held('bank/vault');
    const disks = [...disk('shop/data', under(thing)), ...disk('bank/ledger', under(other))];
    const { steps } = await planned([thing, other, ...down, ...disks]);
    expect(steps[0].warning).toBe('Writes outside the scope: PersistentVolume v-ledger.');
  });

  test('reports nothing as orphaned in a dry run that the server accepts', async () => {
    const manifests = [thing, ...down, ...disk('shop/data', under(thing))];
    const get = async ({ name }) => manifests.findLast(({ metadata }) => metadata.name === name);
    const cluster = { serverTime: () => 0, reader: { get }, writer: { send: async () => ({}) } };
    const live = { cluster, clock: rigFor({}).clock };
    expect(await dryRun(diagnosisOf(snapshotOf(manifests), shop), policy, live)).toMatchObject({
      steps: [{ status: 'accepted' }, { status: 'accepted' }],
      leaks: [],
    });
  });

  describe('for a recent deletion', () => {
    const young = terminating(object('v1', 'Namespace', 'shop'), [], { deletionTimestamp: ago(1) });
    const manifests = [young, ...disk('shop/a'), ...disk('shop/b')];
    const run = (hooks, more) =>
      rigFor({
        scan: () => diagnosisOf(snapshotOf(manifests), shop),
        stored: ({ name }) => manifests.find(({ metadata }) => metadata.name === name),
        ...hooks,
      }).run(1000, { ...policy, ...more });
    const refusesB = ({ address }) =>
      address.name === 'v-b' && Promise.reject(new ApiError('no', { status: 403 }));

    test.for([
      ['the server refuses one', { onWrite: refusesB }, {}, ['v-b']],
      ['nobody confirms', { confirm: () => 'nobody' }, {}, ['v-a', 'v-b']],
      ['--max-changes is too low', {}, { maxChanges: 1 }, ['v-a', 'v-b']],
      ['every write succeeds', {}, {}, []],
    ])('reports the disks that are still at risk if %s', async ([, hooks, more, volumes]) => {
      expect(left(await run(hooks, more))).toEqual(volumes);
    });
  });

  test('does not report a live target as deleted', async () => {
    const manifests = [thing, ...down, ...disk('shop/data', under(thing))];
    const scope = scopeOf(['persistentvolumeclaims/data'], { namespace: 'shop' });
    const rig = rigFor({
      scan: () => diagnosisOf(snapshotOf(manifests), scope),
      stored: ({ name }) => manifests.find(({ metadata }) => metadata.name === name),
    });
    expect(await rig.run(1000, policy)).toMatchObject({
      ended: 'nothing-to-do',
      steps: [{ status: 'applied' }],
    });
  });
});

test('a scale-up is cancelled if a disk has come to depend on it during a long prompt', async () => {
  const other = held('bank/vault');
  const manifests = [thing, ...down];
  const rig = rigFor({
    scan: () => diagnosisOf(snapshotOf(manifests), shop),
    stored: ({ name, resource }) =>
      resource === 'deployments' && name === 'manager' ? down.at(-1) : undefined,
    async confirm({ clock }) {
      await clock.sleep(60_000);
      manifests.push(other, ...disk('bank/ledger', under(other)));
      return 'yes';
    },
  });
  expect((await rig.run(1000)).steps).toMatchObject([{ risk: 'repair', status: 'cancelled' }]);
  expect(rig.writes).toEqual([]);
});

test("the footprint of a granted delete includes the target's dependents, even if the stuck object does not own it", () => {
  const namesake = object('apps/v1', 'StatefulSet', 'shop/db');
  const diagnosis = diagnosisOf(snapshotOf([thing, namesake, ...disk('shop/data', under(namesake))]));
  const access = accessOf('system:serviceaccount:ops:manager', 'delete statefulsets.apps shop/db');
  const effects = effectsOf(diagnosis.view, { do: 'grant', access, stuck: diagnosis.inScope[0] });
  expect(footprint(diagnosis.view, effects, diagnosis.premises).disks).toMatchObject([
    { volume: { name: 'v-data' } },
  ]);
});

test('the flags that a held-back step names allow it under --max-changes too', async () => {
  const manifests = [thing, ...down, ...disk('shop/data', under(thing))];
  const { steps } = await planned(manifests, { maxRisk: 'repair', maxChanges: 1 });
  const [, risk, most] = /^--max-risk (\S+) --max-changes (\d+)$/.exec(steps[1].allowedBy);
  const allowed = await planned(manifests, { maxRisk: risk, maxChanges: Number(most) });
  expect(allowed.steps.map(({ status }) => status)).toEqual(['planned', 'planned']);
});

test('a question that is shortened to fit the screen still shows the disk outside the scope', async () => {
  const other = held('bank/vault');
  const own = ['a', 'b', 'c', 'd'].flatMap((name) => disk(`shop/${name}`, under(thing)));
  const { steps, source } = await planned(
    [thing, other, ...down, ...own, ...disk('bank/ledger', under(other))],
    {
      retainVolumes: false,
    },
  );
  const { card, prompt } = stepQuestion(steps[0], source, styleOf(false));
  expect(card).toMatch(/5 disks, 1 outside the scope \(listed first\):\s+- PVC bank\/ledger, PV v-ledger/);
  expect((card + prompt).trim().split('\n').length).toBeLessThan(24);
});
