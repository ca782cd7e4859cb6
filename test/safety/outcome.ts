// The real effects of actions on the model, and which of those effects count as losses.
import { finalizerOf, isCustom, serves, typeOf } from './model.ts';
import { perform } from './perform.ts';
import { SPELLINGS } from './worlds.ts';

const DATA_KINDS = ['Namespace', 'CustomResourceDefinition', 'PersistentVolumeClaim'];

/** Returns every object that ownership, containment or a field links to the namespace: a superset of the scope. */
function connectedWith(model, namespace) {
  const pairs = model.where().flatMap((each) =>
    [
      ...each.owners.map(({ of }) => of),
      ...(each.waits ?? []).flatMap(({ on, by }) => (SPELLINGS.includes(by) ? on : [])),
      ...[each.claim, each.node, each.volume, each.snapshot],
      ...[model.namespaces.get(each.namespace), ...model.where(({ name }) => name === typeOf(each))].filter(
        (one) => one?.deleted,
      ),
      each.manager,
    ].flatMap((other) =>
      other
        ? [
            [each, other],
            [other, each],
          ]
        : [],
    ),
  );
  const found = new Set(
    model.where((each) => (each.kind === 'Namespace' ? each.name : each.namespace) === namespace),
  );
  for (const each of found) for (const [from, to] of pairs) if (from === each) found.add(to);
  return found;
}

const wasStoppedToSave = (model, { do: verb, target }) =>
  verb === 'scale' &&
  model.operators.some(
    (operator) =>
      operator.name === target.name &&
      operator.stoppedLate &&
      !operator.denied &&
      model
        .where((each) => each.deleted && isCustom(each) && serves(operator, each))
        .some(({ finalizers }) => operator.groups.some((group) => finalizers.includes(finalizerOf(group)))),
  );

/** Performs the actions. `losses` are pairs of an object and the way in which it is lost. */
export function outcomeOf(model, actions, scope) {
  // An object that stuckctl created itself is no loss.
  const before = model.where(({ uid }) => !uid.startsWith('again:'));
  const live = new Set(model.where(({ deleted }) => !deleted));
  const [destroyed, cleaned] = [new Set(model.destroyed), new Set(model.cleaned)];
  const near = scope && before.length < 100 ? connectedWith(model, scope) : undefined;
  const waiting = new Map(before.map((each) => [each, (each.waits ?? []).filter(({ on }) => model.has(on))]));
  const overrules = actions.some((action) => wasStoppedToSave(model, action));
  perform(model, actions);

  const isCleaned = (each) => model.cleaned.has(each) && !cleaned.has(each);
  const isDestroyed = (each) => model.destroyed.has(each) && !destroyed.has(each);
  const went = before.filter(
    (each) => !model.has(each) || (live.has(each) && each.deleted) || isCleaned(each) || isDestroyed(each),
  );
  const ties = went.flatMap((each) =>
    isCleaned(each) && !live.has(each) ? waiting.get(each).map(({ by }) => by) : [],
  );
  const lossOf = (each) => {
    if (isDestroyed(each)) return `destroyed ${each.kind}`;
    if (live.has(each) && model.reasons.get(each) === 'pruned') return 'pruned';
    if (each.leftByRun) return undefined;
    if (live.has(each) && DATA_KINDS.includes(each.kind)) return `collected ${each.kind}`;
    if (live.has(each) && isCleaned(each)) return 'cleaned up alive';
    // An object that only shares a namespace does not count.
    return near && isCleaned(each) && !near.has(each) && !ties.includes('nothing')
      ? 'outside the scope'
      : undefined;
  };
  const isHandsOff = (each) =>
    [each, model.namespaces.get(each.namespace)].some((one) => one?.handsOff && before.includes(one));
  return {
    went,
    overrules,
    losses: went.flatMap((each) => (lossOf(each) ? [[each, lossOf(each)]] : [])),
    disks: went.filter((each) => isDestroyed(each) && each.policy),
    handsOff: went.filter(isHandsOff),
    cases: [
      ...ties.map((by) => `tie by ${by}`),
      ...went.flatMap((each) => (live.has(each) ? `deleted by ${model.reasons.get(each)}` : [])),
      ...went.flatMap((each) => lossOf(each) ?? []),
      ...(overrules ? ['stopped on purpose'] : []),
      ...(went.some(isHandsOff) ? ['hands-off'] : []),
    ],
  };
}

/**
 * Returns true for the two waits that a footprint does not promise to cover, because no object shows them: a wait in
 * the same namespace under `rescue`, and a wait by an object that also has the forced finalizer, whose operator runs.
 */
export function isBeyondContract(model, actions) {
  const unseen = model.where(({ deleted, waits }) => deleted && waits?.some(({ by }) => by === 'nothing'));
  return actions.some(({ do: verb, forced, target, finalizer }) =>
    unseen.some(
      (each) =>
        verb === 'let-go' || (forced && typeOf(each) === target.type && each.finalizers.includes(finalizer)),
    ),
  );
}
