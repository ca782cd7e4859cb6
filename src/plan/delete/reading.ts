import { diagnose, type Query } from '../../diagnosis/diagnose.ts';
import { withPruned } from '../../preflight/cleanup.ts';
import type { View } from '../../snapshot/view.ts';
import type { Observation } from '../policy.ts';
import { awaitedLater, type Detour } from './detours.ts';
import { type Progress, progressOf } from './progress.ts';
import { againstRecreation } from './recreation.ts';
import type { Course } from './state.ts';

/** Most cleanups have ended by then, and so never cost a diagnosis. */
const EXAMINE_AFTER = 10_000;

/** One reading of the cluster, as `delete` sees it. */
export type DeleteReading = Observation & {
  progress: Progress;
  detour?: Detour;
  /** Why a controller that creates objects again ends the run. */
  recreation?: string;
  /** The time is up, so the diagnosis is all that is left to give. No step rests on it. */
  last: boolean;
};

export function readingOf(view: View, course: Course, query: Query, last: boolean): DeleteReading {
  const progress = progressOf(view, course);
  const { request, stages } = progress;
  const terminating = [...request.own.objects, ...stages.flatMap(({ objects }) => objects)].filter(
    ({ deletionTimestamp }) => deletionTimestamp,
  );
  const denied = (stages[0]?.objects ?? []).filter((each) => progress.denials.has(each));
  const stuckAfter = last ? 0 : query.stuckAfter;
  const diagnosis = diagnose(view, {
    scope: query.scope,
    stuckAfter,
    target: {
      objects: [...new Set([...terminating, ...denied])],
      covers: request.premises.covers,
      // This stands for consent, so unlike a footprint it has nothing that only waits on the target.
      ordered: withPruned(view, request.own, ['waiter']),
      examineAfter: Math.min(EXAMINE_AFTER, stuckAfter),
    },
  });
  const against = againstRecreation(progress, course);
  if (typeof against === 'string') return { ...diagnosis, progress, last, recreation: against };
  return { ...diagnosis, progress, last, detour: against ?? awaitedLater(diagnosis, progress) };
}
