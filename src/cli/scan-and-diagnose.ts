import { snapshotOf } from '../collect/collect.ts';
import { completeSnapshot, diagnoseLive, scanAfterWaiting } from '../collect/live.ts';
import { checkSuspects, suspectsIn } from '../diagnosis/culprits.ts';
import { type Diagnosis, diagnose } from '../diagnosis/diagnose.ts';
import { pickedReport, picking } from '../diagnosis/picking.ts';
import { type Scope, scopeOf } from '../diagnosis/scope.ts';
import type { Report } from '../model/report.ts';
import { teardownOf } from '../preflight/teardown.ts';
import type { Snapshot } from '../snapshot/schema/snapshot.ts';
import { View } from '../snapshot/view.ts';
import type { ClusterFlags, SourceFlags } from './flags.ts';
import type { Io } from './io.ts';
import { catalogFor, inContext, loadSnapshot, originOf, viewOf, withCluster } from './session.ts';

export interface ScanAndDiagnoseFlags extends ClusterFlags, SourceFlags {
  selector?: string;
  cause?: string[];
  stuckAfter: number;
  probe: boolean;
  wait?: number;
}

/** Scans a cluster, or reads a snapshot or dump, and returns the report. */
export async function scanAndDiagnose(
  words: string[],
  flags: ScanAndDiagnoseFlags,
  io: Io,
  keepSnapshot = false,
): Promise<{ report: Report; snapshot?: Snapshot }> {
  const hasWaitFlag = flags.wait !== undefined;
  const { scope: given, picks } = picking(scopeOf(words, flags, hasWaitFlag), flags.cause);
  const stuckAfter = hasWaitFlag ? 0 : flags.stuckAfter;
  const catalog = await catalogFor(flags);
  // Allow a missing target for now: a deleted node or operator can still be the cause of other stuck objects.
  const allowingMissingTargets = (scope: Scope): Scope => ({
    ...scope,
    mayBeGone: hasWaitFlag || scope.targets.some(({ name }) => name),
  });
  const reportOn = (diagnosis: Diagnosis, scope: Scope): Report => {
    checkSuspects(diagnosis.view, scope, diagnosis.notBlocking);
    const report = { ...diagnosis.report, teardown: teardownOf(diagnosis) };
    return picks ? pickedReport(report, diagnosis.causes) : report;
  };
  if (originOf(flags).length > 0) {
    const snapshot = await loadSnapshot(flags, io, catalog);
    const view = viewOf(snapshot, catalog);
    const query = {
      scope: allowingMissingTargets(given),
      stuckAfter,
      picks,
      suspects: suspectsIn(view, given),
    };
    return { snapshot, report: reportOn(diagnose(view, query), given) };
  }
  return withCluster(flags, io, async (connection, progress) => {
    const scope = inContext(given, flags, connection);
    const options = {
      scope: allowingMissingTargets(scope),
      catalog,
      probe: flags.probe,
      progress: progress.update,
      readOnly: true,
      // Skip the look-ahead with --wait, which scans the cluster repeatedly.
      prefetchAfterMs: hasWaitFlag ? undefined : stuckAfter,
    };
    const collection = await scanAfterWaiting(connection, options, flags.wait ?? 0);
    const suspects = suspectsIn(new View(collection.snapshot, collection.objects, catalog), scope);
    if (keepSnapshot) await completeSnapshot(collection, options);
    // A target that the metadata scan saw and that no longer exists has finished deleting.
    const diagnosis = await diagnoseLive(collection, options, {
      scope: { ...scope, mayBeGone: true },
      stuckAfter,
      picks,
      suspects,
    });
    return {
      report: reportOn(diagnosis, scope),
      snapshot: keepSnapshot ? snapshotOf(collection) : undefined,
    };
  });
}
