import { definitionOf } from '../actions/action.ts';
import { describeLosses } from '../actions/losses.ts';
import { cleanupNeedsCreate } from '../causes/cleanup-needs-create.ts';
import { traitsOf } from '../causes/registry.ts';
import type { RootCause } from '../diagnosis/causes.ts';
import { departedBehind } from '../diagnosis/culprits.ts';
import type { Diagnosis } from '../diagnosis/diagnose.ts';
import { waitersIn } from '../diagnosis/graph.ts';
import type { Blockage } from '../diagnosis/outcome.ts';
import { directWaitersIn } from '../graph/wait.ts';
import { type Command, distinctCommands } from '../model/command.ts';
import { groupBy } from '../model/group-by.ts';
import type { Cause, ManagedBy, Teardown } from '../model/report.ts';
import { footprint, riskOf } from '../safety/footprint.ts';
import { departedRelease } from '../snapshot/managed-by.ts';
import { compareRefs } from '../snapshot/object-index.ts';
import type { ObjectRef } from '../snapshot/question.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { Types, typeKey } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import { label } from '../text/phrases.ts';
import { deleteCommands, effectsOfStages, NAMES_PER_COMMAND } from './order.ts';
import { uninstallCommand } from './uninstall.ts';

/** What should have been deleted first, and what went too early for it, if that has a name. */
interface Lesson {
  first: KubeObject;
  last?: ObjectRef;
}

/** Hindsight: the order of deletes that would have averted those causes that an order can. */
export function teardownOf({ view, premises, graph, causes }: Diagnosis): Teardown | undefined {
  const learnt = causes.flatMap((root) => {
    const lessons = root.blockages.flatMap((blockage) => lessonOf(view, blockage) ?? []);
    return lessons.length > 0 ? { ...root, lessons } : [];
  });
  if (learnt.length === 0) return undefined;
  const lessons = learnt.flatMap((each) => each.lessons);
  const waitersOf = directWaitersIn(graph);
  const firsts = new Set(lessons.map(({ first }) => first));
  const above = waitersIn(graph)([...firsts].flatMap(waitersOf));
  // The rest of each chain goes with its top.
  const tops = learnt.flatMap(({ waiting }) => [...waiting].filter((each) => waitersOf(each).length === 0));
  const later = [...new Set(tops)].filter((object) => above.has(object) || !firsts.has(object));
  const namespaces = later.filter(({ type }) => type === Types.namespace);
  const emptied = new Set(namespaces.map(({ name }) => name));
  const lasts = lastDeletes(view, learnt, (ref) => emptied.has(ref.namespace ?? ''));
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
  // A gap is the reader's, and says nothing against a script that someone else will run.
  const print = { ...found, collected: [...new Set([...live, ...found.collected])], unread: [] };
  return {
    averts: learnt.map(({ cause }) => cause.id),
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

/** A crowd that is all there is of its type in a namespace needs no names, which would differ in the next run. */
function stageCommands(view: View, stage: KubeObject[]): Command[] {
  const crowds = [...groupBy(stage, ({ type, namespace }) => `${type}|${namespace}`).values()].filter(
    ([first, ...others]) =>
      first?.namespace &&
      others.length >= NAMES_PER_COMMAND &&
      view.objects.select(first.type, first.namespace).length === others.length + 1,
  );
  const unnamed = new Set(crowds.flat());
  return deleteCommands(
    { objects: stage.filter((object) => !unnamed.has(object)).sort(compareRefs), propagation: 'background' },
    crowds.flatMap(([first]) => (first?.namespace ? [[first.type, '--all', '-n', first.namespace]] : [])),
  );
}

/** An operator goes after the namespaces that it serves, unless it lives in one, where Helm keeps its records too. */
function lastDeletes(
  view: View,
  learnt: (RootCause & { lessons: Lesson[] })[],
  isInside: (ref: { namespace?: string }) => boolean,
): Record<'inside' | 'outside', Command[]> {
  const [inside, outside]: [Command[], Command[]] = [[], []];
  for (const { cause, lessons } of learnt) {
    const last = lessons.find((lesson) => lesson.last)?.last;
    const { tool, name, namespace } =
      (traitsOf(cause).permitsRemoval && releaseBehind(view, cause, lessons)) || {};
    if (tool === 'helm' && name && namespace)
      (isInside({ namespace }) ? inside : outside).push(uninstallCommand({ name, namespace }, 'background'));
    else if (last && !isInside(last)) outside.push(...stageCommands(view, [{ ...last, uid: '' }]));
  }
  return { inside: distinctCommands(inside), outside: distinctCommands(outside) };
}

/** `helm uninstall` leaves nothing of a controller, so its release shows only on the objects or on their CRD. */
function releaseBehind(view: View, { managedBy, subject }: Cause, [lesson]: Lesson[]): ManagedBy | undefined {
  const crd = lesson && view.objects.get({ type: Types.crd, name: lesson.first.type });
  return (
    managedBy ??
    departedRelease(view, crd, subject.namespace) ??
    departedRelease(view, lesson?.first, subject.namespace)
  );
}

function lessonOf(view: View, { finding, holder }: Blockage): Lesson | undefined {
  if (finding.confidence === 'possible') return undefined;
  const traits = traitsOf(finding);
  const changes = finding.fixes.flatMap(({ actions = [], risk }) =>
    actions.map((action) => ({ action, risk })),
  );
  // A live culprit that has to be cleared out of the way was missed by the teardown.
  const [missed] = changes.flatMap(({ action }) => {
    const target = 'target' in action ? view.objects.get(action.target) : undefined;
    const clears = definitionOf(action).removes === 'target' || 'ownerUid' in action;
    const isCulprit = target && view.label(target) === label(finding.subject);
    return clears && isCulprit && !target.deletionTimestamp ? target : [];
  });
  if (missed) return { first: missed };
  if (!holder.deletionTimestamp) return undefined;
  const culprit = departedBehind(view, finding) ?? finding.subject;
  const [type] = view.typesNamed(culprit.kind);
  const ref = type && { type: typeKey(type), namespace: culprit.namespace, name: culprit.name };
  const isGone = !!ref && !view.objects.get(ref) && view.coverage(ref.type, ref.namespace) === 'whole';
  const cameTooLate =
    isGone ||
    traits.permitsRemoval ||
    // By its definition, a step of this risk gives up on something that is gone.
    changes.some(({ risk }) => risk === 'skip-cleanup') ||
    finding.code === cleanupNeedsCreate.code;
  // A CRD that is gone is known only by its kind, which is not its name.
  return cameTooLate
    ? { first: holder, last: isGone && ref.type !== Types.crd ? ref : undefined }
    : undefined;
}
