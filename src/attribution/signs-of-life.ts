import { kubernetesComponents } from '../catalog/tools.ts';
import type { Evidence } from '../model/report.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { stoppedAt } from '../snapshot/stopped.ts';
import { Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import { latestWrites, type ObjectActivity, otherFinalizerManagers } from './activity.ts';
import type { Candidate, Ruling } from './candidates.ts';
import { allDeletedWorkloads, shutdownGraceMs } from './deleted-workloads.ts';
import { healthOf } from './health.ts';
import { isLeaseNamedAfterGroup, isLeaseNamedAfterOtherGroup } from './identity.ts';
import { orphanedWebhookOf } from './installs.ts';
import { leaseHolderOf } from './lease-holders.ts';
import { changedBetweenReads, describeLease, electionLeases, isRenewing } from './leases.ts';
import { areRelatedDomains, isDistinctive, matchesAnyGlob } from './names.ts';
import { permissionsOf, principalsGranted, subjectsWithRules } from './permissions.ts';
import { allPrincipals, leaseManagersOf, type Principal, principalsNamed, usesName } from './principals.ts';
import { couldAsk } from './search.ts';
import type { TraceContext } from './timeline.ts';

export interface CandidateContext extends TraceContext {
  candidates: Candidate[];
  acts: ObjectActivity[];
}

export interface RankedCandidates extends CandidateContext {
  /** The existing workloads that are not ruled out. */
  remaining: Candidate[];
  /** The remaining workloads that are probably not the controller, each with the reason. */
  unlikely: Map<Candidate, Ruling>;
  /** True if a guess may explain a write. That is acceptable for a diagnosis, but never for changing the cluster. */
  guesses: boolean;
  /** Workloads with 0 replicas, which explain any write made while they still had a pod. */
  stopped?: KubeObject[];
}

/** After a write this recent, read the object again to tell a just-deleted controller from one that runs elsewhere. */
const RECENT_WRITE_MS = 15_000;
/** The pods of a deleted namespace stop within this time, given the default grace period. */
const NAMESPACE_SHUTDOWN = 60_000;
/** A pod may still write for this long after its workload was scaled to zero, with the default grace period. */
const POD_SHUTDOWN = 35_000;

/** Returns evidence of a running controller that no workload in the cluster explains. */
export function signOfLife(scene: RankedCandidates): Evidence | undefined {
  // If the watch counts are inconclusive, also count a Lease that only might be the controller's.
  return (
    unexplainedWatch(scene) ??
    unexplainedLease(scene, !scene.watches.only) ??
    unexplainedActivity(scene) ??
    unexplainedWriteToType(scene)
  );
}

/** Returns evidence that an unidentified controller is running right now. */
export function currentSignOfLife(scene: CandidateContext): Evidence | undefined {
  return unexplainedWatch(scene) ?? unexplainedLease(scene, false);
}

/** Returns a write that happened too late to have come from the given scaled-down workloads. */
export function writeSinceStop(known: RankedCandidates, stopped: Candidate[]): Evidence | undefined {
  const { view, inquiry, candidates } = known;
  const scene = {
    ...known,
    // If the controller's field manager is known, ignore edits from dashboards and GitOps tools.
    acts: known.acts.filter(
      ({ by }) =>
        !inquiry.manager ||
        by === inquiry.manager ||
        stopped.some(({ principal }) => usesName(principal, by)),
    ),
    unlikely: new Map([...known.unlikely].filter(([each]) => !stopped.includes(each))),
    stopped: stopped.flatMap(({ principal }) => principal.workload ?? []),
  };
  // A second install serves other namespaces under the same name.
  const isOfSibling = ({ object, by }: ObjectActivity): boolean =>
    object.namespace !== inquiry.namespace &&
    candidates.some(({ principal, health }) => health.state === 'running' && usesName(principal, by));
  return (
    unexplainedActivity(scene) ??
    latestWrites(view, inquiry).items.find((act) => !isOfSibling(act) && !isExplained(scene, act))?.evidence
  );
}

/** Returns evidence of an unexplained watch. Wildcard RBAC explains none: that workload may be the controller. */
function unexplainedWatch({ view, inquiry, watches }: CandidateContext): Evidence | undefined {
  if (watches.extra === 0) return undefined;
  const explained = view.memo(`watchers|${inquiry.typeKey}`, () => {
    const watching = [...subjectsWithRules(view, inquiry)].flatMap(([namespace, grants]) =>
      grants.filter((grant) => permissionsOf([grant], { ...inquiry, namespace }).watch),
    );
    const principals = new Set(watching.flatMap((grant) => principalsGranted(view, grant)));
    return [...principals].reduce((sum, principal) => sum + watchingPodsOf(view, principal), 0);
  });
  return watches.extra > explained ? watches.evidence[0] : undefined;
}

/** Counts the pods that watch. With leader election, only the leader runs controllers. */
function watchingPodsOf(view: View, principal: Principal): number {
  const pods = Math.max(
    principal.workload?.body?.workload?.ready ?? 0,
    healthOf(view, principal).pods.length,
  );
  return principal.leases.length > 0 ? Math.min(pods, principal.leases.length) : pods;
}

function unexplainedLease(
  { view, inquiry, traces }: CandidateContext,
  nearToo: boolean,
): Evidence | undefined {
  const { manager, domain } = inquiry;
  const stray = view.memo('stray leases', () => {
    const placed = new Set(
      [...allPrincipals(view).filter(({ workload }) => workload), ...allDeletedWorkloads(view)].flatMap(
        ({ leases }) => leases,
      ),
    );
    return electionLeases(view).items.filter(
      (lease) => !placed.has(lease) && !leaseHolderOf(view, lease)?.pod,
    );
  });
  const lease = stray.find((each) => {
    const sameManager = !!manager && leaseManagersOf(each).includes(manager);
    const inherited = traces.some(({ leases }) => leases.some(({ name }) => name === each.name));
    const tied =
      (sameManager && isDistinctive(manager)) || inherited || isLeaseNamedAfterGroup(each, inquiry);
    const builtIn = (each.managers ?? []).some(({ name }) => matchesAnyGlob(kubernetesComponents, name));
    const near =
      (sameManager && traces.length > 0) ||
      areRelatedDomains(each.name, domain) ||
      (!builtIn && traces.some(({ namespace }) => namespace === each.namespace));
    return (
      (tied || (nearToo && near && !isLeaseNamedAfterOtherGroup(view, each, inquiry))) &&
      isRenewing(view, each)
    );
  });
  return lease && { text: describeLease(view, lease), source: view.label(lease) };
}

/** Returns a write or event of any age that no deleted pod and no other finalizer's controller explains. */
function unexplainedActivity(scene: RankedCandidates): Evidence | undefined {
  const { view, inquiry, acts, watches, candidates } = scene;
  const others = otherFinalizerManagers(inquiry);
  const isOtherWriter = (by: string): boolean =>
    by !== inquiry.manager &&
    (others.includes(by) ||
      // Many clients write to built-in kinds, and a type's own controller writes regardless of other finalizers.
      inquiry.builtIn ||
      principalsNamed(view, by).some(
        (each) => isDistinctive(by) || candidates.some(({ principal }) => principal === each),
      ) ||
      (!inquiry.native &&
        candidates.some(({ permissions, health }) => permissions.reconcile && health.state === 'running')));
  const act = acts.find(({ by, certain }) => (certain || !watches.only) && !isOtherWriter(by));
  return act && !isExplained(scene, act) ? act.evidence : undefined;
}

/** A controller that polls from outside the cluster is visible only by its writes, possibly to other objects. */
function unexplainedWriteToType(scene: RankedCandidates): Evidence | undefined {
  return latestWrites(scene.view, scene.inquiry).items.find((act) => !isExplained(scene, act))?.evidence;
}

/** Returns true if this may be the last write of an uninstalled operator that left only its webhook behind. */
function isLastWrite({ view, inquiry, watches }: CandidateContext, { by, time }: ObjectActivity): boolean {
  const webhook =
    (watches.only ? by === inquiry.manager : watches.extra > 0) && orphanedWebhookOf(view, inquiry);
  if (!webhook) return false;
  const serviceNamespace = view.objects.get({ type: Types.namespace, name: webhook.service.namespace });
  return !(view.since(serviceNamespace?.deletionTimestamp) - view.since(time) > NAMESPACE_SHUTDOWN);
}

/** Returns true if a deleted pod, a stopped workload or an unlikely candidate may have made the write. */
function isExplained(scene: RankedCandidates, act: ObjectActivity): boolean {
  const { view, inquiry, traces, watches, unlikely, guesses, stopped = [] } = scene;
  const mayHaveWritten = ({ principal, permissions }: Candidate): boolean =>
    permissions.update !== 'none' && usesName(principal, act.by);
  if ([...unlikely.keys()].some(mayHaveWritten)) return true;
  const isLive = !view.objects.get(act.object)?.deletionTimestamp;
  const ago = view.since(act.time);
  const byTrace = traces.some((trace) => {
    const { until, name, added } = trace;
    if (until) return view.since(until) - ago <= shutdownGraceMs(trace);
    // Live objects are written to constantly, so only a trace with a known stop time can explain such a write.
    if (isLive) return false;
    // The stop time is unknown, so require the workload's own name on the write, or proof that nothing else watches.
    const own = act.by === name || (added && act.by === inquiry.manager);
    return watches.only
      ? own || act.by === inquiry.manager || ago >= RECENT_WRITE_MS
      : own && isDistinctive(act.by);
  });
  const byStopped = stopped.some((each) => !(view.since(stoppedAt(view, each)) - ago > POD_SHUTDOWN));
  const accounted =
    byTrace || byStopped || (guesses && traces.length === 0 && !isLive && isLastWrite(scene, act));
  if (!accounted || !(ago < RECENT_WRITE_MS)) return accounted;
  // A live Secret is never read.
  if (isLive && act.object.type === 'secrets') return false;
  // The second read compares field managers, which the metadata scan omits for live objects.
  view.fetch(act.object);
  return !(changedBetweenReads(view, act.object) ?? couldAsk(view, 'secondLook'));
}
