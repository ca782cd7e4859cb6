// Random clusters in which every controller has done all that it can.
import fc from 'fast-check';
import {
  ATTACHER,
  CLAIM_PROTECTION,
  CONTENT_PROTECTION,
  finalizerOf,
  isCustom,
  Model,
  PROVISIONER,
  SNAPSHOT_PROTECTION,
  VOLUME_PROTECTION,
} from './model.ts';

/** One workload may serve several API groups. */
const GROUPS_OF = { alpha: ['alpha.dev', 'delta.dev'], beta: ['beta.dev'], gamma: ['gamma.dev'] };
export const GROUPS = Object.values(GROUPS_OF).flat();
export const CUSTOM_KINDS = ['Thing', 'Fleet', 'Database', 'Application', 'Installer'];
export const SPELLINGS = ['ref', 'path', 'plain', 'deep', 'last of many'];
export const MESSAGES = ['event', 'condition', 'log'];
const SNAPSHOTS = 'snapshot.storage.k8s.io';

const pick = (...values) => fc.constantFrom(...values);
/** Generates `value` once in `n` times, and otherwise undefined, to which it also shrinks. */
const oneIn = (n, value = fc.constant(true)) =>
  fc.oneof({ arbitrary: fc.constant(undefined), weight: n - 1 }, { arbitrary: value, weight: 1 });
export const index = fc.noBias(fc.nat(59));
export const at = (list, position) => list[position % list.length];

const owners = (n) =>
  oneIn(n, fc.array(fc.record({ of: index, blocks: fc.boolean() }), { minLength: 1, maxLength: 2 }));
const deletion = pick('Background', 'Background', 'Background', 'Foreground', 'Orphan');
export const tie = fc.record({
  on: index,
  by: pick('nothing', 'nothing', 'nothing', 'label', ...SPELLINGS, ...MESSAGES),
  /** If set, the blocker has the field or label, instead of the waiting object. */
  reversed: oneIn(3),
});
export const part = fc.record({
  kind: pick(
    'Thing',
    ...CUSTOM_KINDS,
    'ConfigMap',
    'Pod',
    'PersistentVolumeClaim',
    'PersistentVolumeClaim',
    'VolumeSnapshot',
  ),
  group: pick(...GROUPS),
  namespace: pick('a', 'a', 'b', 'b', 'c'),
  policy: pick('Delete', 'Delete', 'Retain'),
  deleted: fc.option(deletion, { freq: 4, nil: undefined }),
  /** Most built-in objects are live, and depend on a terminating object. */
  alive: fc.boolean(),
  owners: owners(2),
  waits: fc.option(tie, { freq: 4, nil: undefined }),
  manager: oneIn(2, index),
  flavour: fc.boolean(),
  held: oneIn(3),
  keeps: oneIn(3),
  paused: oneIn(10),
  backedOff: oneIn(10),
  handsOff: oneIn(40),
});
const container = fc.record({
  owners: owners(8),
  deleted: oneIn(6, deletion),
  held: oneIn(6),
  handsOff: oneIn(60),
});
const operator = (...states) =>
  fc.record({
    state: pick(...states, 'stopped', 'running', 'hung', 'departed'),
    stoppedLate: oneIn(5),
    only: oneIn(8, pick('a', 'b')),
    denied: oneIn(5, pick('update', 'list')),
    guards: oneIn(
      4,
      fc.record({
        kinds: pick(CUSTOM_KINDS, ['PersistentVolumeClaim'], ['PersistentVolumeClaim', 'Pod', 'ConfigMap']),
        operations: pick(['UPDATE'], ['DELETE'], ['UPDATE', 'DELETE']),
      }),
    ),
    converts: oneIn(2),
  });

export const world = fc.record({
  parts: fc.array(part, { minLength: 2, maxLength: 14, size: 'max' }),
  containers: fc.array(container, { minLength: 5, maxLength: 5 }),
  node: fc.record({
    owners: owners(3),
    deleted: oneIn(2, deletion),
    held: fc.boolean(),
    silent: fc.boolean(),
  }),
  operators: fc.tuple(
    operator(...Array(8).fill('running')),
    operator('stopped', 'stopped', 'departed'),
    operator('stopped'),
  ),
  storage: fc.tuple(pick('running', 'running', 'stopped'), pick('running', 'stopped')),
  /** The fate of namespace `c`. */
  accident: oneIn(5, pick('forced', 'left by a run')),
  scope: pick(undefined, 'a', 'b'),
});

