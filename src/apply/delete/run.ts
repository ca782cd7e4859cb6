import { commandFor, targetOf } from '../../actions/action.ts';
import { agendaFor } from '../../plan/agenda.ts';
import { deleting, startDelete } from '../../plan/delete/deleting.ts';
import { deleteOutcomeOf } from '../../plan/delete/outcome.ts';
import { carriersIn } from '../../plan/delete/progress.ts';
import type { DeleteReading } from '../../plan/delete/reading.ts';
import { type DeleteState, isUninstall } from '../../plan/delete/state.ts';
import { stageSteps } from '../../plan/delete/steps.ts';
import { admit, type Entry, OUTDATED, type WriteResult, withResults } from '../../plan/ledger.ts';
import type { Ending } from '../../plan/next.ts';
import { type Outcome, recordOf } from '../../plan/outcome.ts';
import type { Policy } from '../../plan/policy.ts';
import { plainStep, type Refused, type Step } from '../../plan/step.ts';
import type { Clock } from '../clock.ts';
import { runToEnd } from '../driver.ts';
import { checkOnServer } from '../dry-run.ts';
import { applyStep, passGate } from '../gate.ts';
import { newRunId, recorderFor } from '../recorder.ts';
import { type Job, Run, type Surroundings, takenBackIn } from '../run.ts';
import type { Helm } from './helm.ts';
import type { Site, Start } from './site.ts';

const POLL = 200;
const WATCHED = 20;
const SHORTEST_HOOK = 10_000;

export function runDelete(
  start: Start,
  policy: Policy,
  timeout: number,
  around: Surroundings<Outcome> & { site: Site },
): Promise<Outcome> {
  const { site, clock, dialogue, signal } = around;
  const { target, first, traces } = start;
  const recorder = recorderFor(site, clock, dialogue.journalAt);
  const job: Job<DeleteState, DeleteReading> = {
    goal: deleting,
    read: (step) => site.look(run.state, !step && clock.now() > run.state.deadline, traces),
    async pause(longest, awaited) {
      const until = clock.now() + longest;
      // Every object must be deleted before the run continues, so polling a few of them is enough.
      for (const object of awaited.slice(-WATCHED))
        while (clock.now() < until && !(await site.isGone(object))) await clock.sleep(POLL, signal);
      // Always sleep, so that objects that were already absent do not cause back-to-back scans.
      await clock.sleep(
        awaited.length === 0 ? longest : awaited.length > WATCHED ? POLL * 5 : POLL / 4,
        signal,
      );
    },
    termsOf: (state) => state.policy,
    recordOf,
    carryOut: (_, entry) =>
      site.helm && entry.step.origin === 'delete' ? stageOfRelease(run, entry, site.helm) : undefined,
  };
  const run: Run<DeleteState, DeleteReading> = new Run(
    job,
    around,
    recorder,
    startDelete(recorder.channel.run, first, target, policy),
    first,
  );
  const sumUp = (state: DeleteState, ending: Ending): Outcome => ({
    ...deleteOutcomeOf(state, run.seen, ending, traces),
    takenBack: takenBackIn(run),
  });
  dialogue.begin(first.report);
  return runToEnd(run, around, sumUp, async () => {
    if (run.state.refusals.length > 0) return 'refused';
    const refusals = await refusedCarriers(start, site, clock);
    run.state = { ...run.state, refusals };
    if (refusals.length > 0) return 'refused';
    const steps = stageSteps(first, target, policy);
    const isAllowed = steps.every(({ heldBack }) => !heldBack);
    if (isAllowed) dialogue.preview(steps);
    // A saved plan has already answered this question.
    const answer = policy.saved || !isAllowed ? 'no' : await dialogue.wantsRetain({ steps });
    const retainVolumes = answer === 'yes' || policy.retainVolumes;
    run.state = { ...run.state, policy: { ...policy, retainVolumes }, deadline: clock.now() + timeout };
    return answer === 'stop' ? 'stopped' : undefined;
  });
}

