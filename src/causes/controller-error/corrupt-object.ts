import { speaksOf } from '../../messages/topics.ts';
import { conditionOf } from '../../snapshot/facts.ts';
import { Finalizers } from '../../snapshot/finalizers.ts';
import type { Draft } from '../finding.ts';
import type { BuiltInHold } from '../subjects.ts';

/** One object that the API server cannot decrypt or decode fails every list of its type, so nothing can empty that. */
export function corruptObject({ view, object, finalizer }: BuiltInHold): Draft | undefined {
  if (finalizer !== Finalizers.namespace && finalizer !== Finalizers.crd) return undefined;
  const type = finalizer === Finalizers.crd ? 'Terminating' : 'NamespaceDeletionContentFailure';
  const { status, message = '' } = conditionOf(object, type) ?? {};
  if (status !== 'True' || !speaksOf('corruptObject', message)) return undefined;
  return {
    key: `corrupt|${object.uid}`,
    // A condition outlasts the fault.
    confidence: 'likely',
    summary: `${view.label(object)} cannot be emptied, because the API server cannot decrypt or decode one of its objects.`,
    subject: view.nameOf(object),
    evidence: [{ text: `"${message}"`, source: `condition ${type}` }],
    fixes: [
      {
        summary:
          "If an encryption key or KMS provider was removed, put it back in the API server's EncryptionConfiguration.",
        risk: 'repair',
      },
      {
        summary:
          'Delete the corrupt object with the delete option ignoreStoreReadErrorWithClusterBreakingPotential. That needs Kubernetes 1.32, the feature gate AllowUnsafeMalformedObjectDeletion and the verb unsafe-delete-ignore-read-errors.',
        risk: 'data-loss',
        loses: 'The object is removed from etcd unread, and its finalizers do not run.',
      },
    ],
  };
}
