import type { CauseArticle, Step } from '../article.ts';
import { forceFinalizer, showObject } from '../steps.ts';

const listDependents =
  "kubectl get DEPENDENT_TYPE -A -o custom-columns='NS:.metadata.namespace,OBJECT:.metadata.name,CREATED:.metadata.creationTimestamp,OWNERS:.metadata.ownerReferences[*].uid,BLOCKS:.metadata.ownerReferences[*].blockOwnerDeletion'";

const stopBlocking =
  'kubectl patch DEPENDENT_TYPE DEPENDENT -n DEPENDENT_NAMESPACE --type=json -p ' +
  `'[{"op":"test","path":"/metadata/ownerReferences/INDEX/uid","value":"OWNER_UID"},` +
  `{"op":"replace","path":"/metadata/ownerReferences/INDEX/blockOwnerDeletion","value":false}]'`;

const findDependents: Step = {
  text: "Check that the owner has the foregroundDeletion finalizer, and find the dependents that refer to the owner's uid and block it.",
  commands: [showObject, listDependents],
};

export const invalidOwnerReference: CauseArticle = {
  title: 'A blocking dependent can never be collected',
  meaning:
    'An owner that is deleted in the foreground waits for each dependent with blockOwnerDeletion. The garbage collector never deletes a cluster-scoped dependent of a namespaced owner, nor one that also refers to a kind that is no longer served. Such a dependent does not look terminating.',
  confirm: [
    findDependents,
    {
      text: 'A reference across scopes leaves a warning event, until that expires. For a kind that is not served there is no event, so check each kind that the dependent refers to.',
      commands: [
        'kubectl get events -A --field-selector reason=OwnerRefInvalidNamespace',
        'kubectl api-resources --api-group=GROUP',
      ],
    },
  ],
  fixes: [
    {
      risk: 'repair',
      text: 'Clear blockOwnerDeletion on the reference. The owner goes, and the dependent stays.',
      commands: [stopBlocking],
    },
    {
      risk: 'data-loss',
      text: 'Delete the dependent, which is a live object.',
      commands: ['kubectl delete DEPENDENT_TYPE DEPENDENT -n DEPENDENT_NAMESPACE'],
    },
  ],
};

export const ownershipCycle: CauseArticle = {
  title: 'Objects wait on each other',
  meaning:
    'Each object is deleted in the foreground and waits for a dependent that in turn waits for it, or an object owns itself. The garbage collector does not break a cycle whose members were already terminating.',
  confirm: [
    findDependents,
    { text: 'Repeat that for each dependent, until you are back at the first object.' },
  ],
  fixes: [
    {
      risk: 'repair',
      text: 'Clear blockOwnerDeletion on one reference of the cycle. Every member then finishes, with its cleanup.',
      commands: [stopBlocking],
    },
    {
      ...forceFinalizer,
      text: `If it is controllers that wait on each other, there is no reference to clear. ${forceFinalizer.text}`,
    },
  ],
};

export const recreateLoop: CauseArticle = {
  title: 'Dependents are recreated as fast as they go',
  meaning:
    'The owner is deleted in the foreground and waits until its dependents are gone, but a controller overlooks its deletionTimestamp and keeps creating new ones.',
  confirm: [
    {
      text: "The dependents are younger than the owner's deletionTimestamp, and are new each time you list them.",
      commands: [showObject, listDependents],
    },
  ],
  fixes: [
    {
      risk: 'repair',
      text: 'Delete the owner again, in the background. That drops only foregroundDeletion, and the dependents are collected once the owner is gone.',
      commands: ['kubectl delete TYPE NAME -n NAMESPACE --cascade=background --wait=false'],
    },
    {
      risk: 'repair',
      text: 'Or stop the controller until the dependents are collected, then scale it back. Its other objects go unattended meanwhile.',
      commands: ['kubectl scale deployment/CONTROLLER -n CONTROLLER_NAMESPACE --replicas=0'],
    },
  ],
};

export const namespaceGone: CauseArticle = {
  title: 'Its namespace was force-finalized',
  meaning:
    'Someone emptied the finalizers of a namespace that still had content. The leftovers stay in etcd and can be read, but every update fails with "namespaces not found", so no controller can remove a finalizer. They return when the name is used again.',
  confirm: [
    {
      text: 'The object can be read, and its namespace is not found.',
      commands: ['kubectl get TYPE NAME -n NAMESPACE', 'kubectl get namespace NAMESPACE'],
    },
  ],
  fixes: [
    {
      risk: 'skip-cleanup',
      text: 'Recreate the namespace, which makes the leftovers writable. Clear whatever else holds them, check that nothing left there is wanted, and delete the namespace normally.',
      commands: [
        'kubectl create namespace NAMESPACE',
        'stuckctl diagnose -n NAMESPACE',
        'kubectl delete namespace NAMESPACE',
      ],
    },
  ],
};
