import type { Action } from '../../actions/action.ts';
import { refusalIn } from '../../messages/kubernetes.ts';
import { type Entry, succeeded, type WriteResult, wentWrong, withResults } from '../../plan/ledger.ts';
import type { Ending } from '../../plan/next.ts';
import { withEntry } from '../../plan/next.ts';
import { outcomeOf, told, verdictsOf } from '../../plan/rescue/outcome.ts';
import type { RescueState } from '../../plan/rescue/rescuing.ts';
import { rescuing, startRescue } from '../../plan/rescue/rescuing.ts';
import type { Advice, Conclusion, RescueOutcome, Sight, Task, Verdict } from '../../plan/rescue/task.ts';
import { homeOf } from '../../plan/rescue/task.ts';
import { idOf } from '../../snapshot/object-index.ts';
import { inBatches } from '../batch.ts';
import type { Clock } from '../clock.ts';
import { runToEnd } from '../driver.ts';
import { dryRunPass, perform } from '../executor.ts';
import { applyStep, passGate } from '../gate.ts';
import { Keeper } from '../keeper.ts';
import { dryChannel, newRunId, recorderFor } from '../recorder.ts';
import type { Job, Surroundings } from '../run.ts';
import { Run } from '../run.ts';
import { manifestsFolder, saveManifests } from './manifests.ts';
import { forecast, rehearse } from './rehearsal.ts';
import { rememberReleased } from './released.ts';
import { replace } from './replace.ts';
import { copySecrets } from './secret-copies.ts';
import type { Site, Workplace } from './site.ts';
import { isSnapshotPair, rehearseSnapshot, replaceSnapshot } from './snapshot.ts';

/** Dry-runs a task on the API server, and returns the entry with the result. */
async function check(
  site: Site,
  clock: Clock,
  { view }: Sight,
  { step, replacement, salvage }: Task,
  entry: Entry,
): Promise<Entry> {
  const channel = dryChannel(site, clock, newRunId());
  const results = new Map<Action, WriteResult>();
  const note = results.set.bind(results);
  if (isSnapshotPair(replacement)) await rehearseSnapshot(site, channel, view, step, replacement, note);
  else if (replacement) await rehearse(site, channel, view, step, replacement, note);
  else {
    const pass = dryRunPass(view, step, channel.run);
    if (salvage) await copySecrets(channel, pass, step, site.captureOf(salvage.container), note);
    else await inBatches(step.actions, (action) => perform(new Keeper(channel), pass, step, action), note);
  }
  const { status, detail } = withResults(entry, results);
  const hint =
    refusalIn(detail ?? '')?.by === 'unreachable'
      ? '. If the stopped controller serves that webhook, set its failurePolicy to Ignore until the rescue is done.'
      : '';
  if (status === 'failed') return { ...entry, status: 'refused', detail: `${detail}${hint}` };
  return step.actions.length > 0 ? { ...entry, status: 'accepted' } : entry;
}

export async function rescueDryRun(site: Site, clock: Clock, sight: Sight): Promise<RescueOutcome> {
  const entries: Entry[] = [];
  const refused = new Set<string>();
  const notes = new Map<string, Advice[]>();
  const planned = rescuing.plan(startRescue('', 0), sight, 0);
  for (const entry of planned.entries) {
    const task = planned.tasks.get(entry.step.key);
    if (!task) continue;
    entries.push(await check(site, clock, sight, task, entry));
    if (entries.at(-1)?.status === 'refused') for (const ref of task.serves) refused.add(idOf(ref));
    else if (task.replacement)
      notes.set(
        idOf(task.serves[0] ?? task.replacement.target),
        await forecast(site, sight.view, task.step, task.replacement),
      );
  }
  const verdicts = sight.verdicts.map(
    (each): Verdict =>
      refused.has(idOf(each.ref))
        ? {
            ...each,
            result: 'refused',
            advice: [...each.advice, { text: 'The API server would refuse a step.' }],
          }
        : { ...each, advice: [...each.advice, ...(notes.get(idOf(each.ref)) ?? [])] },
  );
  return outcomeOf(site.scope, sight.view, entries, verdicts, 'dry-run');
}

