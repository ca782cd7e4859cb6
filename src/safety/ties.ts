// The API does not show what an operator waits for. A "tie" is a guess: one object mentions the other's name.

import { groupBy } from '../model/group-by.ts';
import { readBodies } from '../snapshot/bodies.ts';
import { isInEveryNamespace } from '../snapshot/content.ts';
import { operatorFinalizersOf } from '../snapshot/finalizers.ts';
import {
  annotatedOwnersOf,
  isCustomType,
  type Mention,
  managersNamedBy,
  mentionsInLabels,
  mentionsInStatements,
} from '../snapshot/names.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { splitTypeKey, Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import { gapsCount } from './gaps.ts';
import { terminatingContainersOf } from './links.ts';

/** The kinds of tie. Each level includes the earlier ones, but `named` drops matches that may be coincidence. */
export const Tie = { field: 0, labelOrNamespace: 1, message: 2, named: 3 } as const;
export type Tie = (typeof Tie)[keyof typeof Tie];

const ANYWHERE = '*';
const address = (namespace: string | undefined, name: string): string => `${namespace ?? ''}/${name}`;

/** Returns the keys under which others may mention the object. If its Namespace was not seen, a bare name matches. */
function addressesOf(view: View, object: KubeObject): string[] {
  const { kind, namespace, name } = view.nameOf(object);
  const isUnlisted = gapsCount(view) && !view.objects.get({ type: Types.namespace, name: namespace ?? '' });
  const scopes = [
    namespace,
    ...(isInEveryNamespace(object) ? [] : [ANYWHERE]),
    ...(namespace && isUnlisted ? [undefined] : []),
  ];
  const { resource, group } = splitTypeKey(object.type);
  const names = [
    name,
    ...[kind.toLowerCase(), resource, group, namespace].flatMap((each) => (each ? `${name} ${each}` : [])),
  ];
  return [address(kind, name), ...scopes.flatMap((scope) => names.map((each) => address(scope, each)))];
}

/** Returns the terminating objects that an operator may be keeping until another object is deleted. */
export function operatorWaiters(view: View): KubeObject[] {
  return view.memo('operator waiters', () => {
    const waiters = view.terminating().filter(isOperatorWaiter);
    readBodies(view, waiters.filter(hasUnreadBody));
    return waiters;
  });
}

/** Returns true for a custom resource whose fields were not read, and which may therefore mention any object. */
export const hasUnreadBody = ({ type, body }: KubeObject): boolean => !body && isCustomType(type);

/** Returns the keys that names may refer to: in the same namespace, in a mentioned one, or cluster-scoped. */
function addressesAmong(
  view: View,
  from: KubeObject,
  fields: string[],
  mentions: Mention[],
  tie: Tie,
): string[] {
  const words = [...new Set([...fields, ...mentions.map(({ name }) => name)])];
  const named = words.filter(
    (name) => name !== from.namespace && view.objects.get({ type: Types.namespace, name }),
  );
  // A VolumeSnapshotContent gives its VolumeSnapshot's namespace, so do not match the name in other namespaces.
  const knowsNamespace = from.type === Types.namespace || from.type === Types.volumeSnapshotContent;
  const isAnywhere = tie > Tie.field && !from.namespace && !knowsNamespace;
  const typed = mentions.flatMap(({ name, beside, unsure }) =>
    unsure && tie === Tie.named ? [] : beside.map((type) => `${name} ${type}`),
  );
  // Labels and messages are full of words such as `default`. Outside the namespace, such a word needs its kind too.
  const sure = [...fields, ...typed];
  const loose = tie === Tie.named ? [] : words;
  const at = (scope: string | undefined, names: string[]): string[] =>
    names.map((name) => address(scope, name));
  return [
    ...named.flatMap((scope) => at(scope, words)),
    ...(from.namespace ? at(from.namespace, [...sure, ...loose]) : []),
    ...[undefined, ...(isAnywhere ? [ANYWHERE] : [])].flatMap((scope) =>
      at(scope, [...sure, ...loose.filter((word) => /[^a-z]/.test(word))]),
    ),
  ];
}

function addressesIn(view: View, from: KubeObject, tie: Tie): string[] {
  const { body } = from;
  const managers = managersNamedBy(from).filter(({ mark }) => !mark.release);
  const references = [
    ...(body?.references ?? []),
    ...managers,
    ...annotatedOwnersOf(from).map(({ name, namespace, anywhere }) => ({
      name,
      namespace: anywhere && tie > Tie.field ? ANYWHERE : namespace,
    })),
  ];
  const fields = [body?.names, body?.pod?.node, body?.attachment?.node, body?.attachment?.volume].flat();
  const mentions = [
    ...(tie >= Tie.labelOrNamespace ? mentionsInLabels(from) : []),
    ...(tie >= Tie.message && isOperatorWaiter(from) ? mentionsInStatements(view, from) : []),
  ];
  return [
    ...references.flatMap(({ namespace, name }) => [
      address(namespace ?? from.namespace ?? ANYWHERE, name),
      address(undefined, name),
    ]),
    // Argo CD's tracking labels give no namespace, and an Application waits for its objects in every namespace.
    ...(tie > Tie.field ? managers : []).flatMap(({ mark, namespace, name }) =>
      mark.kind && !namespace ? address(mark.kind, name) : [],
    ),
    ...addressesAmong(
      view,
      from,
      fields.flatMap((word) => word ?? []),
      mentions,
      tie,
    ),
  ];
}

export const isOperatorWaiter = (object: KubeObject): boolean =>
  !!object.deletionTimestamp && operatorFinalizersOf(object).length > 0;

type Index = Map<string, { object: KubeObject }[]>;

function indexed(objects: KubeObject[], keysOf: (object: KubeObject) => string[]): Index {
  const pairs = objects.flatMap((object) => [...new Set(keysOf(object))].map((key) => ({ key, object })));
  return groupBy(pairs, ({ key }) => key);
}

/** Looks up keys, skipping Namespace and CRD containment: labels often repeat those names, and links.ts covers it. */
function lookUp(view: View, from: KubeObject, index: Index, keys: string[]): KubeObject[] {
  const isIn = (a: KubeObject, b: KubeObject): boolean => terminatingContainersOf(view, a).includes(b);
  return keys
    .flatMap((key) => index.get(key) ?? [])
    .flatMap(({ object }) => (object === from || isIn(from, object) || isIn(object, from) ? [] : object));
}

/** Returns the terminating objects that `object` mentions. */
export function mentionedBy(view: View, object: KubeObject, tie: Tie): KubeObject[] {
  const index = view.memo('terminating by address', () =>
    indexed(view.terminating(), (each) => addressesOf(view, each)),
  );
  return view.memoFor(object, `names|${tie}`, () =>
    lookUp(view, object, index, addressesIn(view, object, tie)),
  );
}

/** Returns the terminating objects that mention `object`. */
export function mentioning(view: View, object: KubeObject, tie: Tie): KubeObject[] {
  const index = view.memoFor(mentioning, tie, () =>
    indexed(view.terminating(), (each) => addressesIn(view, each, tie)),
  );
  return view.memoFor(object, `named|${tie}`, () => lookUp(view, object, index, addressesOf(view, object)));
}
