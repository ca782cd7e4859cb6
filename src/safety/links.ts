// The links along which Kubernetes itself propagates a deletion from one object to the next.
import { groupBy } from '../model/group-by.ts';
import { contentOf, instancesOf } from '../snapshot/content.ts';
import { Finalizers } from '../snapshot/finalizers.ts';
import { blocks, ownedBy, ownersOf } from '../snapshot/ownership.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { storageWaits } from '../snapshot/storage.ts';
import { Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import { volumesReleasedBy } from './disks.ts';

export interface Link {
  object: KubeObject;
  as: 'content' | 'instance' | 'dependent' | 'pod' | 'volume' | 'managed' | 'waiter' | 'neighbour';
}

export const linked = (objects: readonly KubeObject[], as: Link['as']): Link[] =>
  objects.map((object) => ({ object, as }));

export function contentLinks(view: View, object: KubeObject): Link[] {
  if (object.type === Types.namespace) return linked(contentOf(view, object), 'content');
  return object.type === Types.crd ? linked(instancesOf(view, object), 'instance') : [];
}

/** Returns the object's Namespace and CRD, if they are terminating. */
export function terminatingContainersOf(view: View, { type, namespace = '' }: KubeObject): KubeObject[] {
  return [
    view.objects.get({ type: Types.namespace, name: namespace }),
    view.objects.get({ type: Types.crd, name: type }),
  ].flatMap((each) => (each?.deletionTimestamp ? each : []));
}

/** Returns the terminating objects that Kubernetes keeps for as long as `object` exists. */
export function builtInWaitersOf(view: View, object: KubeObject): KubeObject[] {
  const owners = ownersOf(view, object).filter(
    (owner) =>
      owner.deletionTimestamp &&
      (owner.finalizers?.includes(Finalizers.orphan) ||
        (owner.finalizers?.includes(Finalizers.foreground) && blocks(object, owner))),
  );
  // While an aggregated API is down, the namespace controller cannot verify that any namespace is empty.
  const namespaces =
    object.type === Types.apiService ? view.terminating().filter(({ type }) => type === Types.namespace) : [];
  return [
    ...terminatingContainersOf(view, object),
    ...owners,
    ...namespaces,
    ...storageWaitersOf(view, object),
  ];
}

/** Returns the objects that Kubernetes deletes after `object`, other than its content and dependents. */
export function releasedBy(view: View, object: KubeObject): Link[] {
  return [
    ...linked(builtInWaitersOf(view, object), 'waiter'),
    ...linked(volumesReleasedBy(view, object), 'volume'),
    ...linked(object.type === Types.node ? podsOn(view, object) : [], 'pod'),
  ];
}

/** Returns the Node's pods, which the pod garbage collector force-deletes once the Node is deleted. */
function podsOn(view: View, { name }: KubeObject): KubeObject[] {
  view.bodies(Types.pod, undefined, `spec.nodeName=${name}`);
  const byNode = view.memo('pods by node', () =>
    groupBy(view.objects.select(Types.pod), ({ body }) => body?.pod?.node),
  );
  return byNode.get(name) ?? [];
}

function storageWaitersOf(view: View, object: KubeObject): KubeObject[] {
  const { namespace } = object;
  if (!namespace) return [];
  const index = view.memo(`storage waiters|${namespace}`, () => {
    const byNamespace = view.memo('terminating by namespace', () =>
      groupBy(view.terminating(), (each) => each.namespace),
    );
    const pairs = (byNamespace.get(namespace) ?? []).flatMap((waiter) =>
      (waiter.finalizers ?? [])
        .flatMap((finalizer) => storageWaits(view, waiter, finalizer) ?? [])
        .map(({ on }) => ({ on, waiter })),
    );
    return groupBy(pairs, ({ on }) => on);
  });
  return index.get(object)?.map(({ waiter }) => waiter) ?? [];
}

export const dependentLinks = (view: View, owner: KubeObject): Link[] =>
  linked(ownedBy(view, owner), 'dependent');

/** Returns the links that a deletion in progress has not acted on yet. Memoized: many causes share a namespace. */
export function pendingLinksOf(view: View, above: KubeObject, linksOf: typeof contentLinks): Link[] {
  // The namespace controller deletes with background propagation, which ends any wait for dependents.
  const isOverruled = ({ object: { finalizers = [] }, as }: Link): boolean =>
    as === 'content' &&
    (finalizers.includes(Finalizers.foreground) || finalizers.includes(Finalizers.orphan));
  return view.memoFor(linksOf, above, () =>
    linksOf(view, above).filter((link) => !link.object.deletionTimestamp || isOverruled(link)),
  );
}
