import { matchesTopic } from '../../messages/topics.ts';
import { conditionOf } from '../../snapshot/facts.ts';
import { Finalizers } from '../../snapshot/finalizers.ts';
import type { Draft } from '../finding.ts';
import type { PendingBuiltInFinalizer } from '../subjects.ts';

/** A single object that the API server cannot decrypt or decode fails every list of its type, and so blocks deletion. */
export function corruptObject({ view, object, finalizer }: PendingBuiltInFinalizer): Draft | undefined {
  if (finalizer !== Finalizers.namespace && finalizer !== Finalizers.crd) return undefined;
  const type = finalizer === Finalizers.crd ? 'Terminating' : 'NamespaceDeletionContentFailure';
  const { status, message = '' } = conditionOf(object, type) ?? {};
  if (status !== 'True' || !matchesTopic('corruptObject', message)) return undefined;
  return {
    key: `corrupt|${object.uid}`,
    // The condition may remain after the fault is fixed.
    confidence: 'likely',
    summary: `The API server cannot decrypt or decode an object of ${view.label(object)}.`,
    subject: view.nameOf(object),
    evidence: [{ text: `"${message}"`, source: `condition ${type}` }],
    fixes: [
      {
        summary:
          "Restore any encryption key or KMS provider that was removed from the API server's EncryptionConfiguration.",
        risk: 'repair',
      },
      {
        summary:
          'Delete the corrupt object with the option ignoreStoreReadErrorWithClusterBreakingPotential. This needs Kubernetes 1.32, the feature gate AllowUnsafeMalformedObjectDeletion and the verb unsafe-delete-ignore-read-errors.',
        risk: 'data-loss',
        loses: 'Removes the object from etcd without running its finalizers.',
      },
    ],
  };
}
