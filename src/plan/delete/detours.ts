import type { Hold } from '../../causes/subjects.ts';
import type { Diagnosis } from '../../diagnosis/diagnose.ts';
import { holdOf } from '../../diagnosis/operator.ts';
import { mentionsIn, resolve } from '../../messages/mentions.ts';
import { reachable } from '../../model/traversal.ts';
import { isContainer, latenessOf } from '../../preflight/layers.ts';
import { managersOf } from '../../preflight/managers.ts';
import { hasOperatorFinalizer } from '../../preflight/staging.ts';
import { threatsOf } from '../../preflight/threats.ts';
import { cascadeOf, deleting } from '../../safety/cascade.ts';
import { operatorFinalizersOf } from '../../snapshot/finalizers.ts';
import { ownersOf } from '../../snapshot/ownership.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import { SAMPLE_SIZE, type View } from '../../snapshot/view.ts';
import { listOf } from '../../text/phrases.ts';
import type { Progress } from './progress.ts';

export interface Detour {
  /** The objects of the target that are deleted ahead of their stage. */
  objects: KubeObject[];
  /** The recreated objects that are then deleted once more. */
  again: KubeObject[];
  reason: string;
}

export const labelsOf = (view: View, objects: KubeObject[]): string =>
  listOf([...new Set(objects)].map((each) => view.label(each)));

/** These, with whatever has to go before them, as far as no cleanup and no webhook is seen to need them. */
export function sparable(
  { request: { view, own }, inTarget, order }: Progress,
  objects: KubeObject[],
): KubeObject[] {
  const mayGo = (each: KubeObject): boolean =>
    inTarget.has(each) && !each.deletionTimestamp && !isContainer(each);
  const held = [...inTarget].filter((each) => hasOperatorFinalizer(each) && !isContainer(each));
  const withFirsts = (some: KubeObject[]): KubeObject[] => {
    const all = [
      ...reachable(some, (each) => [...managersOf(view, each), ...(order?.before(each) ?? [])].filter(mayGo)),
    ];
    const going = cascadeOf(view, deleting(all, own.propagation)).deletions;
    const isNeeded =
      all.some((each) => latenessOf(each) > 0) ||
      threatsOf(view, deleting([...held, ...all], own.propagation)).some(({ needs }) =>
        needs?.some((each) => going.has(each)),
      );
    // Its owner takes a dependent along.
    return isNeeded ? [] : all.filter((each) => !ownersOf(view, each).some((owner) => all.includes(owner)));
  };
  const live = [...new Set(objects)].filter(mayGo);
  const together = live.length > 0 ? withFirsts(live) : [];
  if (together.length > 0 || live.length < 2) return together;
  return [...new Set(live.slice(0, SAMPLE_SIZE).flatMap((each) => withFirsts([each])))];
}

/**
 * What a stage is seen to wait for, though it would be deleted only later. With `impatient`, a stage whose controller
 * has said nothing is taken to wait for any later object with an operator's finalizer.
 */
export function awaitedLater(
  { view, graph }: Diagnosis,
  progress: Progress,
  impatient: boolean,
): Detour | undefined {
  const [stage, ...later] = progress.stages;
  const examined = (stage?.objects ?? []).filter((each) => each.deletionTimestamp && graph.waits.has(each));
  if (later.length === 0 || examined.length === 0) return undefined;
  const chain = reachable(examined, (each) => graph.waits.get(each)?.map(({ on }) => on) ?? []);
  const waiters = [...chain].filter(({ deletionTimestamp }) => deletionTimestamp);
  const holds: Hold[] = waiters
    .slice(0, SAMPLE_SIZE)
    .flatMap((object) =>
      operatorFinalizersOf(object).map((finalizer) => holdOf({ view, object, finalizer, sampled: true })),
    );
  // An operator takes down its own dependents in its own order, and what it has made for its cleanup has to finish.
  const isOthersWork = (waiter: KubeObject, object: KubeObject): boolean =>
    view.since(object.createdAt) >= view.since(waiter.deletionTimestamp) &&
    ![...reachable([object], (each) => ownersOf(view, each))].some(
      (owner) => owner.deletionTimestamp && hasOperatorFinalizer(owner),
    );
  const heldLater = new Set(later.flatMap(({ objects }) => objects).filter(hasOperatorFinalizer));
  const seen = [
    ...waiters.flatMap((waiter) => (graph.waits.get(waiter) ?? []).map(({ on }) => ({ waiter, on }))),
    ...holds.flatMap(({ object: waiter, wait }) =>
      mentionsIn(view, wait?.text ?? '', [waiter.namespace])
        .flatMap((mention) => resolve(view, mention) ?? [])
        .flatMap((on) => (heldLater.has(on) ? { waiter, on } : [])),
    ),
  ].filter(({ waiter, on }) => !on.deletionTimestamp && isOthersWork(waiter, on));
  const objects = sparable(
    progress,
    seen.map(({ on }) => on),
  );
  if (objects.length > 0) {
    const [who, what] = [seen.map(({ waiter }) => waiter), seen.map(({ on }) => on)];
    return {
      objects,
      again: [],
      reason: `The deletion of ${labelsOf(view, who)} waits for ${labelsOf(view, what)}.`,
    };
  }
  const isSilent = ({ controller, current, error }: Hold): boolean =>
    controller?.health.state === 'running' && !error && current.length === 0;
  const [first] = holds;
  if (!impatient || !first || !holds.every(isSilent)) return undefined;
  const guessed = sparable(
    progress,
    [...heldLater].filter((each) => isOthersWork(first.object, each)),
  );
  const reason = `The controller of ${labelsOf(view, examined)} has said nothing for half of the time that was left, and may be waiting for these.`;
  return guessed.length > 0 ? { objects: guessed, again: [], reason } : undefined;
}
