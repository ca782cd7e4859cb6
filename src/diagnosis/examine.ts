import { asManualFix } from '../actions/fix.ts';
import type { FinalizerSubject } from '../causes/subjects.ts';
import { finalizersOf, isBuiltInFinalizer, similarityKeyOf } from '../snapshot/finalizers.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { storageWaits } from '../snapshot/storage.ts';
import { Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import { examineBlockers } from './blockers.ts';
import { examineBuiltIn } from './built-in.ts';
import { examineOperator, pendingFinalizerOf } from './operator.ts';
import { applyRules, type Outcome, without, withoutPossibleFindings } from './outcome.ts';

/** Finds everything that blocks one terminating object. Each finalizer is examined separately. */
export function examine(view: View, object: KubeObject, stuckAfter: number): Outcome[] {
  // A pod's deletionTimestamp is the end of its grace period.
  if (view.waited(object) < 0)
    return object.type === Types.pod ? [examineKubelet(view, object, stuckAfter)] : [];
  const projectNamespace =
    object.type === Types.project && view.fetch({ type: Types.namespace, name: object.name });
  if (projectNamespace && projectNamespace.uid === object.uid)
    return [{ blockages: [], waits: [{ on: projectNamespace, type: 'refers-to', via: 'their shared UID' }] }];
  const subject = { view, object, sampled: view.isSample(similarityKeyOf(object), object) };
  const whole = applyRules('object', subject);
  if (whole.decided) return [whole];

  // A scheduled pod can be stuck without a finalizer, because its kubelet has to finish the deletion.
  const awaitsKubelet = object.type === Types.pod && (!!object.gracePeriodSeconds || !object.finalizers);
  const kubelet = awaitsKubelet ? [examineKubelet(view, object, stuckAfter)] : [];
  const finalizers = finalizersOf(object).map((finalizer) =>
    examineFinalizer({ view, object, sampled: subject.sampled, finalizer }),
  );
  if (whole.blockages.length > 0)
    return [
      ...kubelet,
      whole,
      ...finalizers.map((each) => without(withoutPossibleFindings(each), 'symptom')),
    ];
  return awaitsKubelet ? [...kubelet, ...finalizers.map(withoutPossibleFindings)] : finalizers;
}

function examineFinalizer(subject: FinalizerSubject): Outcome {
  const { view, object, finalizer } = subject;
  const waits = storageWaits(view, object, finalizer);
  if (isBuiltInFinalizer(finalizer)) return examineBuiltIn(subject, waits);

  const storageOutcome = waits?.length === 0 ? applyRules('storage', subject) : undefined;
  if (storageOutcome?.decided) return storageOutcome;
  const operator = examineOperator(pendingFinalizerOf(subject));
  const stranded = object.type === Types.attachment ? applyRules('attachment', subject).blockages : [];
  if (stranded.length > 0)
    return { blockages: [...stranded, ...withoutPossibleFindings(operator).blockages], waits: [] };
  if (!waits?.length) return operator;
  const faults = without(withoutPossibleFindings(operator), 'onlyWhenDue').blockages;
  return { blockages: [...examineBlockers(subject, waits), ...faults], waits };
}

/** Until a pod is overdue by `stuckAfter`, the kubelet may still be killing it, so every fix is only advice. */
function examineKubelet(view: View, object: KubeObject, stuckAfter: number): Outcome {
  const subject = { view, object, stuckAfter, sampled: view.isSample(similarityKeyOf(object), object) };
  const overdue = view.waited(object);
  const outcome =
    overdue < 0 ? applyRules('stopping', subject) : applyRules('pod', { ...subject, attempt: { object } });
  if (overdue < stuckAfter)
    for (const { finding } of outcome.blockages)
      finding.fixes = finding.fixes.map((fix) => asManualFix(view, fix));
  return outcome;
}
