import type { Finding } from '../causes/finding.ts';
import { heldByGhost } from '../causes/stale-cache.ts';
import { blocks } from '../graph/dependents.ts';
import { claimsHeldBy } from '../graph/storage.ts';
import { Finalizers } from '../snapshot/finalizers.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { splitTypeKey, Types, typeKey } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';

export function ghostFor(view: View, object: KubeObject, finalizer: string): Finding | undefined {
  if (finalizer === Finalizers.claim) {
    return heldByGhost(view, object, Types.pod, object.namespace, (pod) =>
      claimsHeldBy(pod).includes(object.name),
    );
  }
  if (object.type === Types.volume) {
    const claim = object.body?.volume?.claim;
    return (
      heldByGhost(
        view,
        object,
        Types.attachment,
        undefined,
        (ghost) => ghost.body?.attachment?.volume === object.name,
      ) ??
      (claim && heldByGhost(view, object, Types.claim, claim.namespace, ({ name }) => name === claim.name))
    );
  }
  if (finalizer !== Finalizers.foreground) return undefined;
  const { group } = splitTypeKey(object.type);
  const kin = view.snapshot.types
    .filter((type) => type.group === group && group.includes('.'))
    .slice(0, 10)
    .map(typeKey);
  return [Types.pod, Types.replicaSet, Types.deployment, 'configmaps', ...kin]
    .map((type) =>
      heldByGhost(view, object, type, view.type(type)?.namespaced ? object.namespace : undefined, (ghost) =>
        blocks(ghost, object),
      ),
    )
    .find(Boolean);
}
