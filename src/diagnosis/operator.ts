import { attribute } from '../attribution/attribution.ts';
import { logMentionsInDump } from '../attribution/log-mentions.ts';
import { logsNaming, logsOf } from '../attribution/logs.ts';
import { matchesAnyGlob, sharedWord } from '../attribution/names.ts';
import { type Principal, usesName } from '../attribution/principals.ts';
import { reasoningOf } from '../attribution/reasoning.ts';
import { runsSidecar } from '../attribution/sidecars.ts';
import { kubernetesComponents } from '../catalog/tools.ts';
import { statedWaits } from '../causes/controller-waiting/waits.ts';
import { traitsOf } from '../causes/registry.ts';
import type { FinalizerSubject, PendingFinalizer } from '../causes/subjects.ts';
import { guessedWaits } from '../graph/inferred.ts';
import type { Wait } from '../graph/wait.ts';
import { isAbout } from '../messages/about.ts';
import { mentionsIn, resolve } from '../messages/mentions.ts';
import { rankStatements } from '../messages/relevance.ts';
import { isSinceDeletion, type Statement, statementsOn } from '../messages/statements.ts';
import { groupBy } from '../model/group-by.ts';
import { rolesAllow } from '../rbac/grants.ts';
import { domainOf, isBuiltInFinalizer } from '../snapshot/finalizers.ts';
import type { KubeObject, Manager } from '../snapshot/schema/object.ts';
import { isBuiltInGroup, splitTypeKey, Types } from '../snapshot/types.ts';
import { applyRules, type Outcome } from './outcome.ts';

export function pendingFinalizerOf(subject: FinalizerSubject): PendingFinalizer {
  const { view, object, finalizer, sampled } = subject;
  const attribution = attribute(view, object, finalizer);
  const controller = attribution.state === 'present' ? attribution.controller : undefined;
  const isOurs = ({ reporter = '', medium }: Statement): boolean => {
    // Kubernetes, not an operator, writes the conditions of pods, namespaces and nodes.
    if (medium === 'condition')
      return (
        !isStatusOfOtherController(object, finalizer) &&
        object.type !== Types.pod &&
        object.type !== Types.namespace &&
        object.type !== Types.node
      );
    if (matchesAnyGlob(kubernetesComponents, reporter)) return false;
    // snapshot-controller posts events on objects that a sidecar blocks, but only about its own finalizers.
    const { inquiry, known } = attribution;
    if (
      inquiry.entry?.controller.perCsiDriver &&
      [...known.unlikely.keys()].some(
        ({ principal }) => usesName(principal, reporter) && !runsSidecar(inquiry, principal),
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
  const ranked = rankStatements(view, object, finalizer, [
    ...statementsOn(view, object).filter(isOurs),
    ...(controller ? logsNaming(view, controller.principal, object) : logMentionsInDump(view, object))
      .filter((line) => isAbout(view, line, object))
      .reverse(),
  ]);
  // A status that says which terminating object the deletion waits for outranks errors from other steps.
  const statusNamesBlocker =
    ranked.wait?.relevance === 'status' && statedWaits(view, object, [ranked.wait]).length > 0;
  const errors = ranked.errors.filter(
    ({ relevance, kind }) =>
      !statusNamesBlocker || relevance === 'status' || kind === 'denial' || kind === 'refusal',
  );
  const error = errors.find((each) => each === ranked.error);
  const attempt = { object, finalizer, as: controller?.principal.user };
  return { view, object, finalizer, sampled, attempt, attribution, controller, ...ranked, errors, error };
}

/** Returns true if the status is written by another finalizer's field manager, and not by this finalizer's. */
function isStatusOfOtherController({ managers = [] }: KubeObject, finalizer: string): boolean {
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
export function examineOperator(pending: PendingFinalizer): Outcome {
  const outcome = applyRules('operator', pending);
  const { blockages, open } = outcome;
  for (const { finding } of open ? [open.fallback] : blockages)
    finding.attribution = reasoningOf(pending.attribution);
  if (!open) return outcome;
  const [dependents = [], ...others] = guessedWaits(pending.view, pending.object).toSpliced(
    2,
    0,
    waitsInLinesWithoutSubject(pending),
  );
  const { finding } = open.fallback;
  const guesses = [
    dependents,
    ...others.map((waits) => (finding.yieldsTo === 'dependents' ? [] : waits)),
    traitsOf(finding).unexplained ? waitsByFinalizerGroup(pending) : [],
  ];
  return { ...outcome, open: { ...open, guesses } };
}

/** With more candidates than this, the guess would be meaningless. */
const MAX_WAITS_BY_GROUP = 5;

/**
 * An operator may put its finalizer on a ConfigMap or ServiceAccount to keep it until its custom resources are deleted.
 * No field has to link them, so infer a wait for the terminating objects of that API group in the same namespace.
 */
function waitsByFinalizerGroup({
  view,
  object,
  finalizer,
  controller,
  statements,
}: PendingFinalizer): Wait[] {
  if (
    !controller ||
    statements.length > 0 ||
    !object.namespace ||
    !isBuiltInGroup(splitTypeKey(object.type).group)
  )
    return [];
  // A finalizer cannot keep a pod running, so on a pod it protects nothing that a cleanup needs.
  if (object.type === Types.pod) return [];
  const byGroup = view.memoFor(waitsByFinalizerGroup, undefined, () =>
    groupBy(view.terminating(), ({ type, namespace }) => `${namespace}|${splitTypeKey(type).group}`),
  );
  const own = byGroup.get(`${object.namespace}|${domainOf(finalizer)}`) ?? [];
  const via = `the API group in finalizer ${finalizer}`;
  return own.length > MAX_WAITS_BY_GROUP
    ? []
    : own.map((on) => ({ on, type: 'used-by', via, messageOnly: true }));
}

/** Returns the waits in log lines that have no subject. If the operator has only one deletion, they are about it. */
function waitsInLinesWithoutSubject(pending: PendingFinalizer): Wait[] {
  const { view, object, controller } = pending;
  if (!controller || pending.attribution.inquiry.objects.length !== 1) return [];
  const lines = logsOf(view, controller.principal).filter(
    (line) => !line.subject && isSinceDeletion(line, object) && !mentionsOtherOfSameType(pending, line),
  );
  const waits = statedWaits(view, object, lines).filter(({ on }) => on.type !== object.type);
  return waits.length > 0 && hasOtherDeletion(pending, controller.principal) ? [] : waits;
}

function mentionsOtherOfSameType({ view, object }: PendingFinalizer, { text }: Statement): boolean {
  return mentionsIn(view, text, [object.namespace]).some((mention) => {
    const other = resolve(view, mention);
    return other !== object && other?.type === object.type;
  });
}

function hasOtherDeletion({ view, object }: PendingFinalizer, principal: Principal): boolean {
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
