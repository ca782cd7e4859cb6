import type { Evidence } from '../model/report.ts';
import { conditionOf, lastWriteOf } from '../snapshot/facts.ts';
import type { Named } from '../snapshot/schema/body.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { selects } from '../snapshot/selector.ts';
import { Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import { leaseHolderOf } from './lease-holders.ts';
import { describeLease, isRenewing, mayBeListedEarly } from './leases.ts';
import { type Principal, podsOf, workloadCoverage } from './principals.ts';

export type Outage =
  'scaled-to-zero' | 'no-pods' | 'crashing' | 'image' | 'unschedulable' | 'not-started' | 'dead-leader';

export type Health =
  | { state: 'running'; pods: KubeObject[] }
  | { state: 'down'; outage: Outage; phrase: string; evidence: Evidence[]; pods: KubeObject[] }
  /** There is no pod, and no workload that would create one. */
  | { state: 'gone'; pods: [] };

/** Long enough for a standby to take over a Lease, or a new pod to win it. */
const ELECTION_MS = 30_000;

export function healthOf(view: View, principal: Principal): Health {
  return view.memo(`health|${principal.user}|${principal.workload?.uid}`, () =>
    computeHealth(view, principal),
  );
}

function computeHealth(view: View, principal: Principal): Health {
  const { workload } = principal;
  // Count an ownerless pod, such as a debug pod, only if it has the labels of the workload's pod template.
  const selector = { matchLabels: workload?.body?.workload?.template.labels };
  const pods = podsOf(view, principal).filter(
    (pod) => pod.owners || (selects(selector, pod.labels) && workload?.body?.workload?.replicas !== 0),
  );
  const working = pods.filter((pod) => !podProblemOf(pod));
  if (working.length > 0) return deadLeader(view, principal, working) ?? { state: 'running', pods: working };
  const [pod] = pods;
  const problem = pod && podProblemOf(pod);
  if (!problem) return withoutPods(view, principal);
  const { outage, phrase, detail } = problem;
  return down(
    outage,
    phrase,
    `${view.label(pod)} ${phrase}${detail ? `: ${detail}` : '.'}`,
    view.label(pod),
    pods,
  );
}

function down(outage: Outage, phrase: string, text: string, source: string, pods: KubeObject[] = []): Health {
  return { state: 'down', outage, phrase, evidence: [{ text, source }], pods };
}

function deadLeader(view: View, { leases }: Principal, pods: KubeObject[]): Health | undefined {
  const lease = leases.find(isElection);
  if (!lease || leases.some((each) => isRenewing(view, each) || mayBeListedEarly(view, each)))
    return undefined;
  const sinceRenewal = view.since(lease.body?.lease?.renewedAt);
  // A Lease last renewed before the pod was created may date from a version that still used leader election.
  const settled = pods.every(
    (pod) =>
      view.since(pod.createdAt) > Math.min(sinceRenewal, view.since(lastWriteOf(lease)) || sinceRenewal),
  );
  const hung = pods.length === 1 && leaseHolderOf(view, lease)?.pod === pods[0];
  if (!settled || !(hung || sinceRenewal > ELECTION_MS)) return undefined;
  return down(
    'dead-leader',
    'runs, but its leader has stopped renewing its Lease',
    describeLease(view, lease),
    view.label(lease),
    pods,
  );
}

function withoutPods(view: View, { workload, account }: Principal): Health {
  const failed = workload ? undefined : failedPodOf(view, account);
  if (failed)
    return down(
      'no-pods',
      'has failed and has no replacement',
      `${view.label(failed)} is in phase Failed.`,
      view.label(failed),
      [failed],
    );
  const facts = workload?.body?.workload;
  const namespace = view.objects.get({ type: Types.namespace, name: account.namespace });
  if (!workload || !facts || workload.deletionTimestamp || namespace?.deletionTimestamp)
    return { state: 'gone', pods: [] };
  const source = view.label(workload);
  if (facts.replicas === 0)
    return down('scaled-to-zero', 'is scaled to zero', `${source} has spec.replicas 0.`, source);
  if (workload.type === Types.cronJob || (facts.ready > 0 && workloadCoverage(view, account) !== 'whole'))
    return { state: 'running', pods: [] };
  const failure = conditionOf(workload, 'ReplicaFailure')?.message;
  return down(
    'no-pods',
    'has no running pod',
    `${source} has no running pod${failure ? `: ${failure}` : '.'}`,
    source,
  );
}

/** Returns true if the Lease looks like a leader election. Leases also serve as plain locks that nobody renews. */
function isElection({ name, body }: KubeObject): boolean {
  return (
    !!body?.lease?.holder?.includes('_') &&
    /leader|election|^[0-9a-f]{6,}\.|operator|controller|manager|\./.test(name)
  );
}

function failedPodOf(view: View, { namespace, name }: Named): KubeObject | undefined {
  return view.objects.select(
    Types.pod,
    namespace,
    ({ body, owners, deletionTimestamp }) =>
      !owners &&
      !deletionTimestamp &&
      body?.pod?.phase === 'Failed' &&
      body.pod.template.serviceAccount === name,
  )[0];
}

function podProblemOf(pod: KubeObject): { outage: Outage; phrase: string; detail?: string } | undefined {
  const facts = pod.body?.pod;
  const ready = conditionOf(pod, 'Ready');
  if (!facts || ready?.status === 'True') return undefined;
  const stopped = facts.containers.filter((container) => container.state !== 'running');
  const broken =
    stopped.find((container) => !/^(ContainerCreating|PodInitializing)$/.test(container.reason ?? '')) ??
    stopped[0];
  if (broken) {
    const detail = [`container ${broken.name}`, broken.reason, broken.message].filter(Boolean).join(', ');
    if (/Image/.test(broken.reason ?? ''))
      return { outage: 'image', phrase: 'cannot pull its image', detail };
    if (broken.restarts > 0 || broken.state === 'terminated' || broken.reason === 'CrashLoopBackOff') {
      return { outage: 'crashing', phrase: 'is in a crash loop', detail };
    }
    return { outage: 'not-started', phrase: 'has not started', detail };
  }
  const scheduled = conditionOf(pod, 'PodScheduled');
  if (scheduled?.status === 'False')
    return { outage: 'unschedulable', phrase: 'cannot be scheduled', detail: scheduled.message };
  if (facts.phase !== 'Running')
    return { outage: 'not-started', phrase: 'has not started', detail: `phase ${facts.phase}` };
  return ready ? { outage: 'not-started', phrase: 'is not ready', detail: ready.message } : undefined;
}
