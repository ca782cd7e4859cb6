// What to say of a live object that holds up a deletion.

import { targetOf } from '../../actions/action.ts';
import { kubectl } from '../../actions/command.ts';
import type { Fix } from '../../actions/fix.ts';
import { hasFinished } from '../../graph/guards.ts';
import { referencesOf, targetsOf } from '../../graph/references.ts';
import { isOutdated } from '../../messages/bearing.ts';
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

/** Each may take a list of its namespace's events. */
const MOST_CHECKED = 20;
const MOST_QUOTED = 2;

export interface Advice {
  evidence: Evidence[];
  fix: Fix;
}

/** Its errors, and what to fix. Undefined for a blocker that tells of none. */
export function failureOf(view: View, blocker: KubeObject): Advice | undefined {
  // Events outlast their trouble by an hour.
  if (conditionOf(blocker, 'Ready')?.status === 'True') return undefined;
  const { kind } = view.nameOf(blocker);
  const advise = (summary: string, evidence: Evidence[] = []): Advice => ({
    evidence,
    fix: { summary, risk: 'repair', command: kubectl('describe', blocker) },
  });
  if (!view.isSample(`blockers|${blocker.type}`, blocker, MOST_CHECKED))
    return advise(`Check that the ${kind} makes progress. Its events were not read.`);
  const said = statementsOn(view, blocker).sort(newestFirst);
  // The volume controller repeats that a PVC waits for its provisioner, whether or not that keeps failing.
  const errors = said.filter(
    (each) =>
      each.error &&
      !isOutdated(
        view,
        each,
        said.filter(({ reporter }) => reporter === each.reporter || blocker.type !== Types.claim),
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
      ? `${label} needs ${view.label(absent)}, which does not exist. Create that, so that the ${kind} can finish.`
      : `Fix the error of ${label}, so that it can finish.`,
    [...new Map(errors.map((each) => [each.text, each])).values()].slice(0, MOST_QUOTED).map((error) => {
      const { text, source } = asEvidence(view, error);
      return { text: `${label} is failing: ${text}`, source };
    }),
  );
}

/** The pod for which an attachment is kept. */
export function mounterOf(view: View, attachment: KubeObject): KubeObject | undefined {
  const claim = attachment.body?.attachment && volumeOf(view, attachment)?.body?.volume?.claim;
  return claim && usersOf(view, claim)[0];
}

export function mountEvidence({ body }: KubeObject): Evidence {
  const { node, volume } = body?.attachment ?? {};
  return {
    text: `Volume ${volume} is still mounted on Node ${node}, which lists it in status.volumesInUse. Its attachment stays until it is unmounted.`,
    source: `Node ${node}`,
  };
}

/** For an attachment with no pod left to wait for. */
export function detachAdvice(view: View, attachment: KubeObject): Advice {
  const node = { type: Types.node, name: attachment.body?.attachment?.node ?? '' };
  const { driver } = attachment.body?.attachment ?? {};
  const mounted = isMounted(view, attachment);
  const summary = mounted
    ? `On ${node.name}, search the logs of the kubelet and of the node plugin of ${driver} for the unmount error, and repair that.`
    : mounted === false
      ? `Node ${node.name} does not list the volume as in use, so kube-controller-manager should delete the attachment. If it stays, search that log for the attachment's name.`
      : `Check whether the volume is still mounted on node ${node.name}. It is detached only after the kubelet and the CSI driver there have unmounted it.`;
  const command = kubectl('get', node, '-o', 'jsonpath={.status.volumesInUse}');
  const failure = failureOf(view, attachment);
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
      ? 'The finished pod, with its logs.'
      : user.body?.pod && !hasExited(user)
        ? 'A running pod is stopped.'
        : `A live ${kind} is deleted.`,
    actions: [{ do: 'delete', target: targetOf(view, user), force: false }],
    warning:
      owner && !finished
        ? `${owner.kind} ${owner.name} will make a new one. Scale it down or delete it to be rid of that.`
        : undefined,
  };
}

/** For a blocker that Kubernetes itself waits for. */
export function waitOrFix(view: View, blocker: KubeObject): Advice {
  const summary = `Leave it: the deletion ends when the ${view.nameOf(blocker).kind} lets go.`;
  return failureOf(view, blocker) ?? { evidence: [], fix: { summary, risk: 'repair' } };
}
