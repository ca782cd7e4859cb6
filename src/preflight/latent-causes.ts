import { bestCandidatesOf } from '../attribution/choice.ts';
import { currentSignOfLife } from '../attribution/signs-of-life.ts';
import { deletedControllerName } from '../attribution/verdict-evidence.ts';
import { outOfScope } from '../causes/controller-ignoring/exclusions.ts';
import type { Finding } from '../causes/finding.ts';
import { type Ranked, traitsOf } from '../causes/registry.ts';
import type { FinalizerSubject, PendingFinalizer, Subject } from '../causes/subjects.ts';
import { attemptOn } from '../diagnosis/blockers.ts';
import { pendingBuiltInFinalizerOf } from '../diagnosis/built-in.ts';
import { pendingFinalizerOf } from '../diagnosis/operator.ts';
import { applyRules } from '../diagnosis/outcome.ts';
import type { Cascade, Deletion } from '../safety/cascade.ts';
import { allWebhooks, coversType } from '../snapshot/admission.ts';
import { Finalizers, finalizersOf, isBuiltInFinalizer, similarityKeyOf } from '../snapshot/finalizers.ts';
import { blocks, ownedBy, ownerReferenceProblem } from '../snapshot/ownership.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { storageWaits } from '../snapshot/storage.ts';
import { Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import { label } from '../text/phrases.ts';
import type { ObjectHazard } from './hazard.ts';

const EDGES = { content: 'contains', dependent: 'owns', instance: 'defines' } as const;

/** Runs the rules of `diagnose` on objects that are not being deleted yet. */
export function latentCauses(view: View, cascade: Cascade): ObjectHazard[] {
  return [...cascade.deletions].flatMap(([object, deletion]) => {
    const subject = { view, object, sampled: false };
    const findings = [
      ...forDelete(subject, deletion),
      ...finalizersOf(object).flatMap((finalizer) => forFinalizer({ ...subject, finalizer }, cascade)),
      ...(awaitsKubelet(object) ? predictFindings('pod', subject) : []),
    ];
    return [
      ...findings.map((finding) => ({ ...finding, object })),
      ...(deletion.foreground ? forForeground(subject, cascade, deletion) : []),
    ];
  });
}

export function awaitsKubelet({ body }: KubeObject): boolean {
  return !!body?.pod && !['Succeeded', 'Failed'].includes(body.pod.phase);
}

/** Applies the rules before the deletion. No controller has acted yet, so only direct evidence counts. */
export function predictFindings<S extends keyof Ranked>(name: S, subject: Ranked[S]): Finding[] {
  return applyRules(name, subject, true).blockages.map(({ finding }) => finding);
}

/** Returns the findings that would block the DELETE request itself. */
function forDelete(subject: Subject, { as, through: waiter }: Deletion): Finding[] {
  const { view, object } = subject;
  const gated =
    as !== 'instance' &&
    !object.deletionTimestamp &&
    view.memo(`gated|${object.type}|${object.namespace}`, () => hasDeleteAdmission(view, object));
  if (!waiter || (as !== 'content' && as !== 'dependent' && as !== 'instance'))
    return gated ? predictFindings('request', { ...subject, attempt: { object } }) : [];
  const edge = EDGES[as];
  // All the object's owners are being deleted, so the garbage collector deletes it instead of updating it.
  const attempt = gated ? { object, as: attemptOn(view, object, waiter, edge)?.as } : undefined;
  return predictFindings('blocker', { ...subject, attempt, waiter, edge });
}

function forForeground(subject: Subject, cascade: Cascade, { as }: Deletion): ObjectHazard[] {
  const { view, object } = subject;
  // The finalizer has not been added yet, so its removal cannot be dry-run.
  const pending = {
    ...pendingBuiltInFinalizerOf({ ...subject, finalizer: Finalizers.foreground }, []),
    attempt: undefined,
  };
  const stranded = ownedBy(view, object).filter(
    (each) =>
      blocks(each, object) && !cascade.deletions.has(each) && ownerReferenceProblem(view, each, object),
  );
  return [
    ...(as === 'named' ? predictFindings('builtIn', pending) : []).map((finding) => ({ ...finding, object })),
    ...stranded.flatMap((first) =>
      predictFindings('blocker', { ...subject, object: first, waiter: object, edge: 'owns' }).map(
        (finding) => ({
          ...finding,
          object,
          first,
          needs: [object],
        }),
      ),
    ),
  ];
}

function forFinalizer(subject: FinalizerSubject, cascade: Cascade): Finding[] {
  const { view, object, finalizer } = subject;
  const used = (storageWaits(view, object, finalizer) ?? [])
    .filter(({ on, type }) => type !== 'attached-by' && !cascade.deletions.has(on) && !on.deletionTimestamp)
    .flatMap(({ on, type }) =>
      predictFindings('blocker', { view, object: on, sampled: false, waiter: object, edge: type }),
    );
  const own = isBuiltInFinalizer(finalizer)
    ? predictFindings('builtIn', pendingBuiltInFinalizerOf(subject, []))
    : forOperator({ ...subject, sampled: view.isSample(similarityKeyOf(object), object) });
  return [
    ...used,
    ...own.filter((finding) => object.deletionTimestamp || !traitsOf(finding).mayLiftOnDeletion),
  ];
}

export function forOperator(subject: FinalizerSubject): (Finding & { finalizer: string })[] {
  const pending = pendingFinalizerOf(subject);
  const { blockages, open } = applyRules('operator', pending);
  return [
    ...blockages.map(({ finding }) => finding),
    ...(open ? fallbackBeforeDeletion(pending, open.fallback.finding) : []),
  ].map((finding) => ({ ...finding, finalizer: subject.finalizer }));
}

/** Keeps a fallback finding only if it says that no controller will handle the object. Others need a deletion. */
function fallbackBeforeDeletion(pending: PendingFinalizer, fallback: Finding): Finding[] {
  const { view, attribution, finalizer, controller } = pending;
  const isLeftOut = traitsOf(fallback).stopsController && controller && outOfScope(pending, controller);
  if (traitsOf(fallback).permitsRemoval || isLeftOut) return [fallback];
  const { state, known, evidence } = attribution;
  if (state !== 'unseen' || !traitsOf(fallback).unexplained || currentSignOfLife(known)) return [];
  const deletedWorkload = known.traces.length > 0 && deletedControllerName(view, known);
  const candidates = bestCandidatesOf(known);
  const summary = deletedWorkload
    ? `${label(deletedWorkload)} no longer exists, and nothing shows that another workload handles ${finalizer}.`
    : candidates.length > 0 &&
      candidates.every(({ health }) => health.state === 'down') &&
      `Every workload that could handle ${finalizer} is down.`;
  return summary ? [{ ...fallback, summary, evidence }] : [];
}

/** Returns true if a webhook or policy may check the object's deletion. Other objects need no dry run. */
function hasDeleteAdmission(view: View, object: KubeObject): boolean {
  const matches = [
    ...allWebhooks(view).map(({ webhook }) => webhook.match),
    ...view.bodies(Types.policy).items.flatMap(({ body }) => body?.policy?.match ?? []),
  ];
  const unknown = view.coverage(Types.validatingWebhooks) !== 'whole';
  const gated = unknown || matches.some((match) => coversType(match, { object, operation: 'DELETE' }));
  // Object selectors need the labels.
  if (gated && object.type !== 'secrets') view.bodies(object.type, object.namespace);
  return gated;
}
