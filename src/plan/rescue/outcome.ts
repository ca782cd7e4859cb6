import { coverageOf } from '../../diagnosis/diagnose.ts';
import type { Scope } from '../../diagnosis/scope.ts';
import { idOf } from '../../snapshot/object-index.ts';
import type { View } from '../../snapshot/view.ts';
import type { Entry } from '../ledger.ts';
import { recordOf, type StepRecord } from '../outcome.ts';
import type { RescueState } from './goal.ts';
import { conclusionsOf } from './goal.ts';
import type { RescueOutcome, RescueVerdict } from './task.ts';

/** Returns the record of a rescue step. Rescue steps unblock no objects, so no kinds need to be looked up. */
export const rescueStepRecord = (entry: Entry): StepRecord => recordOf({ kinds: new Map() }, entry);

export function rescueOutcomeOf(
  scope: Scope,
  view: View,
  entries: readonly Entry[],
  verdicts: RescueVerdict[],
  ended: RescueOutcome['ended'],
): RescueOutcome {
  return {
    schemaVersion: 1,
    source: view.snapshot.source,
    scope: { description: scope.description, arguments: scope.arguments },
    coverage: coverageOf(view),
    dryRun: ended === 'dry-run',
    steps: entries.map(rescueStepRecord),
    ended,
    objects: verdicts.map(({ ref, ...rest }) => ({ id: idOf(ref), ...view.nameOf(ref), ...rest })),
  };
}

/** Merges the results of the tasks with the problems that the plan found, such as a disk that could not be kept. */
export function verdictsOf(state: RescueState): RescueVerdict[] {
  const conclusions = conclusionsOf(state);
  const verdicts = new Map(conclusions);
  for (const { ref, result, advice } of state.verdicts) {
    const known = conclusions.get(idOf(ref));
    const merged = known && result !== 'refused' && result !== 'unverified' ? known.result : result;
    verdicts.set(idOf(ref), {
      ref,
      result: merged === 'planned' ? 'unfinished' : merged,
      // The plan and a write may have produced the same advice.
      advice: [
        ...(known?.advice ?? []),
        ...advice.filter(({ text }) => !known?.advice.some((each) => each.text === text)),
      ],
    });
  }
  return [...verdicts.values()];
}
