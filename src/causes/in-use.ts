import { hasFinished } from '../graph/guards.ts';
import type { Wait } from '../graph/wait.ts';
import { mentionsIn, resolve } from '../messages/mentions.ts';
import { asEvidence } from '../messages/statements.ts';
import { speaksOf } from '../messages/topics.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import { defineCause } from './cause.ts';
import type { Draft } from './finding.ts';
import { deleteUserFix, detachAdvice, failureOf, mounterOf, waitOrFix } from './in-use/blocker.ts';
import { copyAdvice } from './in-use/copies.ts';
import { boundToUnseen, guardedFor, guardedForUnseen } from './in-use/guarded.ts';
import { deleteFix, referredAndSaid, referredOnly } from './in-use/referred.ts';
import type { Hold, LiveBlocker } from './subjects.ts';

export const inUse = defineCause({
  code: 'in-use',
  title: 'Still in use',
  rules: {
    storage: {
      examines: 'blocker',
      role: 'decides',
      find: keptFor,
    },
    guarded: { examines: 'blocker', role: 'decides', find: guardedFor },
    unseen: {
      examines: 'builtIn',
      role: 'otherwise',
      find: (hold) => boundToUnseen(hold) ?? guardedForUnseen(hold),
    },
    explained: { examines: 'operator', role: 'otherwise', find: referredAndSaid },
    said: { examines: 'operator', role: 'otherwise', find: saidToBeInUse },
    referred: { examines: 'operator', role: 'guess', find: referredOnly },
  },
  article: {
    title: 'A live object still uses it',
    meaning:
      'A protection finalizer is doing its job. A PVC waits for every scheduled pod that names it, finished pods included, and for a snapshot or clone in progress. A volume waits for its PVC and its attachments. A ServiceCIDR, a ResourceClaim, a PodGroup and a VolumeAttributesClass wait for their users, and many operators keep an object while another refers to it.',
    confirm: [
      {
        text: 'For a PVC, read "Used By", and look for a snapshot of it that is not ready.',
        commands: ['kubectl describe pvc CLAIM -n NAMESPACE', 'kubectl get volumesnapshots -n NAMESPACE'],
      },
      {
        text: 'For a volume, read its PVC and reclaim policy, and look for its attachments.',
        commands: ['kubectl get pv VOLUME', 'kubectl get volumeattachments'],
      },
      {
        text: "For an operator's object, search the other kinds of its API group for its name.",
        commands: [
          'kubectl api-resources --api-group=GROUP',
          'kubectl get OTHER_TYPE -A -o yaml | grep -B30 NAME',
        ],
      },
    ],
    fixes: [
      {
        risk: 'repair',
        text: 'Under reclaim policy Delete, whatever frees the PVC destroys the disk. If the data matters, switch to Retain first, as `--retain-volumes` does. Then let the pod, snapshot or clone finish.',
        commands: [`kubectl patch pv VOLUME -p '{"spec":{"persistentVolumeReclaimPolicy":"Retain"}}'`],
      },
      {
        risk: 'data-loss',
        text: 'Delete what uses it, from the consumer down: pods, pending snapshots and clones, attachments, the PVC. Leave the protection finalizer, whose removal frees a volume that is still in use.',
        commands: ['kubectl delete pod POD -n NAMESPACE'],
      },
    ],
  },
});

function keptFor({ view, object, waiter, edge }: LiveBlocker): Draft | Wait | undefined {
  if (!['attached-by', 'used-by', 'bound-to'].includes(edge)) return undefined;
  const mounter = mounterOf(view, object);
  // An attachment goes by itself after its pod, so whatever holds that pod is the cause.
  return mounter?.deletionTimestamp ? { on: mounter, type: 'used-by' } : uses(view, object, waiter, mounter);
}

/** `user` is live, and Kubernetes keeps `used` for its sake. An attachment is in turn kept for `mounter`. */
function uses(view: View, user: KubeObject, used: KubeObject, mounter?: KubeObject): Draft {
  const pod = user.body?.pod;
  const finished = hasFinished(user);
  const isCopy = !pod && used.type !== Types.volume;
  const advice = isCopy
    ? copyAdvice(view, user, used)
    : user.type === Types.attachment && !mounter
      ? detachAdvice(view, user)
      : !finished && waitOrFix(view, mounter ?? user);
  const how = pod
    ? `is ${pod.phase} on node ${pod.node} and names the PVC${finished ? '. A finished pod holds a PVC too' : ''}`
    : isCopy
      ? `has ${view.label(used)} as its source, and is not ready`
      : `holds the volume${mounter ? ` for ${view.label(mounter)}` : ''}`;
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

/** A wrapped error opens with what was being done, and to what. An object named there is acted on, and is no user. */
function fromWordsOfUse(text: string): string {
  const clauses = text.split(': ');
  return clauses.slice(clauses.findIndex((clause) => speaksOf('use', clause))).join(': ');
}

/** An operator says that a live object still needs this one. */
function saidToBeInUse({ view, object, statements }: Hold): (Draft | Wait)[] | undefined {
  const statement = statements.find(({ text }) => speaksOf('use', text));
  const user =
    statement &&
    mentionsIn(view, fromWordsOfUse(statement.text), [object.namespace])
      .map((mention) => resolve(view, mention))
      .find((other) => other && other !== object && other.type !== Types.namespace);
  if (!user || user.deletionTimestamp) return undefined;
  const failure = failureOf(view, user);
  return [
    { on: user, type: 'used-by', via: statement.source, messageOnly: true },
    {
      holder: user,
      key: user.uid,
      confidence: 'likely',
      summary: `${view.label(user)} still uses ${view.label(object)}.`,
      subject: view.nameOf(user),
      evidence: [asEvidence(view, statement), ...(failure?.evidence ?? [])],
      // Only a message says so, and no message is reason enough to delete something automatically.
      fixes: [...(failure ? [failure.fix] : []), deleteFix([user])],
    },
  ];
}
