import { diagnose, type Query } from '../../diagnosis/diagnose.ts';
import { withPruned } from '../../preflight/cleanup.ts';
import type { View } from '../../snapshot/view.ts';
import type { Observation } from '../policy.ts';
import { awaitedLater, type Detour } from './detours.ts';
import { type Progress, progressOf } from './progress.ts';
import { againstRecreation } from './recreation.ts';
import type { Course } from './state.ts';

/** The ms to wait before diagnosing a deletion. Most cleanups finish sooner, and never need a diagnosis. */
const EXAMINE_AFTER = 10_000;

/** One scan of the cluster, with the progress of the `delete`. */
export type DeleteReading = Observation & {
  progress: Progress;
  detour?: Detour;
  /** The reason to end the run, if a controller is recreating objects. */
  recreation?: string;
  /** True after the timeout. The scan is then only for the final diagnosis, and no step is based on it. */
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
      // `ordered` represents consent, so unlike a footprint it omits objects that only wait for the target.
      ordered: withPruned(view, request.own, ['waiter']),
      examineAfter: Math.min(EXAMINE_AFTER, stuckAfter),
    },
  });
  const against = againstRecreation(progress, course);
  if (typeof against === 'string') return { ...diagnosis, progress, last, recreation: against };
  return { ...diagnosis, progress, last, detour: against ?? awaitedLater(diagnosis, progress) };
}
