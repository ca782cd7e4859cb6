import { honoursDryRun } from '../../admission/dry-run.ts';
import { Finalizers, likenessOf } from '../../snapshot/finalizers.ts';
import { refOf } from '../../snapshot/object-index.ts';
import { blocks } from '../../snapshot/ownership.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import { claimsHeldBy } from '../../snapshot/storage.ts';
import { splitTypeKey, Types, typeKey } from '../../snapshot/types.ts';
import type { View } from '../../snapshot/view.ts';
import type { Draft } from '../finding.ts';
import type { FinalizerSubject, Subject } from '../subjects.ts';

// Proofs that an API server's cache disagrees with etcd.

function proven(view: View, ghost: KubeObject, detail: string): Draft {
  return {
    key: 'proven',
    confidence: 'confirmed',
    summary: `An API server's cache disagrees with etcd about ${view.label(ghost)}.`,
    subject: view.nameOf(ghost),
    evidence: [],
    details: [
      {
        text: `${view.label(ghost)}: ${detail}`,
        source: 'a cached read, compared with etcd at the same revision',
      },
    ],
    fixes: [
      {
        summary:
          'Restart every API server, and only then kube-controller-manager, the CSI sidecars and other controllers. Do not remove finalizers: after an etcd restore, a pod missing from etcd may still be running.',
        risk: 'repair',
      },
    ],
  };
}

/** Finds an object whose cached copy differs from etcd. */
export function staleItself({ view, object, sampled }: Subject): Draft | undefined {
  // Check only a sample: each proof costs two lists, and a stale cache rarely affects only one object.
  const want =
    sampled && view.isSample(`proof|${likenessOf(object)}`, object, 3) && honoursDryRun(view, object.type);
  const proof = view.ask({ ask: 'proof', ...refOf(object) }, want);
  return proof?.verdict === 'stale' ? proven(view, object, proof.detail ?? '') : undefined;
}

/** Finds a blocker that is in the API server's cache, where controllers see it, but not in etcd. */
export function heldByGhost(
  view: View,
  object: KubeObject,
  type: string,
  namespace: string | undefined,
  holds: (ghost: KubeObject) => boolean,
): Draft | undefined {
  if (!view.type(type)) return undefined;
  const ghosts = view.ask(
    { ask: 'ghosts', type, namespace },
    view.isSample(`ghosts|${object.type}|${type}`, object),
  );
  const ghost = ghosts?.find((each) => holds(each.object));
  return ghost && proven(view, ghost.object, ghost.detail);
}

export function ghostFor({ view, object, finalizer }: FinalizerSubject): Draft | undefined {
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
