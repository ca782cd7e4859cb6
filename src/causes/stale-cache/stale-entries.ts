import { honoursDryRun } from '../../admission/dry-run.ts';
import { Finalizers, similarityKeyOf } from '../../snapshot/finalizers.ts';
import { refOf } from '../../snapshot/object-index.ts';
import { blocks } from '../../snapshot/ownership.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import { claimsBlockedBy } from '../../snapshot/storage.ts';
import { splitTypeKey, Types, typeKey } from '../../snapshot/types.ts';
import type { View } from '../../snapshot/view.ts';
import type { Draft } from '../finding.ts';
import type { FinalizerSubject, Subject } from '../subjects.ts';

// Proofs that an API server's cache disagrees with etcd.

function staleCacheFinding(view: View, staleEntry: KubeObject, detail: string): Draft {
  return {
    key: 'proven',
    confidence: 'confirmed',
    summary: `An API server's cache disagrees with etcd about ${view.label(staleEntry)}.`,
    subject: view.nameOf(staleEntry),
    evidence: [],
    details: [
      {
        text: `${view.label(staleEntry)}: ${detail}`,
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
export function staleObject({ view, object, sampled }: Subject): Draft | undefined {
  // Check only a sample: each proof costs two lists, and a stale cache rarely affects only one object.
  const want =
    sampled &&
    view.isSample(`proof|${similarityKeyOf(object)}`, object, 3) &&
    honoursDryRun(view, object.type);
  const proof = view.ask({ ask: 'proof', ...refOf(object) }, want);
  return proof?.verdict === 'stale' ? staleCacheFinding(view, object, proof.detail ?? '') : undefined;
}

/** Finds a blocker that is in the API server's cache, where controllers see it, but not in etcd. */
export function blockedByStaleEntry(
  view: View,
  object: KubeObject,
  type: string,
  namespace: string | undefined,
  isBlocker: (staleEntry: KubeObject) => boolean,
): Draft | undefined {
  if (!view.type(type)) return undefined;
  const staleEntries = view.ask(
    { ask: 'ghosts', type, namespace },
    view.isSample(`ghosts|${object.type}|${type}`, object),
  );
  const staleEntry = staleEntries?.find((each) => isBlocker(each.object));
  return staleEntry && staleCacheFinding(view, staleEntry.object, staleEntry.detail);
}

export function staleBlockerOf({ view, object, finalizer }: FinalizerSubject): Draft | undefined {
  if (finalizer === Finalizers.claim) {
    return blockedByStaleEntry(view, object, Types.pod, object.namespace, (pod) =>
      claimsBlockedBy(pod).includes(object.name),
    );
  }
  if (object.type === Types.volume) {
    const claim = object.body?.volume?.claim;
    return (
      blockedByStaleEntry(
        view,
        object,
        Types.attachment,
        undefined,
        (staleEntry) => staleEntry.body?.attachment?.volume === object.name,
      ) ??
      (claim &&
        blockedByStaleEntry(view, object, Types.claim, claim.namespace, ({ name }) => name === claim.name))
    );
  }
  if (finalizer !== Finalizers.foreground) return undefined;
  const { group } = splitTypeKey(object.type);
  const sameGroupTypes = view.snapshot.types
    .filter((type) => type.group === group && group.includes('.'))
    .slice(0, 10)
    .map(typeKey);
  return [Types.pod, Types.replicaSet, Types.deployment, 'configmaps', ...sameGroupTypes]
    .map((type) =>
      blockedByStaleEntry(
        view,
        object,
        type,
        view.type(type)?.namespaced ? object.namespace : undefined,
        (staleEntry) => blocks(staleEntry, object),
      ),
    )
    .find(Boolean);
}
