import { findCycles } from '../model/traversal.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { splitTypeKey, Types } from '../snapshot/types.ts';

/** Each stage is forecast separately, so limit their number. Deeper layers are merged into the first stage. */
const MAX_STAGES = 20;

/** Returns true for a webhook configuration or APIService, which forwards requests to a backend. */
export const isWebhookOrApiService = ({ type }: KubeObject): boolean =>
  type === Types.validatingWebhooks || type === Types.mutatingWebhooks || type === Types.apiService;

export const isNamespaceOrCrd = ({ type }: KubeObject): boolean =>
  type === Types.namespace || type === Types.crd;

export const isRbacObject = ({ type }: KubeObject): boolean =>
  splitTypeKey(type).group === 'rbac.authorization.k8s.io';

/** Higher ranks are deleted later. Any cleanup may need Secrets, ConfigMaps, RBAC, webhooks and its namespace. */
export function deletionRank(object: KubeObject): number {
  if (isNamespaceOrCrd(object)) return 3;
  if (isWebhookOrApiService(object)) return 2;
  const supporting: string[] = [Types.secret, Types.configMap, Types.serviceAccount];
  return supporting.includes(object.type) || isRbacObject(object) ? 1 : 0;
}

/**
 * Splits the objects into stages. Each object is awaited as late as possible, because it may wait for another object
 * in a way that no field shows. Objects that must each be deleted before the other share a stage.
 */
export function layersOf(
  objects: KubeObject[],
  before: (object: KubeObject) => KubeObject[],
): KubeObject[][] {
  const heads = new Map(
    findCycles(objects, before).flatMap((cycle) => cycle.map((each) => [each, cycle[0]])),
  );
  const headOf = (object: KubeObject): KubeObject => heads.get(object) ?? object;
  const rank = (object: KubeObject): number => (heads.has(object) ? 0 : deletionRank(object));
  const layers: KubeObject[][] = [];
  for (let left = objects; left.length > 0; ) {
    const sooner = new Set(
      left.flatMap((object) =>
        before(object)
          .map(headOf)
          .filter((head) => head !== headOf(object)),
      ),
    );
    const free = left.filter((object) => !sooner.has(headOf(object)));
    const latest = free.reduce((most, object) => Math.max(most, rank(object)), 0);
    const layer = new Set(
      layers.length + 1 >= MAX_STAGES ? left : free.filter((object) => rank(object) === latest),
    );
    layers.unshift([...layer]);
    left = left.filter((object) => !layer.has(object));
  }
  return layers;
}
