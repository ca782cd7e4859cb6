import { hasFinished } from '../graph/guards.ts';
import type { Wait } from '../graph/wait.ts';
import { mentionsIn, resolve } from '../messages/mentions.ts';
import { asEvidence } from '../messages/statements.ts';
import { matchesTopic } from '../messages/topics.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import { defineCause } from './cause.ts';
import type { Draft } from './finding.ts';
import { blockerFailureOf, deleteUserFix, detachAdvice, mounterOf, waitOrFix } from './in-use/blocker.ts';
import { copyAdvice } from './in-use/copies.ts';
import { boundToUnreadClaim, protectedInUse, protectedWithUnreadUsers } from './in-use/protected.ts';
import { deleteUsersFix, referencedAndReported, referencedOnly } from './in-use/referenced.ts';
import type { LiveBlocker, PendingFinalizer } from './subjects.ts';

export const inUse = defineCause({
  code: 'in-use',
  title: 'Still in use',
  possibleTitle: 'May still be in use',
  rules: {
    storage: {
      examines: 'blocker',
      role: 'decides',
      find: storageInUse,
    },
    guarded: { examines: 'blocker', role: 'decides', find: protectedInUse },
    unseen: {
      examines: 'builtIn',
      role: 'otherwise',
      find: (pending) => boundToUnreadClaim(pending) ?? protectedWithUnreadUsers(pending),
    },
    explained: { examines: 'operator', role: 'otherwise', find: referencedAndReported },
    said: { examines: 'operator', role: 'otherwise', find: reportedInUse },
    referred: { examines: 'operator', role: 'guess', find: referencedOnly },
  },
  article: {
    title: 'A live object still uses the deleted object',
    meaning:
      'A PVC waits for scheduled pods that use it, even finished ones, and for unfinished VolumeSnapshots and clones. A PV waits for its PVC and VolumeAttachments. Many other kinds also wait for their users.',
    confirm: [
      {
        text: 'For a PVC, read "Used By", and look for a VolumeSnapshot of it that is not ready.',
        commands: ['kubectl describe pvc CLAIM -n NAMESPACE', 'kubectl get volumesnapshots -n NAMESPACE'],
      },
      {
        text: 'For a PV, read its PVC and reclaim policy, and look for its VolumeAttachments.',
        commands: ['kubectl get pv VOLUME', 'kubectl get volumeattachments'],
      },
      {
        text: 'A ServiceCIDR, ResourceClaim, PodGroup or VolumeAttributesClass also waits for its users. For a custom resource, search the other kinds in its API group for its name.',
        commands: [
          'kubectl api-resources --api-group=GROUP',
          'kubectl get OTHER_TYPE -A -o yaml | grep -B30 NAME',
        ],
      },
    ],
    fixes: [
      {
        risk: 'repair',
        text: 'Wait for the pod or copy. Reclaim policy Delete then destroys the disk; to keep it, first set Retain (`--retain-volumes`).',
        commands: [`kubectl patch pv VOLUME -p '{"spec":{"persistentVolumeReclaimPolicy":"Retain"}}'`],
      },
      {
        risk: 'data-loss',
        text: 'Delete pods, pending VolumeSnapshots and clones, VolumeAttachments, then the PVC. Removing the finalizer would release a volume in use.',
        commands: ['kubectl delete pod POD -n NAMESPACE'],
      },
    ],
  },
});

function storageInUse({ view, object, waiter, edge }: LiveBlocker): Draft | Wait | undefined {
  if (!['attached-by', 'used-by', 'bound-to'].includes(edge)) return undefined;
  const mounter = mounterOf(view, object);
  // A VolumeAttachment is deleted automatically after its pod, so the pod's blocker is the cause.
  return mounter?.deletionTimestamp
    ? { on: mounter, type: 'used-by' }
    : inUseFinding(view, object, waiter, mounter);
}

/** `user` is a live object that blocks `used`. If `user` is a VolumeAttachment, `mounter` is the pod that needs it. */
function inUseFinding(view: View, user: KubeObject, used: KubeObject, mounter?: KubeObject): Draft {
  const pod = user.body?.pod;
  const finished = hasFinished(user);
  const isCopy = !pod && used.type !== Types.volume;
  const advice = isCopy
    ? copyAdvice(view, user, used)
    : user.type === Types.attachment && !mounter
      ? detachAdvice(view, user)
      : !finished && waitOrFix(view, mounter ?? user);
  const how = pod
    ? `is ${pod.phase} on node ${pod.node} and uses the PVC${finished ? '. Finished pods also block a PVC' : ''}`
    : isCopy
      ? `has ${view.label(used)} as its source, and is not ready`
      : `uses the PV${mounter ? ` for ${view.label(mounter)}` : ''}`;
  return {
    key: user.uid,
    confidence: 'confirmed',
    summary: `${view.label(user)} still uses ${view.label(used)}.`,
    subject: view.nameOf(user),
    evidence: [
      { text: `${view.label(user)} ${how}.`, source: view.label(user) },
      ...(advice ? advice.evidence : []),
    ],
    fixes: [...(advice ? [advice.fix] : []), ...(mounter ? [] : [deleteUserFix(view, user)])],
  };
}

/** Drops the leading clauses of a wrapped error. They name the object being acted on, which is not a user. */
function dropLeadingClauses(text: string): string {
  const clauses = text.split(': ');
  return clauses.slice(clauses.findIndex((clause) => matchesTopic('use', clause))).join(': ');
}

/** Finds a live object that the operator reports as still using this one. */
function reportedInUse({ view, object, statements }: PendingFinalizer): (Draft | Wait)[] | undefined {
  const statement = statements.find(({ text }) => matchesTopic('use', text));
  const user =
    statement &&
    mentionsIn(view, dropLeadingClauses(statement.text), [object.namespace])
      .map((mention) => resolve(view, mention))
      .find((other) => other && other !== object && other.type !== Types.namespace);
  if (!user || user.deletionTimestamp) return undefined;
  const failure = blockerFailureOf(view, user);
  return [
    { on: user, type: 'used-by', via: statement.source, messageOnly: true },
    {
      chainEnd: user,
      key: user.uid,
      confidence: 'likely',
      summary: `${view.label(user)} still uses ${view.label(object)}.`,
      subject: view.nameOf(user),
      evidence: [asEvidence(view, statement), ...(failure?.evidence ?? [])],
      // Never delete an object automatically on the evidence of a message alone.
      fixes: [...(failure ? [failure.fix] : []), deleteUsersFix([user])],
    },
  ];
}
