import type { Action } from '../../actions/action.ts';
import { describeAction } from '../../actions/action.ts';
import { effectsOf, writtenBy } from '../../actions/effects.ts';
import { idOf } from '../../snapshot/object-index.ts';
import type { ObjectRef } from '../../snapshot/question.ts';
import type { Entry } from '../ledger.ts';
import { succeeded } from '../ledger.ts';
import type { Goal, Review, RunState } from '../next.ts';
import { statusWords } from '../run-summary.ts';
import type { Step } from '../step.ts';
import { isContainer } from './obstacles.ts';
import type { Conclusion, PlannedScan, RescueTask, RescueVerdict } from './task.ts';

/** The planned and completed work of a `rescue` run. Tasks and conclusions are keyed by step key. */
export type RescueState = RunState &
  Readonly<{
    tasks: ReadonlyMap<string, RescueTask>;
    conclusions: ReadonlyMap<string, Conclusion>;
    /** The verdicts of the last plan. Empty after a partial scan. */
    verdicts: RescueVerdict[];
  }>;

export const startRescue = (run: string, deadline: number): RescueState => ({
  ...{ run, deadline, entries: [], rounds: 0 },
  ...{ tasks: new Map(), conclusions: new Map(), verdicts: [] },
});

/** The goal of `rescue`. Each task is confirmed and applied once. */
export const rescueGoal: Goal<RescueState, PlannedScan> = {
  plan(state, { tasks: all, verdicts }) {
    const tasks = all.filter(({ step }) => !state.tasks.has(step.key));
    const keys = [...state.entries, ...tasks].map(({ step }) => step.key);
    const entries = tasks.map(
      ({ step }, index): Entry => ({
        id: state.entries.length + index + 1,
        step,
        after: step.after.map((key) => keys.indexOf(key) + 1),
        status: 'planned',
        results: new Map(),
      }),
    );
    return {
      ...state,
      verdicts,
      entries: [...state.entries, ...entries],
      tasks: new Map([...state.tasks, ...tasks.map((task) => [task.step.key, task] as const)]),
    };
  },
  whyPostponed: () => undefined,
  review: (state, fresh, step) => [state, review(state, fresh, step)],
  afterRound(state, { awaited = [] }, now) {
    const taken = state.entries.slice(state.round?.from);
    // An object may have been refused because of an owner that has now been rescued.
    const anyRescued = [...state.conclusions.values()].some(({ result }) => result === 'rescued');
    // The verdict on a Namespace or CRD needs a scan that shows the result of the steps.
    const isOpen =
      state.verdicts.length === 0 ||
      taken.some((entry) => succeeded(entry) && state.tasks.get(entry.step.key)?.serves.some(isContainer)) ||
      (anyRescued && state.verdicts.some(({ result }) => result === 'refused'));
    if (taken.length > 0 && isOpen) return [state, { to: 'look', after: 0, awaited: [] }];
    return awaited.length > 0 && now < state.deadline
      ? [state, { to: 'look', after: 1000, awaited }]
      : [state, { to: 'end', ending: 'no-more-steps' }];
  },
};

/** Checks a step against a new scan. A replacement uses the new plan's actions, to reveal attached dependents. */
function review({ tasks, run }: RescueState, { view, ...fresh }: PlannedScan, step: Step): Review {
  const target = tasks.get(step.key)?.replacement?.target;
  const allowing = (actions: readonly Action[]): Review => ({
    actions,
    effects: actions.flatMap((action) => effectsOf(view, action, run)),
  });
  if (!target) return allowing(step.actions);
  const task = fresh.tasks.find((each) => each.step.key === step.key);
  if (task?.replacement?.target.uid !== target.uid) {
    const verdict = fresh.verdicts.find(({ ref }) => idOf(ref) === idOf(target));
    return {
      refused:
        verdict?.advice[0]?.text.replace(/:$/, '.') ??
        'The object is no longer the one that this step was planned for.',
    };
  }
  if (task.step.after.length > 0)
    return { refused: 'The PV or VolumeSnapshotContent is not set to Retain, or is being deleted.' };
  const shapeOf = (action: Action): string => `${action.do}|${writtenBy(action).map(idOf)}`;
  const confirmed = new Set(step.actions.map(shapeOf));
  const added = task.step.actions.find((action) => !confirmed.has(shapeOf(action)));
  if (added)
    return { refused: `The rescue now needs a change that was not confirmed: ${describeAction(added)}.` };
  // The confirmed writes are the ones that are sent, and each one skips work that is already done.
  const effects = [...step.actions, ...task.step.actions].flatMap((action) => effectsOf(view, action, run));
  return { actions: task.step.actions, effects };
}

/** Returns the result so far for each object that a task serves. */
export function conclusionsOf({ entries, tasks, conclusions }: RescueState): Map<string, RescueVerdict> {
  const verdicts = new Map<string, RescueVerdict>();
  const conclude = (serves: ObjectRef[], { result, advice }: Conclusion): void => {
    for (const ref of serves) {
      // Saved manifests do not make up for a disk that was not kept.
      const earlier = verdicts.get(idOf(ref));
      verdicts.set(idOf(ref), {
        ref,
        result: earlier?.result ?? result,
        advice: [...(earlier?.advice ?? []), ...advice],
      });
    }
  };
  for (const entry of entries) {
    const { id, status, detail, step, endedAt } = entry;
    const [serves = [], conclusion] = [tasks.get(step.key)?.serves, conclusions.get(step.key)];
    // A PV may have been Released between the scan and its switch to Retain.
    const doubts = [...entry.results.values()].flatMap(({ doubt }) =>
      doubt && !conclusion ? { text: doubt } : [],
    );
    if (doubts.length > 0 && succeeded(entry)) conclude(serves, { result: 'unverified', advice: doubts });
    if (conclusion) conclude(serves, conclusion);
    const isExplained = serves.some((ref) => verdicts.get(idOf(ref))?.advice.length);
    if (endedAt !== undefined && !succeeded(entry) && !isExplained)
      conclude(serves, {
        result: 'unfinished',
        advice: [{ text: `Step ${id} ${statusWords(status)}${detail ? `: ${detail}` : '.'}` }],
      });
  }
  return verdicts;
}
