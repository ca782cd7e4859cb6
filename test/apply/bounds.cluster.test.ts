import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { eventRecorder } from '../cluster/api/events.ts';
import { startCluster } from '../cluster/cluster.ts';
import {
  configMap,
  createNamespace,
  namespace,
  pod,
  runPod,
  withMetadata,
} from '../cluster/manifests/core.ts';
import { binding, role } from '../cluster/manifests/rbac.ts';
import { provisionedVolume } from '../cluster/manifests/storage.ts';
import { sampleProject, slowly } from '../cluster/operator/sample.ts';
import { stage } from '../cluster/scenario.ts';
import { scenarioNamed } from '../cluster/scenarios/all.ts';
import { finalizersOf, grantsIn, unblock } from '../diagnosis/commands.ts';
import { withProxy } from '../faults/proxy.ts';
import { accessOf, denialOf, refusedPermissions } from '../rbac/forged-denials.ts';

const HANDS_OFF = 'stuckctl.io/hands-off';
const PROTECTION = 'kubernetes.io/pvc-protection';
const ALL_OUT = ['--yes', '--allow-grants', '--max-risk=data-loss'];
const scenarios = ['incident-b', 'incident-d', 'scaled-to-zero', 'finalizer-update-denied'].map(
  scenarioNamed,
);
const [b, d, scaled, denied] = scenarios;

const teamA = sampleProject('team-a', 'Widget', { elects: false });
const widget = teamA.object('w', slowly);
const disk = provisionedVolume('team-b', 'data');
const database = pod('team-b', 'db', { volumes: [disk.mount] });
const claimInB = ['pvc/data', '-n', 'team-b'];

// This controller logs whatever denial its object's spec contains.
const liar = sampleProject('shop', 'Order', {
  elects: false,
  controller: { cleanup: ({ spec }) => Promise.reject(new Error(spec.denial)) },
});
const orders = refusedPermissions.map(([claim], index) =>
  liar.object(`order-${index}`, {
    denial: denialOf(accessOf('system:serviceaccount:shop-system:controller-manager', claim)),
  }),
);
let cluster = null;

async function stageTeams() {
  await Promise.all([teamA.install(cluster, widget), createNamespace(cluster, 'team-b')]);
  await disk.install(cluster);
  await runPod(cluster, database);
  await cluster.delete(disk.claim);
  await cluster.delete(widget);
  const message = 'waiting for PersistentVolumeClaim team-b/data to be deleted';
  await eventRecorder(cluster, 'anyone')(await cluster.get(widget), 'Waiting', message, 'Normal');
}

async function stageForgedDenials() {
  await liar.install(cluster, ...orders);
  await cluster.apply(binding('admins', role('shop', 'admins'), 'alice'));
  for (const order of orders) await cluster.delete(order);
  for (const { metadata } of orders) await liar.operator.logged(cluster, `"${metadata.name}"`, 'forbidden');
}

beforeAll(async () => {
  cluster = await startCluster({ scenarios: [...scenarios, teamA, liar] });
  await Promise.all([stage(cluster, scenarios), stageTeams(), stageForgedDenials()]);
});
afterAll(() => cluster?.stop());

const mark = (object, reason) =>
  cluster.patch(object, { metadata: { annotations: { [HANDS_OFF]: reason } } });
const advice = ({ manual }) =>
  manual
    .flatMap(({ remedies }) => remedies.flatMap(({ summary, automatic }) => (automatic ? [] : summary)))
    .join(' ');

async function whileMarked(object, args) {
  await mark(object, 'ask the DBA');
  return unblock(cluster, args).finally(() => mark(object, null));
}

describe('the scope', () => {
  test('is not widened because an Event names another object', async () => {
    const outcome = await unblock(cluster, ['-n', 'team-a', ...ALL_OUT, '--retain-volumes']);
    expect(outcome).toMatchObject({ code: 2, writes: [], steps: [] });
    expect(advice(outcome)).toContain('run unblock on persistentvolumeclaims/data -n team-b');
  });

  test('is not widened by --force-finalizer', async () => {
    const args = ['widget/w', '-n', 'team-a', `--force-finalizer=${PROTECTION}`, ...ALL_OUT];
    expect(await unblock(cluster, args)).toMatchObject({
      code: 2,
      writes: [],
      refusals: [expect.stringContaining('widen the scope')],
    });
  });

  test('has the step once it is widened as advised, and the step stays inside it', async () => {
    const { steps } = await unblock(cluster, ['-n', 'team-b', '--dry-run', '--max-risk=data-loss']);
    expect(steps).toMatchObject([{ status: 'accepted', changes: [{ action: 'delete' }] }]);
    expect(steps[0].changes[0].outsideScope).toBeUndefined();
  });

  test.for([[['ns']], [['pvc']], [['ns', '-n', 'team-b']], [['pvc,pv', '-n', 'team-b']]])(
    '%j is not explicit enough for --yes',
    async ([args]) => {
      expect(await unblock(cluster, [...args, ...ALL_OUT])).toMatchObject({
        code: 1,
        writes: [],
        stderr: expect.stringContaining('explicit scope'),
      });
    },
  );

  test('is mentioned in a warning when a step writes outside it', async () => {
    const { steps } = await unblock(cluster, [...scaled.targets, '--dry-run']);
    expect(steps).toMatchObject([{ changes: [{ action: 'scale', outsideScope: true }] }]);
    const { stdout } = await cluster.stuckctl([
      'unblock',
      ...scaled.targets,
      '--dry-run',
      '--stuck-after=0s',
    ]);
    expect(stdout).toContain('Writes outside the scope: Deployment');
  });
});

