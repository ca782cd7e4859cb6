import { attribute } from '../attribution/attribution.ts';
import { logsNaming, logsOf } from '../attribution/logs.ts';
import { isAmong, sharedWord } from '../attribution/names.ts';
import { overheard } from '../attribution/overheard.ts';
import { goesBy, type Principal } from '../attribution/principals.ts';
import { reasoningOf } from '../attribution/reasoning.ts';
import { runsSidecar } from '../attribution/sidecars.ts';
import { components } from '../catalog/tools.ts';
import { statedWaits } from '../causes/controller-waiting/waits.ts';
import { traitsOf } from '../causes/registry.ts';
import type { FinalizerSubject, Hold } from '../causes/subjects.ts';
import { guessedWaits } from '../graph/inferred.ts';
import type { Wait } from '../graph/wait.ts';
import { isAbout } from '../messages/about.ts';
import { weigh } from '../messages/bearing.ts';
import { mentionsIn, resolve } from '../messages/mentions.ts';
import { isSinceDeletion, type Statement, statementsOn } from '../messages/statements.ts';
import { groupBy } from '../model/group-by.ts';
import { rolesAllow } from '../rbac/grants.ts';
import { domainOf, isBuiltInFinalizer } from '../snapshot/finalizers.ts';
import type { KubeObject, Manager } from '../snapshot/schema/object.ts';
import { isBuiltInGroup, splitTypeKey, Types } from '../snapshot/types.ts';
import { applyRules, type Outcome } from './outcome.ts';

export function holdOf(subject: FinalizerSubject): Hold {
  const { view, object, finalizer, sampled } = subject;
  const attribution = attribute(view, object, finalizer);
  const controller = attribution.state === 'present' ? attribution.controller : undefined;
  const isOurs = ({ reporter = '', medium }: Statement): boolean => {
    // Kubernetes, not an operator, writes the conditions of pods, namespaces and nodes.
    if (medium === 'condition')
      return (
        !isOthersStatus(object, finalizer) &&
        object.type !== Types.pod &&
        object.type !== Types.namespace &&
        object.type !== Types.node
      );
    if (isAmong(components, reporter)) return false;
    // snapshot-controller posts events on objects that a sidecar blocks, but only about its own finalizers.
    const { inquiry, known } = attribution;
    if (
      inquiry.entry?.controller.perCsiDriver &&
      [...known.passedOver.keys()].some(
        ({ principal }) => goesBy(principal, reporter) && !runsSidecar(inquiry, principal),
      )
    )
      return false;
    const own = [
      finalizer,
      controller?.principal.workload?.name,
      ...(controller?.principal.aliases ?? []),
    ].join(' ');
    const others = (object.finalizers ?? []).filter((name) => name !== finalizer).join(' ');
    return !sharedWord(reporter, others) || !!sharedWord(reporter, own);
  };
  const said = weigh(view, object, finalizer, [
    ...statementsOn(view, object).filter(isOurs),
    ...(controller ? logsNaming(view, controller.principal, object) : overheard(view, object))
      .filter((line) => isAbout(view, line, object))
      .reverse(),
  ]);
  // A status that says which terminating object the deletion waits for outranks errors from other steps.
  const isHeldUp = said.wait?.bearing === 'status' && statedWaits(view, object, [said.wait]).length > 0;
  const errors = said.errors.filter(
    ({ bearing, kind }) => !isHeldUp || bearing === 'status' || kind === 'denial' || kind === 'refusal',
  );
  const error = errors.find((each) => each === said.error);
  const attempt = { object, finalizer, as: controller?.principal.user };
  return { view, object, finalizer, sampled, attempt, attribution, controller, ...said, errors, error };
}

