import { writtenBy } from '../actions/effects.ts';
import type { Risk } from '../model/report.ts';
import { exceeds, highestRisk } from '../model/risk.ts';
import { idOf } from '../snapshot/object-index.ts';
import { count } from '../text/phrases.ts';
import { addToLedger, type Entry } from './ledger.ts';
import type { Policy } from './policy.ts';
import type { Step } from './step.ts';

/** Adds steps to the ledger. Holds back all of the first step that would exceed --max-changes, and every later one. */
export function addWithinMaxChanges(
  ledger: readonly Entry[],
  steps: readonly Step[],
  { maxChanges, maxRisk }: Policy,
): Entry[] {
  const admitted = addToLedger(ledger, steps);
  if (maxChanges === undefined) return admitted;
  // Count failed writes too, since they may have been applied.
  const tried = ledger.flatMap(({ results }) =>
    [...results].flatMap(([action, { status }]) => (status === 'skipped' ? [] : action)),
  );
  const changed = new Set(tried.flatMap((each) => writtenBy(each)).map(idOf));
  const overLimit = new Set<string>();
  for (const { step } of admitted.slice(ledger.length)) {
    if (step.heldBack) continue;
    for (const ref of step.actions.flatMap((each) => writtenBy(each))) changed.add(idOf(ref));
    if (changed.size > maxChanges) overLimit.add(step.key);
  }
  const heldBack = {
    reason: `The run would change ${count(changed.size, 'object')}, but --max-changes is ${maxChanges}.`,
    flags: `--max-changes ${changed.size}`,
  };
  // The flags that allow one step allow others too, so the suggested limit must cover all of them.
  const needed = (risk: Risk): number => {
    const allowed = steps.filter((step) => step.heldBack?.flags && !exceeds(step.risk, risk));
    return new Set([
      ...changed,
      ...allowed.flatMap(({ actions }) => actions.flatMap((each) => writtenBy(each)).map(idOf)),
    ]).size;
  };
  const sizes = new Map(
    [...new Set(steps.map(({ risk }) => risk))].map((risk) => [risk, needed(highestRisk([risk, maxRisk]))]),
  );
  const bounded = (step: Step): Step => {
    if (overLimit.has(step.key)) return { ...step, heldBack };
    const size = sizes.get(step.risk) ?? 0;
    return step.heldBack?.flags && size > maxChanges
      ? { ...step, heldBack: { ...step.heldBack, flags: `${step.heldBack.flags} --max-changes ${size}` } }
      : step;
  };
  return addToLedger(ledger, steps.map(bounded));
}
