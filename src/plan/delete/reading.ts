import { diagnose, type Query } from '../../diagnosis/diagnose.ts';
import { effectsOfStages } from '../../preflight/order.ts';
import { reachOf } from '../../safety/reach.ts';
import { Tie } from '../../safety/ties.ts';
import type { View } from '../../snapshot/view.ts';
import { wentWrong } from '../ledger.ts';
import type { Observation } from '../policy.ts';
import { awaitedLater, type Detour } from './detours.ts';
import { type Progress, progressOf, stillThere } from './progress.ts';
import { againstRecreation } from './recreation.ts';
import { attemptsIn, type Course } from './state.ts';

/** Most cleanups have ended by then, and so never cost a diagnosis. */
const EXAMINE_AFTER = 10_000;

export interface Timing {
  /** The time is up, so the diagnosis is all that is left to give. No step rests on it. */
  last: boolean;
  /** The stage has stood still for half of the time that it had. */
  impatient: boolean;
}

/** One reading of the cluster, as `delete` sees it. */
export type DeleteReading = Observation & {
  progress: Progress;
  detour?: Detour;
  /** Why a controller that creates objects again ends the run. */
  recreation?: string;
  last: boolean;
};

export function readingOf(
  view: View,
  course: Course,
  query: Query,
  { last, impatient }: Timing,
): DeleteReading {
  const progress = progressOf(view, course);
  const { request, stages } = progress;
  const failed = [...attemptsIn(course.entries).values()].flatMap(({ object, result }) =>
    wentWrong(result) ? object : [],
  );
  const terminating = [...request.own.objects, ...stages.flatMap(({ objects }) => objects)].filter(
    ({ deletionTimestamp }) => deletionTimestamp,
  );
  const stuckAfter = last ? 0 : query.stuckAfter;
  const diagnosis = diagnose(view, {
    scope: query.scope,
    stuckAfter,
    target: {
      objects: [...new Set([...terminating, ...stillThere(view, failed)])],
      covers: request.premises.covers,
      ordered: reachOf(view, effectsOfStages([request.own]), request.premises, Tie.field).deletions,
      examineAfter: Math.min(EXAMINE_AFTER, stuckAfter),
    },
  });
  const against = againstRecreation(progress, course);
  if (typeof against === 'string') return { ...diagnosis, progress, last, recreation: against };
  return { ...diagnosis, progress, last, detour: against ?? awaitedLater(diagnosis, progress, impatient) };
}