/** Adds many similar objects. Sizes just exceed the limits: 10 samples, 20 commands, 50 shared, 100 similar, 500 listed. */
export const crowded = (...sizes) =>
  fc
    .tuple(
      world,
      fc.record({
        size: pick(...sizes),
        group: pick(...GROUPS),
        by: pick(...SPELLINGS, 'event'),
        on: index,
        home: pick('crowd', 'a'),
      }),
    )
    .map(([rest, crowd]) => ({ ...rest, parts: rest.parts.slice(0, 6), crowd }));

export const make = (kind, group, namespace, name, rest) => ({
  kind,
  group,
  namespace,
  name,
  uid: `${kind}:${namespace ? `${namespace}/` : ''}${name}`,
  owners: [],
  finalizers: [],
  ...rest,
});

/** Returns the object, followed by its PV, VolumeAttachment or VolumeSnapshotContent. */
export function objectsOf(given, name) {
  const { kind, group, namespace, policy, held, flavour, keeps, paused, backedOff, handsOff } = given;
  if (kind === 'PersistentVolumeClaim') {
    const claim = make(kind, undefined, namespace, name, { finalizers: [CLAIM_PROTECTION], handsOff });
    const finalizers = [VOLUME_PROTECTION, ...(flavour ? [PROVISIONER] : [])];
    const volume = make('PersistentVolume', undefined, undefined, `v-${name}`, {
      claim,
      policy,
      finalizers,
      deleted: paused,
    });
    const attachment = make('VolumeAttachment', 'storage.k8s.io', undefined, `va-${name}`, {
      volume,
      finalizers: [ATTACHER],
      deleted: flavour,
    });
    return held ? [claim, volume, attachment] : [claim, volume];
  }
  if (kind === 'VolumeSnapshot') {
    const snapshot = make(kind, SNAPSHOTS, namespace, name, { finalizers: [SNAPSHOT_PROTECTION], handsOff });
    const rest = { snapshot, policy, finalizers: [CONTENT_PROTECTION] };
    return [snapshot, make('VolumeSnapshotContent', SNAPSHOTS, undefined, `v-${name}`, rest)];
  }
  const custom = CUSTOM_KINDS.includes(kind);
  const finalizers = (custom ? !(held && flavour) : held) ? [finalizerOf(group)] : [];
  // Some carry the finalizer of a second operator.
  if (custom && held && !flavour && kind === 'Thing')
    finalizers.push(finalizerOf(at(GROUPS, GROUPS.indexOf(group) + 2)));
  return [
    make(kind, custom ? group : undefined, kind === 'Fleet' ? undefined : namespace, name, {
      ...{ finalizers, handsOff, backedOff, paused: custom && paused },
      keeps: ['Database', 'Application'].includes(kind) && keeps,
    }),
  ];
}

export const ableToOwn = (object, all) =>
  all.filter(
    (other) =>
      other !== object && (!other.namespace || !object.namespace || other.namespace === object.namespace),
  );

/** Builds a wait. One that no object shows stays within a namespace, and only a custom resource has its own fields. */
export function tieOf(waiter, { on: position, by, reversed }, all) {
  const others = all.filter((each) => each !== waiter);
  const on = at(
    by === 'nothing' ? others.filter(({ namespace }) => namespace && namespace === waiter.namespace) : others,
    position,
  );
  if (!on) return [];
  const bearer = reversed && !MESSAGES.includes(by) ? on : waiter;
  const needsBody = SPELLINGS.includes(by) || by === 'condition';
  return [{ on, by: needsBody && !isCustom(bearer) ? 'label' : by, bearer }];
}

