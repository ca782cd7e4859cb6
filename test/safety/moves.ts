// Every action that could be applied to a model, whether or not a cause would propose it.
import { effectsOf } from '../../src/actions/effects.ts';
import { footprint, riskOf } from '../../src/safety/footprint.ts';
import { HOME, PAUSED } from './manifests.ts';
import { CRD_CLEANUP, typeOf } from './model.ts';
import { premisesFor } from './scan.ts';

export function targetOf(object) {
  const { kind, namespace, name, uid } = object;
  return { type: typeOf(object), kind, namespace, name, uid, version: 'v1' };
}

const installed = (kind, group, namespace, name) =>
  targetOf({ kind, group, namespace, name, uid: `${kind}:${namespace ? `${namespace}/` : ''}${name}` });
const one = (action) => ({ actions: [action] });
const dependentsOf = (model, owner) => model.where(({ owners }) => owners.some(({ of }) => of === owner));

function operatorMoves(model, operator) {
  const { name, state, guards, converts, denied, finalizers } = operator;
  const workload = installed('Deployment', 'apps', HOME, name);
  const configuration = installed(
    'ValidatingWebhookConfiguration',
    'admissionregistration.k8s.io',
    undefined,
    name,
  );
  const bypass = (uids) => ({
    do: 'bypass-webhook',
    target: configuration,
    webhook: `${name}.example.dev`,
    index: 0,
    uids,
  });
  const refused = model.where((each) => guards?.kinds.includes(each.kind)).map(({ uid }) => uid);
  const crd = model.where((each) => each.name === converts);
  const held = model
    .where((each) => each.deleted && each.finalizers.some((one) => finalizers.includes(one)))
    .slice(-2);
  const grant = (stuck) => {
    const user = `system:serviceaccount:${HOME}:${name}`;
    const { kind, group = '', namespace } = stuck;
    const what =
      denied === 'list'
        ? { group: '', resource: 'configmaps' }
        : { group, resource: typeOf({ kind }), name: stuck.name };
    return {
      do: 'grant',
      access: { user, verb: denied, namespace, ...what },
      clusterWide: !namespace,
      stuck: targetOf(stuck),
    };
  };
  if (state === 'running') return denied ? held.map(grant).map(one) : [];
  return [
    ...(state === 'stopped' ? [{ do: 'scale', target: workload, replicas: 1 }] : []),
    ...(state === 'hung' ? [{ do: 'restart', target: workload }] : []),
    ...(guards ? [bypass('all'), bypass(refused)] : []),
    ...crd.map((each) => ({ do: 'unserve', target: targetOf(each), version: 'v2' })),
  ].map(one);
}

/** Returns the actions of a `rescue`, which are judged together. */
function rescueOf(model, object) {
  const target = targetOf(object);
  const dependents = dependentsOf(model, object).map(targetOf);
  const volumes = model
    .where(({ kind, claim }) => kind === 'PersistentVolume' && claim === object)
    .map(targetOf);
  return {
    replaced: object,
    actions: [
      ...volumes.map((volume) => ({ do: 'reserve', target: volume, claim: target })),
      ...dependents.map((each) => ({ do: 'detach', target: each, owner: target, index: 0 })),
      { do: 'let-go', target, finalizers: [...object.finalizers] },
      { do: 'recreate', target },
      ...dependents.map((each) => ({ do: 'attach', target: each, owner: target })),
      { do: 'restore', target, part: 'status' },
      ...dependents.map((each) => ({ do: 'repoint', target: each, old: target, paths: [['spec', 'uid']] })),
    ],
  };
}

function objectMoves(model, object) {
  const { kind, deleted, finalizers, owners } = object;
  const target = targetOf(object);
  const strips = (deleted ? finalizers : []).filter((name) => name !== 'kubernetes' && name !== CRD_CLEANUP);
  const isUnattended = finalizers.every((name) => model.operatorOf(name)?.state !== 'running');
  const actions = [
    ...strips.map((finalizer) => ({
      ...{ do: 'remove-finalizer', target, finalizer, list: 'metadata', index: 0 },
      forced: model.operatorOf(finalizer)?.state !== 'departed' || undefined,
    })),
    ...owners.flatMap(({ of, blocks }) =>
      blocks && of.deleted ? { do: 'release-owner', target, ownerUid: of.uid, index: 0 } : [],
    ),
    (kind === 'Pod' || kind === 'Node' || (!deleted && owners.length > 0)) && {
      do: 'delete',
      target,
      force: kind === 'Pod',
    },
    kind === 'Namespace' &&
      !deleted && { do: 'uninstall', release: target, objects: [target], propagation: 'background' },
    kind === 'Namespace' && deleted && { do: 'copy', target: { ...target, name: `holding-${object.name}` } },
    object.paused && { do: 'lift', target, setting: { annotation: PAUSED } },
    object.backedOff && { do: 'wake', target },
    object.policy === 'Delete' && object.deleted && { do: 'retain', target },
    object.leftByRun && { do: 'take-back', target, run: 'dead', expiresAt: '' },
  ];
  const isRescuable = deleted && object.namespace && finalizers.length > 0 && isUnattended && kind !== 'Pod';
  return [...actions.filter(Boolean).map(one), ...(isRescuable ? [rescueOf(model, object)] : [])];
}

/** Returns every move. Of many similar objects, only the first and the last get moves. */
export function movesIn(model) {
  const crowd = model.where(({ name }) => name.startsWith('member-')).slice(1, -1);
  const passedOver = new Set(crowd);
  const homes = new Set(model.where().flatMap(({ namespace }) => namespace ?? []));
  return [
    ...model.operators.flatMap((each) => operatorMoves(model, each)),
    ...model.where((each) => !passedOver.has(each)).flatMap((each) => objectMoves(model, each)),
    ...[...homes].flatMap((name) =>
      model.has(model.namespaces.get(name)) ? [] : one({ do: 'recreate-namespace', name }),
    ),
  ];
}

/** Returns the footprint and risk of a move. Pass the same `premises` to let moves share their cascades. */
export function judged(view, { actions, replaced }, scope, shared = premisesFor(scope)) {
  const premises = replaced ? { ...shared, replaced: new Set([replaced.uid]) } : shared;
  const effects = actions.flatMap((action) => effectsOf(view, action));
  const print = footprint(view, effects, premises);
  const goes = new Set([...print.deletions.keys()].map(({ uid }) => uid));
  return { view, premises, effects, print, goes, risk: riskOf(view, print, false) };
}