/** Returns true if the status is written by another finalizer's field manager, and not by this finalizer's. */
function isOthersStatus({ managers = [] }: KubeObject, finalizer: string): boolean {
  const statusWriters = managers.filter(({ name }) =>
    managers.some((each) => each.name === name && !each.author && !each.finalizers?.length),
  );
  const isOwn = ({ finalizers }: Manager): boolean => !!finalizers?.includes(finalizer);
  return (
    managers.some(isOwn) &&
    !statusWriters.some(isOwn) &&
    statusWriters.some(({ finalizers }) => finalizers?.length)
  );
}

/** Examines a finalizer that Kubernetes itself does not remove. */
export function examineOperator(hold: Hold): Outcome {
  const outcome = applyRules('operator', hold);
  const { blockages, open } = outcome;
  for (const { finding } of open ? [open.fallback] : blockages)
    finding.attribution = reasoningOf(hold.attribution);
  if (!open) return outcome;
  const [dependents = [], ...others] = guessedWaits(hold.view, hold.object).toSpliced(
    2,
    0,
    unaddressedWaits(hold),
  );
  const { finding } = open.fallback;
  const guesses = [
    dependents,
    ...others.map((waits) => (finding.yieldsTo === 'dependents' ? [] : waits)),
    traitsOf(finding).unexplained ? guardedFor(hold) : [],
  ];
  return { ...outcome, open: { ...open, guesses } };
}

/** With more candidates than this, the guess would be meaningless. */
const MOST_GUARDED_FOR = 5;

/**
 * An operator may put its finalizer on a ConfigMap or ServiceAccount to keep it until its custom resources are deleted.
 * No field has to link them, so infer a wait for the terminating objects of that API group in the same namespace.
 */
function guardedFor({ view, object, finalizer, controller, statements }: Hold): Wait[] {
  if (
    !controller ||
    statements.length > 0 ||
    !object.namespace ||
    !isBuiltInGroup(splitTypeKey(object.type).group)
  )
    return [];
  // A finalizer cannot keep a pod running, so on a pod it protects nothing that a cleanup needs.
  if (object.type === Types.pod) return [];
  const byGroup = view.memoFor(guardedFor, undefined, () =>
    groupBy(view.terminating(), ({ type, namespace }) => `${namespace}|${splitTypeKey(type).group}`),
  );
  const own = byGroup.get(`${object.namespace}|${domainOf(finalizer)}`) ?? [];
  const via = `the API group in finalizer ${finalizer}`;
  return own.length > MOST_GUARDED_FOR
    ? []
    : own.map((on) => ({ on, type: 'used-by', via, messageOnly: true }));
}

/** Returns the waits in log lines that have no subject. If the operator has only one deletion, they are about it. */
function unaddressedWaits(hold: Hold): Wait[] {
  const { view, object, controller } = hold;
  if (!controller || hold.attribution.inquiry.objects.length !== 1) return [];
  const lines = logsOf(view, controller.principal).filter(
    (line) => !line.subject && isSinceDeletion(line, object) && !namesLiveKin(hold, line),
  );
  const waits = statedWaits(view, object, lines).filter(({ on }) => on.type !== object.type);
  return waits.length > 0 && hasOtherDeletion(hold, controller.principal) ? [] : waits;
}

function namesLiveKin({ view, object }: Hold, { text }: Statement): boolean {
  return mentionsIn(view, text, [object.namespace]).some((mention) => {
    const other = resolve(view, mention);
    return other !== object && other?.type === object.type;
  });
}

function hasOtherDeletion({ view, object }: Hold, principal: Principal): boolean {
  const mayUpdate = ({ type, namespace, name }: KubeObject): boolean =>
    ['update', 'patch'].some((verb) =>
      rolesAllow(view, { user: principal.user, verb, ...splitTypeKey(type), namespace, name }),
    );
  const handles = (other: KubeObject, finalizer: string): boolean => {
    const attribution = !isBuiltInFinalizer(finalizer) && attribute(view, other, finalizer);
    return !!attribution && attribution.state === 'present' && attribution.controller.principal === principal;
  };
  return view
    .terminating()
    .some(
      (other) =>
        other !== object && mayUpdate(other) && other.finalizers?.some((name) => handles(other, name)),
    );
}
