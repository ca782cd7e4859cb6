import { statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { risks } from '../../src/model/risk.ts';
import { startCluster } from '../cluster/cluster.ts';
import { pod } from '../cluster/manifests/core.ts';
import { addEvents } from '../cluster/manifests/events.ts';
import { assertHanging, runsOn, stage } from '../cluster/scenario.ts';
import { scenarioNamed, shareable } from '../cluster/scenarios/all.ts';
import { diagnose, grantsIn, unblock } from './commands.ts';
import { causesOf, entryFor, mistakes } from './verdict.ts';

let cluster = null;
let report = null;
let mark = 0;

beforeAll(async () => {
  cluster = await startCluster({ scenarios: shareable });
  // Every cause must be found without listing all Events. The recordings cover the case with a full list.
  await addEvents(cluster, 'noisy');
  // In a CRD's first minute, the count of its watches proves nothing.
  await Promise.all([stage(cluster, shareable), sleep(62_000)]);
  mark = cluster.audit.mark();
  report = await diagnose(cluster);
});
afterAll(() => cluster?.stop());

const causeKeys = ({ objects, causes }) =>
  causes
    .filter(({ code }) => code !== 'recreate-loop' && code !== 'unknown')
    .map(({ code, confidence, subject, holds }) =>
      JSON.stringify([
        code,
        confidence,
        subject,
        holds.filter((id) => objects.some((object) => object.id === id)),
      ]),
    )
    .sort();

describe('with every scenario in one cluster', () => {
  test.for(shareable)(
    '$name has its expected cause, and its healthy twins have none',
    (scenario, { skip }) => {
      skip(!runsOn(cluster, scenario), 'needs a newer Kubernetes');
      expect(mistakes(report, scenario)).toEqual([]);
    },
  );

  test('everything was read, and the exit code says that something is stuck', () => {
    expect(report.coverage.gaps).toEqual([]);
    expect(report.code).toBe(2);
  });

  test('incident A is one chain, whose first link is inferred', () => {
    const { hyperConverged, cdi, crd, crons } = scenarioNamed('incident-a').parts;
    const chain = [hyperConverged, cdi, crd, crons[0]].map((object) => entryFor(report, object).id);
    const edges = chain
      .slice(1)
      .map((to, index) => report.edges.find((edge) => edge.from === chain[index] && edge.to === to));
    expect(edges.map((edge) => edge?.inferred)).toEqual([true, false, false]);
    const [cause] = causesOf(report, hyperConverged);
    expect(cause.subject.name).toBe('cdi-deployment');
    expect(cause.ruledOut.join()).toContain('cdi-operator');
  });

  test('a target narrows the report, and its chain is followed out of its namespace', async () => {
    const { causes, objects } = await diagnose(cluster, scenarioNamed('incident-a').targets);
    expect(causes.map(({ code }) => code)).toEqual(['controller-missing']);
    expect(objects).toHaveLength(5);
  });

  // A name, a shell word or a JSON string is never split, so that it can be pasted.
  const isOneWord = (line) => /^ *(\S+|"[^"]+":"(?:[^"\\]|\\.)*"\S*)( \\)?$/.test(line);

  test.for(['', '--why'])(
    'the text of `diagnose %s` fits 80 columns, and has no colour in a pipe',
    async (flag) => {
      const { stdout } = await cluster.stuckctl(['diagnose', '--stuck-after=0s', ...(flag ? [flag] : [])]);
      expect(stdout).toContain('objects are stuck');
      expect(stdout).not.toContain('\x1b');
      expect(stdout.split('\n').filter((line) => line.length > 80 && !isOneWord(line))).toEqual([]);
    },
  );

  test('a snapshot produces the same report as the live scan', async () => {
    const file = join(cluster.directory, 'with-report.json');
    const live = await diagnose(cluster, [`--report=snapshot=${file}`]);
    expect(await diagnose(cluster, ['--from', file])).toEqual(live);
  });

  test('the snapshot command keeps every cause, in a file that only its owner can read', async () => {
    const file = join(cluster.directory, 'snapshot.json.gz');
    expect((await cluster.stuckctl(['snapshot', file])).code).toBe(0);
    expect(statSync(file).mode & 0o777).toBe(0o600);
    expect(causeKeys(await diagnose(cluster, ['--from', file]))).toEqual(causeKeys(report));
  });

  test('with --no-probe no dry run is sent, and a dead webhook is found by its rules', async () => {
    const before = cluster.audit.mark();
    const unprobed = await diagnose(cluster, ['--no-probe']);
    expect(cluster.audit.requests(before).filter(({ dryRun }) => dryRun)).toEqual([]);
    const [object] = scenarioNamed('dead-webhook').expected[0].objects;
    expect(causesOf(unprobed, object)).toMatchObject([{ code: 'webhook-unavailable', confidence: 'likely' }]);
    const wrongCauses = shareable.flatMap(({ twins }) => mistakes(unprobed, { expected: [], twins }));
    expect(wrongCauses).toEqual([]);
  });

  test('a dry run of unblock has the server check its steps', async () => {
    const { steps } = await unblock(cluster, ['--dry-run', '--max-risk=data-loss']);
    expect(steps.filter(({ status }) => status === 'refused')).toEqual([]);
    expect(steps.filter(({ status }) => status === 'accepted').length).toBeGreaterThan(20);
    const freeing = steps.filter(({ frees }) => frees.some(({ name }) => name === 'pvc-warehouse-facts'));
    expect(freeing.map(({ loses }) => loses)).toEqual(
      Array(3).fill(expect.stringContaining('will be destroyed')),
    );
    expect(steps.some(({ status, after }) => status === 'unchecked' && after.length > 0)).toBe(true);
  });

  test('the commands above wrote nothing to the cluster', () => {
    expect(cluster.audit.requests(mark).some(({ dryRun }) => dryRun)).toBe(true);
    expect(cluster.audit.writes(mark)).toEqual([]);
  });
});

describe('unblock', () => {
  async function clears(scenario, { expect, skip }) {
    skip(!runsOn(cluster, scenario), 'needs a newer Kubernetes');
    const run = (risk) =>
      unblock(cluster, [
        ...scenario.targets,
        '--yes',
        `--max-risk=${risk}`,
        '--timeout=3m',
        ...(scenario.unblockFlags ?? []),
      ]);
    const below = risks[risks.indexOf(scenario.clearsAt) - 1];
    if (below) {
      const { code, steps, stderr } = await run(below);
      expect(code, stderr).toBe(2);
      expect(
        steps.filter(({ status }) => status !== 'held-back'),
        stderr,
      ).toEqual([]);
      await assertHanging(cluster, { expected: scenario.expected, twins: [] });
    }
    const { code, stderr, remaining } = await run(scenario.clearsAt);
    expect(code, stderr + JSON.stringify(remaining)).toBe(0);
    await cluster.waitGone(
      scenario.expected.flatMap(({ objects }) => objects),
      30_000,
    );
  }

  // A type that has just become readable, or was just deleted, has no watch. The garbage collector's watch on any
  // other type then looks like a controller's, so these scenarios run one at a time.
  const changesWatches = ({ expected }) =>
    expected.some(
      ({ code, objects }) =>
        code === 'conversion-unavailable' || objects.some(({ kind }) => kind === 'CustomResourceDefinition'),
    );
  const clearable = shareable.filter(({ clearsAt }) => clearsAt);
  const title = 'clears $name at $clearsAt, and not below';
  test.concurrent.for(clearable.filter((each) => !changesWatches(each)))(title, clears);
  test.for(clearable.filter(changesWatches))(title, clears);

  test('waits out a short grace period on an unreachable node, and then deletes the pod', async () => {
    const late = pod('edge', 'broker-2', { nodeName: 'edge-1', terminationGracePeriodSeconds: 10 });
    await cluster.apply(late);
    await cluster.delete(late);
    const { code, stderr } = await unblock(cluster, [
      'pod/broker-2',
      '-n',
      'edge',
      '--yes',
      '--max-risk=data-loss',
    ]);
    expect(code, stderr).toBe(0);
  });

  test('removes no finalizer in the scenarios that it cannot clear, and leaves no temporary change', async () => {
    const others = shareable.filter((scenario) => !scenario.clearsAt && runsOn(cluster, scenario));
    const { steps } = await unblock(cluster, ['--dry-run', '--max-risk=data-loss']);
    expect(
      steps.flatMap(({ changes }) => changes).filter(({ action }) => action === 'remove-finalizer'),
    ).toEqual([]);
    for (const scenario of others) await assertHanging(cluster, scenario);
    expect(await grantsIn(cluster)).toEqual([]);
    expect((await diagnose(cluster)).temporaryChanges).toEqual([]);
  });
});
