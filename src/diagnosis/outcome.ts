import type { Held } from '../actions/change.ts';
import { listed, type Traits } from '../causes/cause.ts';
import type { Finding } from '../causes/finding.ts';
import { type Ranked, ranking, traitsOf } from '../causes/registry.ts';
import type { Wait } from '../graph/wait.ts';

/** A finding, pinned to the object at the end of the chain. */
export interface Blockage extends Held {
  finding: Finding;
}

/** What keeps one finalizer, or a pod's kubelet, from finishing. */
export interface Outcome {
  blockages: Blockage[];
  waits: Wait[];
  /** A rule decided, so nothing else is to be asked about the object. */
  decided?: boolean;
  /** When nothing explains it yet: whom it may be waiting for, surest first, and what to say otherwise. */
  open?: { guesses: Wait[][]; fallback: Blockage };
}

/**
 * Asks the rules for a subject in their rank. With `explained`, something else accounts for the wait, and only
 * faults in plain sight are sought.
 */
export function applyRules<S extends keyof Ranked>(name: S, subject: Ranked[S], explained = false): Outcome {
  const outcome: Outcome = { blockages: [], waits: [] };
  const findings: Finding[] = [];
  for (const { role, find } of ranking[name]) {
    if ((role === 'otherwise' || role === 'guess') && (explained || findings.length > 0)) continue;
    const found = listed(find(subject, findings));
    for (const each of found) {
      if ('on' in each) {
        outcome.waits.push(each);
        continue;
      }
      const finalizer = 'finalizer' in subject && !each.holder ? subject.finalizer : undefined;
      const { stopsController } = traitsOf(each);
      const blockage = { finding: each, holder: each.holder ?? subject.object, finalizer, stopsController };
      if (role === 'guess') return { ...outcome, open: { guesses: [], fallback: blockage } };
      findings.push(each);
      outcome.blockages.push(blockage);
    }
    if (found.length > 0 && role !== 'beside') return Object.assign(outcome, { decided: true });
  }
  return outcome;
}

export function without({ blockages, waits }: Outcome, trait: keyof Traits): Outcome {
  return { blockages: blockages.filter(({ finding }) => !traitsOf(finding)[trait]), waits };
}

/** Beside a cause that explains the wait, a guess is only noise. */
export function definite({ blockages, waits }: Outcome): Outcome {
  return { blockages: blockages.filter(({ finding }) => finding.confidence !== 'possible'), waits };
}
