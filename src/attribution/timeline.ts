import { lastWriteOf, sinceDeletion } from '../snapshot/facts.ts';
import type { Named } from '../snapshot/schema/body.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import type { Candidate } from './candidates.ts';
import type { Inquiry } from './inquiry.ts';
import { leaseHolderOf } from './lease-holders.ts';
import { isRenewing } from './leases.ts';
import type { Trace } from './traces.ts';
import type { Watches } from './watches.ts';

export interface TraceContext {
  view: View;
  inquiry: Inquiry;
  traces: Trace[];
  watches: Watches;
}

/** Workloads of one install are created within moments of each other. */
export const INSTALL_WINDOW_MS = 5000;
/** A pod may wait this long, or for the expiry of a Lease, before it starts to watch. */
const STARTUP_MS = 60_000;

export function ageOf(view: View, { principal, health }: Candidate): number {
  return view.since((principal.workload ?? health.pods[0])?.createdAt);
}

/** Returns true if the candidate was installed after the controller stopped, so it may be a successor. */
export function cameAfter({ view, traces }: TraceContext, candidate: Candidate): boolean {
  return traces.length > 0 && traces.every(({ until }) => view.since(until) > ageOf(view, candidate));
}

/** Returns true if the candidate is newer than the object or the trace, and was not installed with the traced one. */
export function mayBeSuccessor(circumstances: TraceContext, candidate: Candidate): boolean {
  const { view, inquiry, traces } = circumstances;
  const age = ageOf(view, candidate);
  const { account } = candidate.principal;
  const accountAge = (named: Named | undefined): number =>
    view.since(named && view.objects.get({ type: Types.serviceAccount, ...named })?.createdAt);
  const together = traces.some(
    (trace) =>
      trace.namespace === account.namespace &&
      view.since(trace.since) - age <= INSTALL_WINDOW_MS / 2 &&
      !(accountAge(trace.account?.principal.account) - accountAge(account) > INSTALL_WINDOW_MS / 2),
  );
  return (
    cameAfter(circumstances, candidate) ||
    (!together && !inquiry.objects.every(({ createdAt }) => age > view.since(createdAt)))
  );
}

/** Returns true if a CronJob run started after the deletions and succeeded, yet left the finalizers in place. */
export function hasRunSince(
  { view, inquiry }: TraceContext,
  { principal: { workload } }: Candidate,
): boolean {
  const ended = view.since(workload?.body?.workload?.succeededAt);
  // A run already in progress may have listed the objects before the deletion. Use the Job's start time if it exists.
  const starts = view.objects
    .select(Types.job, workload?.namespace, ({ owners }) => owners?.[0]?.uid === workload?.uid)
    .map(({ createdAt }) => view.since(createdAt))
    .filter((start) => start >= ended);
  const began = starts.length > 0 ? Math.min(...starts) : ended;
  return inquiry.objects.every((object) => began < sinceDeletion(view, object));
}

/** Returns true if the candidate has run long enough to be watching. A restarted one first waits for its Lease. */
export function hasHadTimeToWatch(
  { view, inquiry, traces }: TraceContext,
  { principal, health }: Candidate,
): boolean {
  const starts = health.pods.flatMap(({ createdAt, body }) => [
    createdAt,
    ...(body?.pod?.containers ?? []).flatMap(({ startedAt }) => startedAt ?? []),
  ]);
  const uptime = Math.min(...starts.map((time) => view.since(time)));
  const leads = (lease: KubeObject): boolean =>
    !!leaseHolderOf(view, lease)?.pod && view.since(lastWriteOf(lease)) < uptime && isRenewing(view, lease);
  if (principal.leases.some(leads)) return true;
  const leases = [...principal.leases, ...traces.flatMap((trace) => trace.leases)];
  const wait = Math.max(STARTUP_MS, ...leases.map(({ body }) => (body?.lease?.seconds ?? 0) * 1000));
  return uptime >= Math.min(wait, view.since(inquiry.objects[0]?.createdAt));
}
