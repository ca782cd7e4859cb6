import type { Action } from '../../actions/action.ts';
import { refusalIn } from '../../messages/kubernetes.ts';
import {
  type Entry,
  failedOrUncertain,
  succeeded,
  type WriteResult,
  withResults,
} from '../../plan/ledger.ts';
import type { Ending } from '../../plan/next.ts';
import { withEntry } from '../../plan/next.ts';
import type { RescueState } from '../../plan/rescue/goal.ts';
import { rescueGoal, startRescue } from '../../plan/rescue/goal.ts';
import { rescueOutcomeOf, rescueStepRecord, verdictsOf } from '../../plan/rescue/outcome.ts';
import type {
  Advice,
  Conclusion,
  PlannedScan,
  RescueOutcome,
  RescueTask,
  RescueVerdict,
} from '../../plan/rescue/task.ts';
import { clusterIdOf } from '../../plan/rescue/task.ts';
import { idOf } from '../../snapshot/object-index.ts';
import { inBatches } from '../batch.ts';
import type { Clock } from '../clock.ts';
import { runToEnd } from '../driver.ts';
import { dryRunPass, perform } from '../executor.ts';
import { applyStep, passGate } from '../gate.ts';
import { dryChannel, newRunId, recorderFor } from '../recorder.ts';
import type { Job, RunContext } from '../run.ts';
import { Run } from '../run.ts';
import { TemporaryChangeTracker } from '../temporary-change-tracker.ts';
import type { RescueCluster, TaskContext } from './cluster.ts';
import { dryRunReplacement, previewUidReferences } from './dry-run.ts';
import { manifestsFolder, saveManifests } from './manifests.ts';
import { checkpointReleasedVolumes } from './released.ts';
import { replaceObject } from './replace.ts';
import { copySecrets } from './secret-copies.ts';
import { dryRunSnapshot, isSnapshotPair, replaceSnapshot } from './snapshot.ts';

/** Dry-runs a task on the API server, and returns the entry with the result. */
async function dryRunTask(
  cluster: RescueCluster,
  clock: Clock,
  { view }: PlannedScan,
  { step, replacement, salvage }: RescueTask,
  entry: Entry,
): Promise<Entry> {
  const channel = dryChannel(cluster, clock, newRunId());
  const results = new Map<Action, WriteResult>();
  const onResult = results.set.bind(results);
  if (isSnapshotPair(replacement)) await dryRunSnapshot(cluster, channel, view, step, replacement, onResult);
  else if (replacement) await dryRunReplacement(cluster, channel, view, step, replacement, onResult);
  else {
    const pass = dryRunPass(view, step, channel.run);
    if (salvage) await copySecrets(channel, pass, step, cluster.captureOf(salvage.container), onResult);
    else
      await inBatches(
        step.actions,
        (action) => perform(new TemporaryChangeTracker(channel), pass, step, action),
        onResult,
      );
  }
  const { status, detail } = withResults(entry, results);
  const hint =
    refusalIn(detail ?? '')?.by === 'unreachable'
      ? '. If the stopped controller serves that webhook, set its failurePolicy to Ignore until the rescue is done.'
      : '';
  if (status === 'failed') return { ...entry, status: 'refused', detail: `${detail}${hint}` };
  return step.actions.length > 0 ? { ...entry, status: 'accepted' } : entry;
}

export async function rescueDryRun(
  cluster: RescueCluster,
  clock: Clock,
  scan: PlannedScan,
): Promise<RescueOutcome> {
  const entries: Entry[] = [];
  const refused = new Set<string>();
  const notes = new Map<string, Advice[]>();
  const planned = rescueGoal.plan(startRescue('', 0), scan, 0);
  for (const entry of planned.entries) {
    const task = planned.tasks.get(entry.step.key);
    if (!task) continue;
    entries.push(await dryRunTask(cluster, clock, scan, task, entry));
    if (entries.at(-1)?.status === 'refused') for (const ref of task.serves) refused.add(idOf(ref));
    else if (task.replacement)
      notes.set(
        idOf(task.serves[0] ?? task.replacement.target),
        await previewUidReferences(cluster, scan.view, task.step, task.replacement),
      );
  }
  const verdicts = scan.verdicts.map(
    (each): RescueVerdict =>
      refused.has(idOf(each.ref))
        ? {
            ...each,
            result: 'refused',
            advice: [...each.advice, { text: 'The API server would refuse a step.' }],
          }
        : { ...each, advice: [...each.advice, ...(notes.get(idOf(each.ref)) ?? [])] },
  );
  return rescueOutcomeOf(cluster.scope, scan.view, entries, verdicts, 'dry-run');
}

type RescueRun = Run<RescueState, PlannedScan>;

