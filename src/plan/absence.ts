import { traitsOf } from '../causes/registry.ts';
import type { Diagnosis } from '../diagnosis/diagnose.ts';
import { age } from '../text/phrases.ts';
import type { Step } from './step.ts';

/** The time since which each pending finalizer's controller has been missing, by the server's clock. */
export type Absences = ReadonlyMap<string, number>;

/** Returns the absences. If no trace dates one, it counts from the first of the consecutive scans that show it. */
export function controllerAbsences({ graph, view }: Diagnosis, before: Absences = new Map()): Absences {
  return new Map(
    graph.blockages.flatMap(({ finding, chainEnd, finalizer }) => {
      if (!traitsOf(finding).permitsRemoval || finding.confidence === 'possible') return [];
      const key = `${chainEnd.uid}|${finalizer}`;
      return [
        [key, Math.min(view.now, Date.parse(finding.goneSince ?? '') || (before.get(key) ?? view.now))],
      ];
    }),
  );
}

/** Returns the ms left until the controller has been missing for --stuck-after. A reinstall looks like a removal. */
export function reinstallWaitMs(step: Step, absences: Absences, { view, stuckAfter }: Diagnosis): number {
  if (step.origin !== 'cause') return 0;
  return step.actions.reduce((longest, action) => {
    const since =
      'finalizer' in action ? absences.get(`${action.target.uid}|${action.finalizer}`) : undefined;
    return since === undefined ? longest : Math.max(longest, since + stuckAfter - view.now);
  }, 0);
}

export function describeReinstallWait(wait: number): string {
  return `Waiting ${age(wait + 999)} in case the operator is being reinstalled.`;
}