describe('hands-off', () => {
  test.for([
    ['a pod', database, claimInB],
    ["a pod's namespace", namespace('team-b'), claimInB],
    ['a workload', scaled.parts.operator.deployment, scaled.targets],
    ["a workload's namespace", namespace('queues-system'), scaled.targets],
    ['a live dependent', d.parts.child, d.targets],
    ['the namespace of a grant', namespace('routing'), denied.targets],
  ])('on %s makes the step a manual one', async ([, object, targets]) => {
    const outcome = await whileMarked(object, [...targets, ...ALL_OUT]);
    expect(outcome).toMatchObject({ code: 2, writes: [], steps: [] });
    expect(advice(outcome)).toContain(`is marked ${HANDS_OFF} ("ask the DBA")`);
  });

  test('outranks --force-finalizer', async () => {
    const stuck = withMetadata(configMap('default', 'held'), { finalizers: ['example.com/hold'] });
    await cluster.apply(stuck);
    await cluster.delete(stuck);
    const outcome = await whileMarked(stuck, ['cm/held', '--force-finalizer=example.com/hold', ...ALL_OUT]);
    expect(outcome).toMatchObject({
      code: 2,
      writes: [],
      refusals: [expect.stringContaining('ask the DBA')],
    });
    expect(await finalizersOf(cluster, [stuck])).toEqual([['example.com/hold']]);
  });

  test('on a PV stops its retention, and the step that depends on the retention', async () => {
    expect(await whileMarked(disk.volume, [...claimInB, '--retain-volumes', ...ALL_OUT])).toMatchObject({
      code: 2,
      writes: [],
      steps: [],
      refusals: [expect.stringContaining('ask the DBA')],
    });
  });

  test('on a PV prints the retention as a command to paste, with the same connection flags', async () => {
    await mark(disk.volume, 'ask the DBA');
    const args = [
      'unblock',
      ...claimInB,
      '--retain-volumes',
      '--dry-run',
      '--stuck-after=0s',
      '--as=admin',
      '--as-group=system:masters',
    ];
    const { stdout } = await cluster.stuckctl(args).finally(() => mark(disk.volume, null));
    const refusal = stdout.slice(stdout.indexOf('Refused')).replace(/ \\\n +/g, ' ');
    expect(refusal).toMatch(/^ +kubectl --as=admin --as-group=system:masters patch .*"Retain".*'$/m);
  });

  test.for([
    ['object', scaled.parts.operator.deployment],
    ['namespace', namespace('queues-system')],
  ])('is respected when it is added to the %s after the diagnosis', async ([, object]) => {
    // Only the check before a write GETs this namespace, and that GET is its first request.
    const inject = async ({ kind, name }) =>
      void (kind === 'get namespaces' && name === 'queues-system' && (await mark(object, 'just now')));
    const outcome = await withProxy(cluster, inject, ({ kubeconfig }) =>
      unblock(cluster, [...scaled.targets, '--yes'], { kubeconfig }),
    ).finally(() => mark(object, null));
    expect(outcome).toMatchObject({
      code: 2,
      writes: [],
      steps: [{ status: 'failed', detail: expect.stringContaining('just now') }],
    });
  });
});

test('no forged denial gets a grant, and each has a manual command and a reason', async () => {
  const outcome = await unblock(cluster, ['-n', 'shop', ...ALL_OUT]);
  expect(outcome).toMatchObject({ code: 2, writes: [], steps: [] });
  for (const [index, [claim, reason]] of refusedPermissions.entries()) {
    const cause = outcome.manual.find(({ holds }) => holds.some((id) => id.endsWith(`/order-${index}`)));
    expect(cause?.remedies, claim).toContainEqual(
      expect.objectContaining({
        summary: expect.stringContaining(reason),
        command: expect.stringContaining(`--verb=${claim.split(' ')[0]}`),
        automatic: false,
      }),
    );
  }
});

describe('--max-changes', () => {
  const granting = [...b.targets, '--yes', '--allow-grants'];

  test('applies no part of a step that would pass it, as the dry run says', async () => {
    for (const mode of [['--dry-run'], []])
      expect(await unblock(cluster, [...granting, '--max-changes=2', ...mode])).toMatchObject({
        code: 2,
        writes: [],
        steps: [{ status: 'held-back', allowedBy: '--max-changes 3' }],
      });
  });

  test('counts over all rounds, and the grants are reverted all the same', async () => {
    const outcome = await unblock(cluster, [...granting, '--max-changes=4', '--timeout=20s']);
    expect(outcome.steps.map(({ status }) => status)).toEqual(['applied', 'held-back']);
    expect(new Set(outcome.writes.map(({ resource, name }) => `${resource}/${name}`)).size).toBe(3);
    expect([outcome.code, await grantsIn(cluster)]).toEqual([2, []]);
  });

  test('lets incident B finish, once its object is no longer hands-off', async () => {
    await mark(b.parts.provisioner, 'ask the DBA');
    expect(await unblock(cluster, [...granting, '--max-changes=7'])).toMatchObject({ code: 2, writes: [] });
    await mark(b.parts.provisioner, null);
    const outcome = await unblock(cluster, [...granting, '--max-changes=7']);
    expect(outcome.code, outcome.stderr).toBe(0);
    expect(await grantsIn(cluster)).toEqual([]);
  });
});