/**
 * Dry-runs the delete of each Namespace or other object that deletes others with it. Do not empty a Namespace for a
 * user who cannot delete it: their own `kubectl delete` would have deleted nothing.
 */
async function refusedCarriers({ first, target }: Start, site: Site, clock: Clock): Promise<Refused[]> {
  const { view, progress } = first;
  const steps = carriersIn(progress).map((object) =>
    plainStep({
      ...{ key: object.uid, origin: 'delete', summary: view.label(object), reason: '', risk: 'repair' },
      actions: [
        { do: 'delete', target: targetOf(view, object), force: false, propagation: target.propagation },
      ],
    }),
  );
  const checked = await checkOnServer(admit([], steps), view, site, clock, newRunId());
  return checked.flatMap(({ status, step, detail }) =>
    status === 'refused'
      ? {
          reason: `The API server would refuse to delete ${step.summary}, so the objects that would be deleted with it are left alone too: ${detail}`,
        }
      : [],
  );
}

/**
 * Applies one stage of deleting a release, unless the release has changed since the run began. Helm makes the writes
 * of the last stage, after the safety kernel has authorized them.
 */
async function stageOfRelease(
  run: Run<DeleteState, DeleteReading>,
  entry: Entry,
  helm: Helm,
): Promise<Entry> {
  const { step } = entry;
  const { signal, dialogue, clock } = run.around;
  const ending = (result: WriteResult): Entry =>
    withResults(entry, new Map(step.actions.map((action) => [action, result])));
  const { release } = run.state.target;
  if (release && (await helm.find(release))?.revision !== release.revision) {
    const detail = 'the release was changed, uninstalled or reinstalled after this run began';
    return { ...entry, status: 'held-back', detail };
  }
  if (!step.actions.some(isUninstall)) return applyStep(run, entry);
  const passed = await passGate(run, step);
  if ('refused' in passed) return ending({ ...OUTDATED, detail: passed.refused });
  const timeout = Math.max(run.state.deadline - clock.now(), SHORTEST_HOOK);
  await run.recorder.beforeWriting();
  const cutShort = ending({ status: 'uncertain', detail: 'the run ended before helm uninstall finished' });
  run.underWay = () => cutShort;
  try {
    for (const action of passed.actions) {
      await run.recorder.channel.record({
        type: 'write',
        step: step.summary,
        risk: step.risk,
        reason: step.reason,
        action,
      });
      dialogue.progress('Running helm uninstall');
      const error = await helm.run(commandFor(action), timeout, signal);
      if (error) return signal.aborted ? cutShort : ending({ status: 'failed', detail: error });
    }
    return ending({ status: 'done' });
  } finally {
    run.underWay = undefined;
  }
}

/** Dry-runs every stage on the server, and the fixes for objects that are already stuck. */
export async function deleteDryRun(
  start: Start,
  policy: Policy,
  site: Site,
  clock: Clock,
): Promise<{ outcome: Outcome; steps: Step[] }> {
  const { target, first, traces } = start;
  const state = startDelete(newRunId(), first, target, policy);
  const refusals = state.refusals.length > 0 ? state.refusals : await refusedCarriers(start, site, clock);
  const planned =
    refusals.length > 0 ? [] : admit([], [...agendaFor(first, policy), ...stageSteps(first, target, policy)]);
  const checked = await checkOnServer(planned, first.view, site, clock, state.run);
  // A webhook may refuse a delete only while the objects of an earlier stage still exist.
  const firstStage = planned.find(({ step }) => step.origin === 'delete')?.id ?? 0;
  const entries = checked.map(
    (entry): Entry =>
      entry.status === 'refused' && entry.step.origin === 'delete' && entry.id > firstStage
        ? {
            ...entry,
            status: 'unchecked',
            detail: `The API server refuses this step while the earlier steps have not run: ${entry.detail}`,
          }
        : entry,
  );
  return {
    outcome: deleteOutcomeOf({ ...state, entries, refusals }, first, 'dry-run', traces),
    steps: planned.map(({ step }) => step),
  };
}
