// Evidence and fixes for a live object that blocks a deletion.

import { targetOf } from '../../actions/action.ts';
import { kubectl } from '../../actions/command.ts';
import type { Fix } from '../../actions/fix.ts';
import { hasFinished } from '../../graph/guards.ts';
import { referencesOf, targetsOf } from '../../graph/references.ts';
import { isOutdated } from '../../messages/relevance.ts';
import { asEvidence, newestFirst, statementsOn } from '../../messages/statements.ts';
import type { Evidence } from '../../model/report.ts';
import { volumeOf } from '../../safety/disks.ts';
import { conditionOf, hasExited } from '../../snapshot/facts.ts';
import { isMounted } from '../../snapshot/nodes.ts';
import { ownersOf } from '../../snapshot/ownership.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import { usersOf } from '../../snapshot/storage.ts';
import { Types } from '../../snapshot/types.ts';
import type { View } from '../../snapshot/view.ts';

/** Checking a blocker may cost one list of its namespace's events. */
const MAX_CHECKED = 20;
const MAX_QUOTED = 2;

export interface BlockerAdvice {
  evidence: Evidence[];
  fix: Fix;
}

/** Returns the blocker's errors and a fix, or undefined if it reports no errors. */
export function blockerFailureOf(view: View, blocker: KubeObject): BlockerAdvice | undefined {
  // Events remain for an hour after the problem is fixed.
  if (conditionOf(blocker, 'Ready')?.status === 'True') return undefined;
  const { kind } = view.nameOf(blocker);
  const advise = (summary: string, evidence: Evidence[] = []): BlockerAdvice => ({
    evidence,
    fix: { summary, risk: 'repair', command: kubectl('describe', blocker) },
  });
  if (!view.isSample(`blockers|${blocker.type}`, blocker, MAX_CHECKED))
    return advise(`Check that the ${kind} is making progress. Its events were not read.`);
  const statements = statementsOn(view, blocker).sort(newestFirst);
  // The volume controller keeps reporting that a PVC waits for its provisioner, even while provisioning fails.
  const errors = statements.filter(
    (each) =>
      each.error &&
      !isOutdated(
        view,
        each,
        statements.filter(({ reporter }) => reporter === each.reporter || blocker.type !== Types.claim),
      ),
  );
  if (errors.length === 0) return undefined;
  const label = view.label(blocker);
  const absent = referencesOf(blocker)
    .filter(({ name }) => errors.some(({ text }) => text.includes(name)))
    .map((reference) => targetsOf(view, blocker, reference))
    .find((refs) => refs.length > 0 && refs.every((ref) => view.isAbsent(ref)))?.[0];
  return advise(
    absent
      ? `Create ${view.label(absent)}, which ${label} needs in order to finish.`
      : `Fix the error of ${label}, so that it can finish.`,
    [...new Map(errors.map((each) => [each.text, each])).values()].slice(0, MAX_QUOTED).map((error) => {
      const { text, source } = asEvidence(view, error);
      return { text: `${label} is failing: ${text}`, source };
    }),
  );
}

/** Returns the pod that needs the VolumeAttachment. */
export function mounterOf(view: View, attachment: KubeObject): KubeObject | undefined {
  const claim = attachment.body?.attachment && volumeOf(view, attachment)?.body?.volume?.claim;
  return claim && usersOf(view, claim)[0];
}

export function mountEvidence({ body }: KubeObject): Evidence {
  const { node, volume } = body?.attachment ?? {};
  return {
    text: `PV ${volume} is still mounted on Node ${node} (status.volumesInUse). The VolumeAttachment remains until the PV is unmounted.`,
    source: `Node ${node}`,
  };
}

/** Returns advice for a VolumeAttachment that no pod needs any more. */
export function detachAdvice(view: View, attachment: KubeObject): BlockerAdvice {
  const node = { type: Types.node, name: attachment.body?.attachment?.node ?? '' };
  const { driver } = attachment.body?.attachment ?? {};
  const mounted = isMounted(view, attachment);
  const summary = mounted
    ? `Fix the unmount error on ${node.name}. Look for it in the logs of the kubelet and the ${driver} node plugin.`
    : mounted === false
      ? `Wait for kube-controller-manager to delete the VolumeAttachment, or search its log for that name. Node ${node.name} does not list the PV as in use.`
      : `Check whether the PV is still mounted on node ${node.name}. It is detached only after it is unmounted.`;
  const command = kubectl('get', node, '-o', 'jsonpath={.status.volumesInUse}');
  const failure = blockerFailureOf(view, attachment);
  return {
    evidence: [...(mounted ? [mountEvidence(attachment)] : []), ...(failure?.evidence ?? [])],
    fix: (!mounted && failure?.fix) || { summary, risk: 'repair', command },
  };
}

export function deleteUserFix(view: View, user: KubeObject): Fix {
  const finished = hasFinished(user);
  const [direct] = user.owners ?? [];
  // A Deployment would undo a change to its ReplicaSet.
  const owner = (direct?.kind === 'ReplicaSet' && ownersOf(view, user)[0]?.owners?.[0]) || direct;
  const { kind } = view.nameOf(user);
  return {
    summary: `Delete the ${kind} if it is no longer needed.`,
    risk: 'data-loss',
    loses: finished
      ? 'Deletes the finished pod and its logs.'
      : user.body?.pod && !hasExited(user)
        ? 'Stops a running pod.'
        : `Deletes a live ${kind}.`,
    actions: [{ do: 'delete', target: targetOf(view, user), force: false }],
    warning:
      owner && !finished
        ? `${owner.kind} ${owner.name} will recreate the ${kind} unless you scale it down or delete it.`
        : undefined,
  };
}

/** Returns advice for a blocker that Kubernetes itself waits for. */
export function waitOrFix(view: View, blocker: KubeObject): BlockerAdvice {
  const summary = `Wait until the ${view.nameOf(blocker).kind} stops using the terminating object.`;
  return blockerFailureOf(view, blocker) ?? { evidence: [], fix: { summary, risk: 'repair' } };
}