type RescueRun = Run<RescueState, Sight>;

async function carryOut(
  run: RescueRun,
  site: Site,
  timeout: number,
  task: Task,
  entry: Entry,
): Promise<Entry> {
  const { recorder, around } = run;
  const { step, replacement, salvage } = task;
  const results = new Map<Action, WriteResult>();
  const conclude = (conclusion: Conclusion): Entry => {
    run.state = { ...run.state, conclusions: new Map([...run.state.conclusions, [step.key, conclusion]]) };
    if (conclusion.cancelled) return { ...entry, results, status: 'cancelled', detail: conclusion.cancelled };
    if ([...results.values()].some(wentWrong)) return withResults(entry, results);
    return { ...entry, results, status: conclusion.result === 'lost' ? 'failed' : 'applied' };
  };
  const soFar = (): Entry => (results.size > 0 ? { ...entry, results, status: 'uncertain' } : entry);
  const whileWriting = async (write: () => Promise<Entry>): Promise<Entry> => {
    run.underWay = soFar;
    try {
      return await write();
    } finally {
      run.underWay = undefined;
      run.state = withEntry(run.state, soFar());
    }
  };
  if (salvage?.does === 'save') {
    const folder = manifestsFolder(site.journals, salvage.container);
    const about = {
      home: homeOf(run.seen.view, salvage.container),
      savedAt: new Date(site.serverTime()).toISOString(),
    };
    await saveManifests(folder, site.captureOf(salvage.container), about);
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
        site.captureOf(salvage.container),
        results.set.bind(results),
      );
      return withResults(entry, results);
    });
  }
  if (!replacement) {
    await rememberReleased(site, run.seen.view, recorder.channel.run, run.state.tasks.values(), step);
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
  const checked = replacement.content ? entry : await check(site, around.clock, run.seen, task, entry);
  if (checked.status === 'refused')
    return {
      ...checked,
      status: 'failed',
      detail: `This step changed nothing, because its dry run was refused. ${checked.detail}`,
    };
  await recorder.beforeWriting();
  const place: Workplace = {
    ...{ site, recorder, timeout, signal: around.signal, progress: around.dialogue.progress },
    passGate(again, followUps) {
      if (again) run.outdateReading();
      return passGate(run, step, followUps);
    },
  };
  const [{ view }, note] = [run.seen, results.set.bind(results)];
  return whileWriting(async () =>
    conclude(
      await (isSnapshotPair(replacement)
        ? replaceSnapshot(place, view, task, replacement, note)
        : replace(place, view, task, replacement, note)),
    ),
  );
}

export function rescue(
  first: Sight,
  timeout: number,
  around: Surroundings<RescueOutcome> & { site: Site },
): Promise<RescueOutcome> {
  const { site, clock, dialogue } = around;
  const recorder = recorderFor(site, clock, dialogue.journalAt);
  const job: Job<RescueState, Sight> = {
    goal: rescuing,
    async read(step) {
      const { tasks, verdicts } = run.state;
      const wanted = ({ step: { key } }: Task): boolean => (step ? key === step.key : !tasks.has(key));
      return (verdicts.length === 0 && (await site.glance(wanted))) || site.look();
    },
    termsOf: () => ({ retainVolumes: false, grants: false }),
    recordOf: (_, entry) => told(entry),
    carryOut(_, entry) {
      const task = run.state.tasks.get(entry.step.key);
      return task && carryOut(run, site, timeout, task, entry);
    },
  };
  const run: RescueRun = new Run(
    job,
    around,
    recorder,
    startRescue(recorder.channel.run, clock.now() + timeout),
    first,
  );
  const sumUp = (state: RescueState, ending: Ending): RescueOutcome => {
    const ended = (['stopped', 'interrupted', 'unconfirmed', 'failed'] as const).find(
      (each) => each === ending,
    );
    return outcomeOf(site.scope, run.seen.view, state.entries, verdictsOf(state), ended ?? 'finished');
  };
  dialogue.begin(sumUp(run.state, 'no-more-steps'));
  return runToEnd(run, around, sumUp);
}
