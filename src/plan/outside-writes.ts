import { writtenBy } from '../actions/effects.ts';
import type { Diagnosis } from '../diagnosis/diagnose.ts';
import type { ObjectRef } from '../snapshot/question.ts';
import { listOf } from '../text/phrases.ts';
import type { Step } from './step.ts';

export function withOutsideWritesMarked({ view, bounds, stakes }: Diagnosis, step: Step): Step {
  const retains = step.origin === 'retention';
  // A PV is in scope if its PVC is.
  const covers = (ref: ObjectRef): boolean => {
    const volume = retains && view.objects.get(ref);
    return bounds.covers(ref) || (!!volume && stakes.covers(volume));
  };
  const outside = step.actions.filter((action) => !writtenBy(action).every(covers));
  if (outside.length === 0) return step;
  const names = outside.flatMap((action) =>
    writtenBy(action).map((ref) => ('target' in action ? view.label(ref) : `a new ${view.nameOf(ref).kind}`)),
  );
  const mark = `Writes outside the scope: ${listOf([...new Set(names)], retains ? names.length : undefined)}.`;
  return {
    ...step,
    writesOutside: new Set(outside),
    warning: step.warning ? `${mark} ${step.warning}` : mark,
  };
}
