import type { FixSubject } from '../actions/change.ts';
import { type Traits, toList } from '../causes/cause.ts';
import type { Finding } from '../causes/finding.ts';
import { type Ranked, ranking, traitsOf } from '../causes/registry.ts';
import type { Wait } from '../graph/wait.ts';

/** A finding, attached to the object at the end of the chain. */
export interface Blockage extends FixSubject {
  finding: Finding;
}

/** The result of examining one finalizer, or a pod's kubelet. */
export interface Outcome {
  blockages: Blockage[];
  waits: Wait[];
  /** True if a rule decided, so no further rules should run on the object. */
  decided?: boolean;
  /** Set if there is no cause yet: the inferred waits, most certain first, and the finding to use if none applies. */
  open?: { guesses: Wait[][]; fallback: Blockage };
}

/**
 * Runs the rules for a subject in rank order. With `explained`, the wait already has an explanation, so fallback
 * rules and guesses are skipped.
 */
export function applyRules<S extends keyof Ranked>(name: S, subject: Ranked[S], explained = false): Outcome {
  const outcome: Outcome = { blockages: [], waits: [] };
  const findings: Finding[] = [];
  for (const { role, find } of ranking[name]) {
    if ((role === 'otherwise' || role === 'guess') && (explained || findings.length > 0)) continue;
    const found = toList(find(subject, findings));
    for (const each of found) {
      if ('on' in each) {
        outcome.waits.push(each);
        continue;
      }
      const finalizer = 'finalizer' in subject && !each.chainEnd ? subject.finalizer : undefined;
      const { stopsController } = traitsOf(each);
      const blockage = {
        finding: each,
        chainEnd: each.chainEnd ?? subject.object,
        finalizer,
        stopsController,
      };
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

/** Drops `possible` findings, which are only noise next to a cause that explains the wait. */
export function withoutPossibleFindings({ blockages, waits }: Outcome): Outcome {
  return { blockages: blockages.filter(({ finding }) => finding.confidence !== 'possible'), waits };
}
