import type { KubeObject } from './schema/object.ts';
import { Types } from './types.ts';

/** The finalizers that Kubernetes itself removes. */
export const Finalizers = {
  namespace: 'kubernetes',
  foreground: 'foregroundDeletion',
  orphan: 'orphan',
  crd: 'customresourcecleanup.apiextensions.k8s.io',
  claim: 'kubernetes.io/pvc-protection',
  volume: 'kubernetes.io/pv-protection',
  attributesClass: 'kubernetes.io/vac-protection',
  resourceClaim: 'resource.kubernetes.io/delete-protection',
  podGroup: 'scheduling.k8s.io/podgroup-protection',
  serviceCidr: 'networking.k8s.io/service-cidr-finalizer',
  reclaim: 'kubernetes.io/pv-controller',
  job: 'batch.kubernetes.io/job-tracking',
} as const;

const BUILT_IN: ReadonlySet<string> = new Set(Object.values(Finalizers));

export const isBuiltInFinalizer = (finalizer: string): boolean => BUILT_IN.has(finalizer);

export function operatorFinalizersOf(object: KubeObject): string[] {
  return finalizersOf(object).filter((name) => !isBuiltInFinalizer(name));
}

/** Returns a namespace's spec.finalizers. Assumes the default, `kubernetes`, if the body was not read. */
export function specFinalizersOf(object: KubeObject): string[] {
  if (object.type !== Types.namespace) return [];
  return object.body?.namespace?.finalizers ?? [Finalizers.namespace];
}

export function finalizersOf(object: KubeObject): string[] {
  const all =
    object.type === Types.namespace
      ? [...specFinalizersOf(object), ...(object.finalizers ?? [])]
      : (object.finalizers ?? []);
  return all.length > 1 ? [...new Set(all)] : all;
}

/** Cached because many rules ask in every round, and V8 does not rehash a reused string. */
const similarityKeys = new WeakMap<KubeObject, string>();

/** Returns a key for similar objects. They probably share a cause, so a few samples represent them all. */
export function similarityKeyOf(object: KubeObject): string {
  let similarityKey = similarityKeys.get(object);
  if (similarityKey === undefined) {
    similarityKey = buildSimilarityKey(object);
    similarityKeys.set(object, similarityKey);
  }
  return similarityKey;
}

function buildSimilarityKey(object: KubeObject): string {
  const annotations = Object.keys(object.annotations ?? {}).filter((key) => !key.startsWith('stuckctl.io/'));
  return `${object.type}|${object.finalizers?.join() ?? ''}|${object.owners?.[0]?.kind ?? ''}|${annotations.join()}|${!object.deletionTimestamp}`;
}

export function domainOf(name: string): string {
  return (name.split('/')[0] ?? '').replace(/^finalizers?\./, '');
}

/** Returns the last two labels of a domain or API group. */
export function vendorOf(domain: string): string {
  return domain.split('.').slice(-2).join('.');
}
