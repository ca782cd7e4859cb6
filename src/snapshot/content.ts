import { listEvents } from './events.ts';
import type { KubeObject } from './schema/object.ts';
import { Types } from './types.ts';
import type { View } from './view.ts';

/** Returns true for the objects that Kubernetes creates in every namespace. */
export const isInEveryNamespace = ({ type, name }: KubeObject): boolean =>
  (type === Types.serviceAccount && name === 'default') ||
  (type === 'configmaps' && name === 'kube-root-ca.crt');

/** Returns the objects in a namespace. Events are left out unless they have a finalizer, as they never block it. */
export function contentOf(view: View, namespace: KubeObject): KubeObject[] {
  listEvents(view, namespace.name);
  return view.objects.select(
    undefined,
    namespace.name,
    (object) => object.type !== Types.event || !!object.finalizers,
  );
}

/**
 * Returns the objects that a namespace is waiting for. Since 1.33 (OrderedNamespaceDeletion), nothing else is deleted
 * while a pod remains, and the namespace's conditions stay healthy. So use the listed objects, not the conditions.
 */
export function awaitedContentOf(view: View, namespace: KubeObject): KubeObject[] {
  const content = contentOf(view, namespace);
  const podsFirst = view.isAtLeast(33) && content.some((object) => object.type === Types.pod);
  return podsFirst
    ? content.filter((object) => object.type === Types.pod || object.deletionTimestamp)
    : content;
}

/** Returns a CRD's custom resources. A CRD's name is the key of the type that it defines. */
export function instancesOf(view: View, crd: KubeObject): KubeObject[] {
  return view.objects.select(crd.name);
}
