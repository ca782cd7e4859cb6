import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { startCluster } from '../cluster/cluster.ts';
import { targetArguments } from '../cluster/scenario.ts';
import { argumentsOf, deleterOn, namesIn } from '../delete/rig.ts';
import { diagnose, grantsIn, unblock } from '../diagnosis/commands.ts';
import { cases, hangs } from './cases.ts';
import { frameworks } from './frameworks.ts';
import { mistakes } from './judge.ts';
import { defineProject } from './project.ts';
import { crds, stageCases } from './stage.ts';
import { viewers } from './viewers.ts';
import { watchesOn } from './watches.ts';

const uninstalled = frameworks.map((each) => [each.name, defineProject(each, `${each.prefix}-teardown`)]);
let cluster = null;

beforeAll(async () => {
  cluster = await startCluster({ crds: [...crds, ...uninstalled.map(([, { type }]) => type.crd)] });
  await stageCases(cluster);
});
afterAll(() => cluster?.stop());

describe('each operator is in the state that the table describes', () => {
  let metrics = '';
  beforeAll(async () => {
    metrics = await cluster.request('GET', '/metrics');
  });

  for (const { title, state, project, bucket } of cases) {
    test(title, async () => {
      const garbageCollector = 1;
      expect(watchesOn(metrics, project.type)).toBe(garbageCollector + state.watches);
      const finalizers = (await cluster.get(bucket))?.metadata.finalizers;
      expect(finalizers).toEqual(hangs({ state }) ? [project.finalizer] : undefined);
    });
  }

  test('only the administrator can read /metrics', async () => {
    const codes = [];
    for (const viewer of viewers) {
      const kubeconfig = await viewer.kubeconfig(cluster);
      codes.push((await cluster.kubectl('get', '--raw=/metrics', `--kubeconfig=${kubeconfig}`)).code);
    }
    expect(codes).toEqual([0, 1]);
  });
});

describe.for(viewers)('as seen by $title', (viewer) => {
  const seen = {};
  let kubeconfig = '';
  beforeAll(async () => {
    kubeconfig = await viewer.kubeconfig(cluster);
    [seen.report, seen.plan] = await Promise.all([
      diagnose(cluster, [], { kubeconfig }),
      unblock(cluster, ['--dry-run', '--max-risk=data-loss'], { kubeconfig }),
    ]);
  });

  for (const each of cases) test(each.title, () => expect(mistakes(seen, viewer, each)).toEqual([]));

  for (const { title, project } of cases.filter((each) => !hangs(each))) {
    test(`${title}: preflight sees no hazard`, async () => {
      const bucket = project.bucket('videos');
      await project.provision(cluster, bucket);
      const args = ['preflight', ...targetArguments([bucket])];
      const { code, stdout, stderr } = await cluster.stuckctl(args, { kubeconfig });
      expect(code, stdout + stderr).toBe(0);
    });
  }
});

describe('unblock', () => {
  // Longer than the minute that kopf waits before it retries a handler.
  const free = (bucket, flags) =>
    unblock(cluster, [...targetArguments([bucket]), '--yes', '--timeout=90s', ...flags]);

  for (const { title, state, project, bucket } of cases.filter(({ state }) => state.repair)) {
    test.concurrent(`${title}: is repaired, and finishes its own cleanup`, async ({ expect }) => {
      const { code, stderr, steps, remaining } = await free(bucket, ['--max-risk=repair', ...state.repair]);
      expect(code, stderr + JSON.stringify(remaining)).toBe(0);
      expect(steps.flatMap(({ changes }) => changes).map(({ action }) => action)).not.toContain(
        'remove-finalizer',
      );
      expect(await cluster.exists(bucket)).toBe(false);
      expect(await cluster.exists(project.settingsOf(bucket))).toBe(false);
    });
  }

  for (const { title, project, bucket } of cases.filter(({ state }) => state.removal === 'always')) {
    test.concurrent(`${title}: loses its finalizer, and its cleanup is skipped`, async ({ expect }) => {
      const { code, stderr, remaining } = await free(bucket, ['--max-risk=skip-cleanup']);
      expect(code, stderr + JSON.stringify(remaining)).toBe(0);
      expect(await cluster.exists(bucket)).toBe(false);
      expect(await cluster.exists(project.settingsOf(bucket))).toBe(true);
    });
  }

  test('leaves no grant behind', async () => {
    expect(await grantsIn(cluster)).toEqual([]);
  });
});

test.concurrent.for(uninstalled)(
  'delete uninstalls %s after its cleanup, and lists its CRD',
  async ([, project], { expect }) => {
    const bucket = project.bucket('photos');
    await project.operator.install(cluster);
    await project.provision(cluster, bucket);
    const manifests = [...project.operator.manifests, bucket];
    const user = await deleterOn(cluster);
    const run = await user.delete(argumentsOf(cluster, { id: project.name, manifests }), '--yes');
    expect(run, run.stderr).toMatchObject({ code: 0, leaks: [] });
    expect(user.writes().filter(({ verb }) => verb !== 'delete')).toEqual([]);
    expect(await cluster.exists(project.settingsOf(bucket))).toBe(false);
    expect(namesIn(run.leftovers)).toContain(`CustomResourceDefinition/${project.type.crd.metadata.name}`);
  },
);