async function applyEntry(
  run: RescueRun,
  cluster: RescueCluster,
  timeout: number,
  task: RescueTask,
  entry: Entry,
): Promise<Entry> {
  const { recorder, runContext } = run;
  const { step, replacement, salvage } = task;
  const results = new Map<Action, WriteResult>();
  const conclude = (conclusion: Conclusion): Entry => {
    run.state = { ...run.state, conclusions: new Map([...run.state.conclusions, [step.key, conclusion]]) };
    if (conclusion.cancelled) return { ...entry, results, status: 'cancelled', detail: conclusion.cancelled };
    if ([...results.values()].some(failedOrUncertain)) return withResults(entry, results);
    return { ...entry, results, status: conclusion.result === 'lost' ? 'failed' : 'applied' };
  };
  const soFar = (): Entry => (results.size > 0 ? { ...entry, results, status: 'uncertain' } : entry);
  const whileWriting = async (write: () => Promise<Entry>): Promise<Entry> => {
    run.inFlight = soFar;
    try {
      return await write();
    } finally {
      run.inFlight = undefined;
      run.state = withEntry(run.state, soFar());
    }
  };
  if (salvage?.does === 'save') {
    const folder = manifestsFolder(cluster.journals, salvage.container);
    const about = {
      home: clusterIdOf(run.seen.view, salvage.container),
      savedAt: new Date(cluster.serverTime()).toISOString(),
    };
    await saveManifests(folder, cluster.captureOf(salvage.container), about);
    await recorder.beforeWriting();
    await recorder.saved(folder);
    return { ...entry, status: 'applied' };
  }
  if (salvage) {
    const pass = await passGate(run, step);
    if ('refused' in pass) return { ...entry, status: 'cancelled', detail: pass.refused };
    await recorder.beforeWriting();
    return whileWriting(async () => {
      await copySecrets(
        recorder.channel,
        pass,
        step,
        cluster.captureOf(salvage.container),
        results.set.bind(results),
      );
      return withResults(entry, results);
    });
  }
  if (!replacement) {
    await checkpointReleasedVolumes(
      cluster,
      run.seen.view,
      recorder.channel.run,
      run.state.tasks.values(),
      step,
    );
    const applied = await applyStep(run, entry);
    // A PV that no longer exists was not retained in time, so count the skipped write as failed.
    const judged = [...applied.results].map(([action, result]): [Action, WriteResult] => [
      action,
      result.status === 'skipped' && result.reason !== 'done-already'
        ? { status: 'failed', detail: result.detail }
        : result,
    ]);
    const after = withResults(entry, new Map(judged));
    return succeeded(after) ? { ...after, status: 'applied', detail: undefined } : after;
  }
  // Skip the dry run for a VolumeSnapshot: its content must be retained even if the server would refuse the rest.
  const checked = replacement.content
    ? entry
    : await dryRunTask(cluster, runContext.clock, run.seen, task, entry);
  if (checked.status === 'refused')
    return {
      ...checked,
      status: 'failed',
      detail: `This step changed nothing, because its dry run was refused. ${checked.detail}`,
    };
  await recorder.beforeWriting();
  const taskContext: TaskContext = {
    ...{ cluster, recorder, timeout, signal: runContext.signal, progress: runContext.dialogue.progress },
    passGate(again, followUps) {
      if (again) run.invalidateScan();
      return passGate(run, step, followUps);
    },
  };
  const [{ view }, onResult] = [run.seen, results.set.bind(results)];
  return whileWriting(async () =>
    conclude(
      await (isSnapshotPair(replacement)
        ? replaceSnapshot(taskContext, view, task, replacement, onResult)
        : replaceObject(taskContext, view, task, replacement, onResult)),
    ),
  );
}

export function rescue(
  first: PlannedScan,
  timeout: number,
  runContext: RunContext<RescueOutcome> & { cluster: RescueCluster },
): Promise<RescueOutcome> {
  const { cluster, clock, dialogue } = runContext;
  const recorder = recorderFor(cluster, clock, dialogue.journalAt);
  const job: Job<RescueState, PlannedScan> = {
    goal: rescueGoal,
    async read(step) {
      const { tasks, verdicts } = run.state;
      const wanted = ({ step: { key } }: RescueTask): boolean => (step ? key === step.key : !tasks.has(key));
      return (verdicts.length === 0 && (await cluster.partialScan(wanted))) || cluster.scan();
    },
    termsOf: () => ({ retainVolumes: false, grants: false }),
    recordOf: (_, entry) => rescueStepRecord(entry),
    applyEntry(_, entry) {
      const task = run.state.tasks.get(entry.step.key);
      return task && applyEntry(run, cluster, timeout, task, entry);
    },
  };
  const run: RescueRun = new Run(
    job,
    runContext,
    recorder,
    startRescue(recorder.channel.run, clock.now() + timeout),
    first,
  );
  const summarize = (state: RescueState, ending: Ending): RescueOutcome => {
    const ended = (['stopped', 'interrupted', 'unconfirmed', 'failed'] as const).find(
      (each) => each === ending,
    );
    return rescueOutcomeOf(
      cluster.scope,
      run.seen.view,
      state.entries,
      verdictsOf(state),
      ended ?? 'finished',
    );
  };
  dialogue.begin(summarize(run.state, 'no-more-steps'));
  return runToEnd(run, runContext, summarize);
}
