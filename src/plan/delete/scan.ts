import { diagnose, type Query } from '../../diagnosis/diagnose.ts';
import { withPruned } from '../../preflight/cleanup.ts';
import type { View } from '../../snapshot/view.ts';
import type { Observation } from '../policy.ts';
import { awaitedInLaterStage, type EarlyDelete } from './early-deletes.ts';
import { type Progress, progressOf } from './progress.ts';
import { handleRecreation } from './recreation.ts';
import type { DeleteHistory } from './state.ts';

/** The ms to wait before diagnosing a deletion. Most cleanups finish sooner, and never need a diagnosis. */
const DIAGNOSE_AFTER_MS = 10_000;

/** One scan of the cluster, with the progress of the `delete`. */
export type DeleteScan = Observation & {
  progress: Progress;
  earlyDelete?: EarlyDelete;
  /** The reason to end the run, if a controller is recreating objects. */
  recreation?: string;
  /** True after the timeout. The scan is then only for the final diagnosis, and no step is based on it. */
  last: boolean;
};

export function deleteScanOf(view: View, history: DeleteHistory, query: Query, last: boolean): DeleteScan {
  const progress = progressOf(view, history);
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
      examineAfter: Math.min(DIAGNOSE_AFTER_MS, stuckAfter),
    },
  });
  const response = handleRecreation(progress, history);
  if (typeof response === 'string') return { ...diagnosis, progress, last, recreation: response };
  return { ...diagnosis, progress, last, earlyDelete: response ?? awaitedInLaterStage(diagnosis, progress) };
}
