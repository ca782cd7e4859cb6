import { definitionOf } from '../actions/action.ts';
import { describeLosses } from '../actions/losses.ts';
import { cleanupNeedsCreate } from '../causes/cleanup-needs-create.ts';
import { traitsOf } from '../causes/registry.ts';
import type { RootCause } from '../diagnosis/causes.ts';
import { deletedWorkloadOfFinding } from '../diagnosis/culprits.ts';
import type { Diagnosis } from '../diagnosis/diagnose.ts';
import { waitersIn } from '../diagnosis/graph.ts';
import type { Blockage } from '../diagnosis/outcome.ts';
import { directWaitersIn } from '../graph/wait.ts';
import { type Command, distinctCommands } from '../model/command.ts';
import { groupBy } from '../model/group-by.ts';
import type { Cause, ManagedBy, Teardown } from '../model/report.ts';
import { footprint, riskOf } from '../safety/footprint.ts';
import { uninstalledReleaseOf } from '../snapshot/managed-by.ts';
import { compareRefs } from '../snapshot/object-index.ts';
import type { ObjectRef } from '../snapshot/question.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { Types, typeKey } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import { label } from '../text/phrases.ts';
import { deleteCommands, effectsOfStages, NAMES_PER_COMMAND } from './order.ts';
import { uninstallCommand } from './uninstall.ts';

/** The object that should have been deleted first, and the object that was deleted too early, if its name is known. */
interface OrderingRule {
  first: KubeObject;
  last?: ObjectRef;
}

/** Returns the delete order that would have prevented the diagnosed causes, for those that an order can prevent. */
export function teardownOf({ view, premises, graph, causes }: Diagnosis): Teardown | undefined {
  const preventable = causes.flatMap((root) => {
    const rules = root.blockages.flatMap((blockage) => orderingRuleOf(view, blockage) ?? []);
    return rules.length > 0 ? { ...root, rules: rules } : [];
  });
  if (preventable.length === 0) return undefined;
  const rules = preventable.flatMap((each) => each.rules);
  const waitersOf = directWaitersIn(graph);
  const firsts = new Set(rules.map(({ first }) => first));
  const above = waitersIn(graph)([...firsts].flatMap(waitersOf));
  // Deleting the top of each chain deletes the rest of the chain.
  const tops = preventable.flatMap(({ waiting }) =>
    [...waiting].filter((each) => waitersOf(each).length === 0),
  );
  const later = [...new Set(tops)].filter((object) => above.has(object) || !firsts.has(object));
  const namespaces = later.filter(({ type }) => type === Types.namespace);
  const emptied = new Set(namespaces.map(({ name }) => name));
  const lasts = lastDeletes(view, preventable, (ref) => emptied.has(ref.namespace ?? ''));
  const stages = [
    [...firsts].filter((object) => !above.has(object)),
    [...firsts].filter((object) => above.has(object) && !later.includes(object)),
    later.filter(({ type }) => type !== Types.namespace),
  ];
  const effects = effectsOfStages([
    { objects: [...stages.flat(), ...namespaces], propagation: 'background' },
  ]);
  const found = footprint(view, effects, premises);
  const live = [...firsts].filter((object) => !object.deletionTimestamp);
  // Ignore gaps: they reflect this user's permissions, and someone else may run the script.
  const print = { ...found, collected: [...new Set([...live, ...found.collected])], unread: [] };
  return {
    averts: preventable.map(({ cause }) => cause.id),
    commands: [
      ...stages.flatMap((stage) => stageCommands(view, stage)),
      ...lasts.inside,
      ...stageCommands(view, namespaces),
      ...lasts.outside,
    ],
    risk: riskOf(view, print, false),
    loses: [...describeLosses(view, print, false), print.handsOff].filter(Boolean).join(' ') || undefined,
  };
}