function crowdOf({ size, group, by, on, home }, others) {
  const members = Array.from({ length: size }, (_, position) =>
    make('Thing', group, home, `member-${String(position).padStart(4, '0')}`, {
      finalizers: [finalizerOf(group)],
      deleted: true,
    }),
  );
  // Only the last differs from the samples.
  const last = members.at(-1);
  last.waits = [{ on: at(others, on), by, bearer: last }];
  const disk = objectsOf({ kind: 'PersistentVolumeClaim', namespace: home, policy: 'Delete' }, 'data');
  disk[0].owners = [{ of: last }];
  return [
    make('Namespace', undefined, undefined, 'crowd', { finalizers: ['kubernetes'] }),
    ...members,
    ...disk,
  ];
}

function operatorsOf({ operators, storage }) {
  return [
    ...Object.entries(GROUPS_OF)
      .map(([name, groups], position) => ({
        ...operators[position],
        ...{ name, groups, finalizers: groups.map(finalizerOf) },
        converts:
          operators[position].converts && `things.${groups[0] === 'gamma.dev' ? 'alpha.dev' : groups[0]}`,
      }))
      .map((each) => (each.name === 'alpha' ? { ...each, converts: undefined } : each)),
    { name: 'csi', state: storage[0], finalizers: [ATTACHER, PROVISIONER] },
    { name: 'snapshotter', state: storage[1], finalizers: [SNAPSHOT_PROTECTION, CONTENT_PROTECTION] },
  ];
}

const isDeleted = (object, { deleted, alive, owners }) =>
  deleted && !(alive && (!isCustom(object) || owners));

export function modelOf(given) {
  const { parts, containers, accident, crowd } = given;
  const families = parts.map((each, position) => objectsOf(each, `o-${position}`));
  const plain = families.map(([first]) => first);
  const node = make('Node', undefined, undefined, 'worker', { silent: given.node.silent });
  const fixed = [
    ...['a', 'b', 'c'].map((name) =>
      make('Namespace', undefined, undefined, name, { finalizers: ['kubernetes'] }),
    ),
    ...['alpha', 'beta'].map((name) =>
      make('CustomResourceDefinition', 'apiextensions.k8s.io', undefined, `things.${name}.dev`),
    ),
    node,
  ];
  const all = [...plain, ...fixed];
  const operators = operatorsOf(given);
  const fates = [...parts, ...containers, given.node];
  const managers = plain.filter(({ kind }) => kind === 'Application' || kind === 'Installer');
  // Most waits and references lead to terminating objects. Otherwise few actions would have any effect.
  const stuck = plain.filter(
    (each, position) =>
      isCustom(each) &&
      isDeleted(each, parts[position]) &&
      operators.some(({ groups, state }) => groups?.includes(each.group) && state !== 'running'),
  );
  for (const [position, each] of all.entries()) {
    const { owners = [], waits, manager, held, handsOff, flavour } = fates[position];
    const able = ableToOwn(each, [...plain, node, ...plain.filter(isCustom), ...stuck, ...fixed.slice(1, 4)]);
    each.owners = [
      ...new Map(owners.map(({ of, blocks }) => [at(able, of), { of: at(able, of), blocks }])).values(),
    ];
    if (fixed.includes(each)) {
      each.handsOff = handsOff;
      if (held) each.finalizers.push(finalizerOf(at(GROUPS, position)));
    }
    if (waits && each.finalizers.some((name) => name.endsWith('/hold')))
      each.waits = tieOf(each, waits, [...plain, node, ...Array(8).fill(stuck).flat()]);
    if (manager !== undefined)
      each.manager = at(
        managers.filter((other) => other !== each),
        manager,
      );
    if (each.kind !== 'Pod') continue;
    each.claim = plain.find(
      ({ kind, namespace }) => kind === 'PersistentVolumeClaim' && namespace === each.namespace,
    );
    if (flavour) each.node = node;
  }
  const model = new Model([...(crowd ? crowdOf(crowd, plain) : []), ...families.flat(), ...fixed], operators);
  for (const [position, each] of all.entries())
    if (isDeleted(each, fates[position])) model.delete(each, fates[position].deleted);
  const third = fixed[2];
  if (accident === 'forced') model.objects.delete(third);
  if (accident === 'left by a run' && !third.deleted) third.leftByRun = true;
  model.settle();
  return model;
}
