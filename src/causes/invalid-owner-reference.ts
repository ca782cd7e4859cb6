import { releaseOwnerFix } from '../actions/unblock-owner.ts';
import { Finalizers } from '../snapshot/finalizers.ts';
import { ownerReferenceProblem } from '../snapshot/ownership.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import type { View } from '../snapshot/view.ts';
import { clearBlockOwnerDeletion, findDependents } from './article-steps.ts';
import { defineCause } from './cause.ts';
import type { Draft } from './finding.ts';

export const invalidOwnerReference = defineCause({
  code: 'invalid-owner-reference',
  title: 'Owner reference is invalid',
  rules: {
    live: {
      examines: 'blocker',
      role: 'decides',
      find: ({ view, object, waiter, edge }) =>
        edge === 'owns' &&
        !waiter.finalizers?.includes(Finalizers.orphan) &&
        invalidReferenceFinding(view, object, waiter),
    },
    terminating: {
      examines: 'builtIn',
      role: 'beside',
      find: ({ view, object, finalizer, waits }) =>
        finalizer === Finalizers.foreground &&
        waits.map(({ on }) => (on.deletionTimestamp ? invalidReferenceFinding(view, on, object) : undefined)),
    },
  },
  article: {
    title: 'A blocking dependent cannot be garbage collected',
    meaning:
      'Foreground deletion waits for each dependent with blockOwnerDeletion. The garbage collector never deletes a cluster-scoped dependent of a namespaced owner, or a dependent with an owner kind that is no longer served.',
    confirm: [
      findDependents,
      {
        text: 'The dependent is not Terminating. A reference across scopes causes a warning event, which expires. A kind that is not served causes no event, so check the kind of each owner.',
        commands: [
          'kubectl get events -A --field-selector reason=OwnerRefInvalidNamespace',
          'kubectl api-resources --api-group=GROUP',
        ],
      },
    ],
    fixes: [
      {
        risk: 'repair',
        text: 'Clear blockOwnerDeletion on the owner reference. The dependent is orphaned.',
        commands: [clearBlockOwnerDeletion],
      },
      {
        risk: 'data-loss',
        text: 'Delete the dependent, which is a live object.',
        commands: ['kubectl delete DEPENDENT_TYPE DEPENDENT -n DEPENDENT_NAMESPACE'],
      },
    ],
  },
});

/** Checks the references themselves, because the garbage collector's OwnerRefInvalidNamespace events expire. */
function invalidReferenceFinding(view: View, dependent: KubeObject, owner: KubeObject): Draft | undefined {
  const flaw = ownerReferenceProblem(view, dependent, owner);
  if (!flaw) return undefined;
  const orphanWarning = dependent.deletionTimestamp
    ? undefined
    : `${view.label(dependent)} is orphaned. Delete it if it is not needed.`;
  return {
    key: `${owner.uid}|${dependent.type}`,
    confidence: 'confirmed',
    summary: `${view.label(dependent)} blocks its owner, but ${flaw.short}.`,
    subject: view.nameOf(dependent),
    evidence: [
      {
        text: `The owner reference to ${view.label(owner)} sets blockOwnerDeletion. ${flaw.long}`,
        source: `ownerReferences of ${view.label(dependent)}`,
      },
    ],
    fixes: [
      releaseOwnerFix(
        view,
        dependent,
        owner,
        "Clear blockOwnerDeletion on the dependent's owner reference.",
        orphanWarning,
      ),
    ],
  };
}