/** Uses --all for many objects that are all of their type in a namespace. Their names would differ in the next run. */
function stageCommands(view: View, stage: KubeObject[]): Command[] {
  const largeGroups = [...groupBy(stage, ({ type, namespace }) => `${type}|${namespace}`).values()].filter(
    ([first, ...others]) =>
      first?.namespace &&
      others.length >= NAMES_PER_COMMAND &&
      view.objects.select(first.type, first.namespace).length === others.length + 1,
  );
  const unnamed = new Set(largeGroups.flat());
  return deleteCommands(
    { objects: stage.filter((object) => !unnamed.has(object)).sort(compareRefs), propagation: 'background' },
    largeGroups.flatMap(([first]) =>
      first?.namespace ? [[first.type, '--all', '-n', first.namespace]] : [],
    ),
  );
}

/** Deletes an operator after the namespaces that it serves, or before if it and its Helm records are in one. */
function lastDeletes(
  view: View,
  preventable: (RootCause & { rules: OrderingRule[] })[],
  isInside: (ref: { namespace?: string }) => boolean,
): Record<'inside' | 'outside', Command[]> {
  const [inside, outside]: [Command[], Command[]] = [[], []];
  for (const { cause, rules } of preventable) {
    const last = rules.find((rule) => rule.last)?.last;
    const { tool, name, namespace } =
      (traitsOf(cause).permitsRemoval && releaseBehind(view, cause, rules)) || {};
    if (tool === 'helm' && name && namespace)
      (isInside({ namespace }) ? inside : outside).push(uninstallCommand({ name, namespace }, 'background'));
    else if (last && !isInside(last)) outside.push(...stageCommands(view, [{ ...last, uid: '' }]));
  }
  return { inside: distinctCommands(inside), outside: distinctCommands(outside) };
}

/** Finds the controller's release. `helm uninstall` removes the controller, so check the objects and their CRD. */
function releaseBehind(
  view: View,
  { managedBy, subject }: Cause,
  [rule]: OrderingRule[],
): ManagedBy | undefined {
  const crd = rule && view.objects.get({ type: Types.crd, name: rule.first.type });
  return (
    managedBy ??
    uninstalledReleaseOf(view, crd, subject.namespace) ??
    uninstalledReleaseOf(view, rule?.first, subject.namespace)
  );
}

function orderingRuleOf(view: View, { finding, chainEnd }: Blockage): OrderingRule | undefined {
  if (finding.confidence === 'possible') return undefined;
  const traits = traitsOf(finding);
  const changes = finding.fixes.flatMap(({ actions = [], risk }) =>
    actions.map((action) => ({ action, risk })),
  );
  // If a fix has to remove a live culprit, the teardown missed that object.
  const [missed] = changes.flatMap(({ action }) => {
    const target = 'target' in action ? view.objects.get(action.target) : undefined;
    const removes = definitionOf(action).removes === 'target' || 'ownerUid' in action;
    const isCulprit = target && view.label(target) === label(finding.subject);
    return removes && isCulprit && !target.deletionTimestamp ? target : [];
  });
  if (missed) return { first: missed };
  if (!chainEnd.deletionTimestamp) return undefined;
  const culprit = deletedWorkloadOfFinding(view, finding) ?? finding.subject;
  const [type] = view.typesNamed(culprit.kind);
  const ref = type && { type: typeKey(type), namespace: culprit.namespace, name: culprit.name };
  const isGone = !!ref && !view.objects.get(ref) && view.coverage(ref.type, ref.namespace) === 'whole';
  const wasDeletedTooLate =
    isGone ||
    traits.permitsRemoval ||
    // By definition, a skip-cleanup step gives up on something that no longer exists.
    changes.some(({ risk }) => risk === 'skip-cleanup') ||
    finding.code === cleanupNeedsCreate.code;
  // A deleted CRD is known only by its kind, not by its name.
  return wasDeletedTooLate
    ? { first: chainEnd, last: isGone && ref.type !== Types.crd ? ref : undefined }
    : undefined;
}
