// A rescue must not let any object finish deleting, except the objects that it recreates.

import type { PlanContext } from '../../actions/change.ts';
import { objectArgs } from '../../actions/command.ts';
import { effectsOf } from '../../actions/effects.ts';
import { describeLosses } from '../../actions/losses.ts';
import { invoke } from '../../model/command.ts';
import { reachable } from '../../model/traversal.ts';
import type { Footprint } from '../../safety/footprint.ts';
import { footprint } from '../../safety/footprint.ts';
import type { Premises } from '../../safety/reach.ts';
import { unseenWorkOf, workOf } from '../../safety/reach.ts';
import { compareRefs, idOf } from '../../snapshot/object-index.ts';
import { ownedBy } from '../../snapshot/ownership.ts';
import type { ObjectRef } from '../../snapshot/question.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import type { View } from '../../snapshot/view.ts';
import { listOf } from '../../text/phrases.ts';
import { canRescue, rescueCommand } from './obstacles.ts';
import type { Advice, RescuePlan, RescueTask } from './task.ts';
import { refusal } from './task.ts';

const MAX_NAMES = 50;

export function premisesFor(view: View, refs: readonly ObjectRef[], tasks: RescueTask[]): Premises {
  const targets = tasks.flatMap(({ replacement }) =>
    replacement ? [replacement.target, ...(replacement.content ? [replacement.content.source] : [])] : [],
  );
  const named = new Set([...refs, ...targets].map(idOf));
  // A dependent is rescued in a later round, after its owner is recreated.
  const dependents = reachable(
    targets.flatMap((target) => view.objects.get(target) ?? []),
    (object) => ownedBy(view, object).filter((each) => named.has(idOf(each))),
  );
  return {
    covers: (ref) => named.has(idOf(ref)),
    replaced: new Set([...targets, ...dependents].map(({ uid }) => uid)),
  };
}

/** Approves the footprint of each replacement, or returns a refusal if one would also delete other objects. */
export function withinFootprint(
  { view, premises }: PlanContext,
  plan: RescuePlan,
  refs: readonly ObjectRef[],
): RescuePlan {
  const retained = plan.tasks.flatMap(({ step }) =>
    step.actions.flatMap((each) => (each.do === 'retain' ? each.target.uid : [])),
  );
  const tasks: RescueTask[] = [];
  for (const task of plan.tasks) {
    const { step, replacement } = task;
    const print = footprint(
      view,
      step.actions.flatMap((action) => effectsOf(view, action)),
      premises,
    );
    const others = [...print.deletions.keys()].filter(
      ({ uid }) => !premises.replaced?.has(uid) && !retained.includes(uid),
    );
    if (replacement && others.length > 0)
      return {
        ...refusal(replacement.target, whyFootprintTooLarge(view, print, others, refs)),
        tasks: plan.instead ?? [],
      };
    const objects = premises.replaced ?? new Set();
    const approval = { risk: 'data-loss', objects, losses: objects, unread: print.unread } as const;
    const afterwards = replacement?.afterwards.flatMap((advice) =>
      withRestartWarning(view, premises, new Set([replacement.target.uid]), advice),
    );
    tasks.push(
      replacement && afterwards
        ? { ...task, step: { ...step, approval }, replacement: { ...replacement, afterwards } }
        : task,
    );
  }
  return { ...plan, tasks };
}

function whyFootprintTooLarge(
  view: View,
  { deletions }: Footprint,
  others: KubeObject[],
  refs: readonly ObjectRef[],
): Advice {
  const waiters = others.filter((object) => deletions.get(object)?.as === 'waiter');
  const text = `${listOf((waiters.length > 0 ? waiters : others).map((each) => view.label(each)))} may be waiting for this object, and could finish deleting while it is recreated.`;
  const named = [...refs, ...waiters];
  const namespaces = new Set(named.flatMap(({ namespace }) => namespace ?? []));
  if (waiters.length === 0 || namespaces.size > 1 || !waiters.every((each) => canRescue(view, each)))
    return { text: `${text} Rescue or unblock the waiting objects first.` };
  const words = named.flatMap((ref) => objectArgs(ref).slice(0, 1));
  return {
    text: `${text} Rescue them together:`,
    commands: [
      invoke('stuckctl', 'rescue', ...words, ...[...namespaces].flatMap((namespace) => ['-n', namespace])),
    ],
  };
}

/** Adds a warning to restart advice: a restarted controller also finishes every other deletion that it handles. */
export function withRestartWarning(
  view: View,
  { replaced }: Premises,
  own: ReadonlySet<string>,
  { effects = [], ...advice }: Advice,
): Advice[] {
  const work = new Set(effects.flatMap((effect) => workOf(view, effect)).map(({ object }) => object));
  const others = [...work].filter(({ uid }) => !replaced?.has(uid)).sort(compareRefs);
  const pending = [...work].filter(({ uid }) => replaced?.has(uid) && !own.has(uid));
  const unseen = [...new Set(effects.flatMap((effect) => unseenWorkOf(view, effect)))];
  const print = footprint(
    view,
    others.map((object) => ({ releases: object })),
    { covers: () => true, replaced },
  );
  const commands = others
    .filter((each) => each.deletionTimestamp && canRescue(view, each))
    .slice(0, MAX_NAMES)
    .map(rescueCommand);
  const names = (objects: KubeObject[]): string =>
    listOf(
      objects.map((each) => view.label(each)),
      MAX_NAMES,
    );
  const texts = [
    pending.length > 0 &&
      `Keep the controller stopped unless the rescue of ${names(pending)} has also succeeded.`,
    others.length > 0 && `Once the controller runs, it may finish deleting ${names(others)}.`,
    ...describeLosses(view, print, false),
    unseen.length > 0 &&
      `The controller may also finish deleting ${listOf(unseen)}, which could not be listed everywhere.`,
    commands.length > 0 && 'First rescue the objects that you want to keep:',
  ].filter(Boolean);
  return texts.length > 0 ? [{ text: texts.join(' '), commands }, advice] : [advice];
}
