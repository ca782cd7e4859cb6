import { listEvents } from './events.ts';
import type { KubeObject } from './schema/object.ts';
import { Types } from './types.ts';
import type { View } from './view.ts';

/** Kubernetes makes it in each new namespace. */
export const isInEveryNamespace = ({ type, name }: KubeObject): boolean =>
  (type === Types.serviceAccount && name === 'default') ||
  (type === 'configmaps' && name === 'kube-root-ca.crt');

/** What a namespace holds. Events never hold one up, unless someone put a finalizer on one. */
export function contentOf(view: View, namespace: KubeObject): KubeObject[] {
  listEvents(view, namespace.name);
  return view.objects.select(
    undefined,
    namespace.name,
    (object) => object.type !== Types.event || !!object.finalizers,
  );
}

/**
 * What a namespace waits on now. From 1.33 (OrderedNamespaceDeletion) nothing else is deleted while a pod
 * remains, and its conditions all stay healthy meanwhile, so the content is listed and they are only hints.
 */
export function awaitedContentOf(view: View, namespace: KubeObject): KubeObject[] {
  const content = contentOf(view, namespace);
  const podsFirst = view.isAtLeast(33) && content.some((object) => object.type === Types.pod);
  return podsFirst
    ? content.filter((object) => object.type === Types.pod || object.deletionTimestamp)
    : content;
}

/** A CRD's name is the key of the type that it defines. */
export function instancesOf(view: View, crd: KubeObject): KubeObject[] {
  return view.objects.select(crd.name);
}
