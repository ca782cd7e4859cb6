import { matchesTopic } from '../messages/topics.ts';
import { groupBy } from '../model/group-by.ts';
import type { Evidence } from '../model/report.ts';
import { hasManyUnrelatedEvents, listEvents } from '../snapshot/events.ts';
import { lastWriteOf } from '../snapshot/facts.ts';
import { compareText } from '../snapshot/object-index.ts';
import type { ObjectRef } from '../snapshot/question.ts';
import type { Named } from '../snapshot/schema/body.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { Types } from '../snapshot/types.ts';
import { type Coverage, type View, weakest } from '../snapshot/view.ts';
import { qualifiedName } from '../text/phrases.ts';
import { isPodOf, type LeaseHolder, leaseHolderOf, ORDINAL } from './lease-holders.ts';
import { changedBetweenReads, describeLease, electionLeases, isRenewing } from './leases.ts';

/** A workload that used to run in this cluster. */
export interface DeletedWorkload {
  namespace?: string;
  /** The workload's name; undefined if only a released Lease remains. */
  name?: string;
  kind?: string;
  /** The Leases whose last holder was this workload. */
  leases: KubeObject[];
  /** The install time and the last sign of life, by the API server's clock if available. */
  since?: string;
  until?: string;
  evidence: Evidence[];
}

const KINDS = new Map<string, string>([
  ['Deployment', Types.deployment],
  ['StatefulSet', Types.statefulSet],
  ['DaemonSet', Types.daemonSet],
]);

/** Reads workload events, which outlive their object by an hour. Reads all namespaces if none is given. */
export function readEventsOfWorkloads(view: View, namespace?: string): Coverage {
  if (namespace && !listEvents(view, namespace)) return 'none';
  if (namespace && !hasManyUnrelatedEvents(view, namespace))
    return view.bodies(Types.event, namespace).coverage;
  const selectors = [...[...KINDS.keys()].map((kind) => `involvedObject.kind=${kind}`), 'reason=Killing'];
  return weakest(...selectors.map((selector) => view.bodies(Types.event, namespace, selector).coverage));
}

/** Uses one selector for all workload kinds, because the API server scans every Event for each selector. */
export function listEventsOfWorkloads(view: View): Coverage {
  if (!view.isOnDemand(Types.event)) return view.coverage(Types.event);
  return listEvents(view, undefined, 'involvedObject.apiVersion=apps/v1') ? 'whole' : 'none';
}

/**
 * Returns the workloads that may have been deleted, from Event metadata alone. Kubernetes names its Events
 * `<object name>.<timestamp>`.
 */
export function deletedWorkloadsFromEvents(view: View): (Named & { wasLeader: boolean })[] {
  return view.memo('rumoured departures', () => {
    const leaders = new Set(
      electionLeases(view).items.flatMap((lease) => {
        const holder = leaseHolderOf(view, lease);
        return holder ? `${holder.namespace}/${holder.workload}` : [];
      }),
    );
    const subjects = new Map<string, Named>();
    for (const { namespace = '', name } of view.objects.select(Types.event)) {
      const subject = { namespace, name: name.slice(0, Math.max(0, name.lastIndexOf('.'))) };
      if (subject.name) subjects.set(qualifiedName(subject), subject);
    }
    // A pod or ReplicaSet that is not named after its owner may share its name with a deleted workload.
    const exists = (subject: Named): boolean =>
      [Types.pod, Types.replicaSet].some((type) =>
        view.objects
          .get({ type, ...subject })
          ?.owners?.some(({ name }) => subject.name.startsWith(`${name}-`)),
      ) ||
      [...KINDS.values()].some((type) => {
        const workload = view.objects.get({ type, ...subject });
        return workload && !workload.deletionTimestamp;
      });
    return [...subjects].flatMap(([key, subject]) =>
      exists(subject) ? [] : { ...subject, wasLeader: leaders.has(key) },
    );
  });
}

export function newestTimeOf(times: (string | undefined)[]): string | undefined {
  return times.filter(Boolean).sort().at(-1);
}

/** Returns the deleted workloads that show in the events and Leases read so far. */
export function allDeletedWorkloads(view: View): DeletedWorkload[] {
  return view.memo('departures', () => {
    const byName = deletedWorkloadsFromEventBodies(view);
    for (const lease of electionLeases(view).items) {
      const holder = leaseHolderOf(view, lease);
      if (holder ? !isHolderDeleted(view, holder) : lease.body?.lease?.holder) continue;
      const key = holder ? `${holder.namespace}/${holder.workload}` : lease.uid;
      // Host names often end in a number too, so an ordinal alone does not imply a StatefulSet.
      const account =
        holder &&
        view.objects.get({ type: Types.serviceAccount, namespace: holder.namespace, name: holder.workload });
      if (holder && ORDINAL.test(holder.name) && !byName.has(key) && !account) continue;
      const blank = { namespace: lease.namespace, name: holder?.workload, leases: [], evidence: [] };
      const deletedWorkload: DeletedWorkload = byName.get(key) ?? blank;
      // The holder could be a pod in another cluster. Wait for expiry unless events show that the workload ran here.
      if (isRenewing(view, lease) && !(deletedWorkload.kind && changedBetweenReads(view, lease) === false))
        continue;
      deletedWorkload.leases.push(lease);
      deletedWorkload.until = newestTimeOf([
        deletedWorkload.until,
        lastWriteOf(lease) ?? lease.body?.lease?.renewedAt,
      ]);
      deletedWorkload.evidence.push({ text: describeLease(view, lease), source: view.label(lease) });
      byName.set(key, deletedWorkload);
    }
    return [...byName.values()];
  });
}

function isHolderDeleted(view: View, { pod, namespace, workload: name }: LeaseHolder): boolean {
  if (pod && !(view.since(pod.deletionTimestamp) >= 0)) return false;
  return [...KINDS.values(), Types.cronJob].every((type) =>
    isWorkloadDeleted(view, { type, namespace, name }),
  );
}

function isWorkloadDeleted(view: View, ref: ObjectRef): boolean {
  const workload = view.objects.get(ref);
  return workload ? !!workload.deletionTimestamp : view.coverage(ref.type, ref.namespace) !== 'none';
}

function deletedWorkloadsFromEventBodies(view: View): Map<string, DeletedWorkload> {
  const events = view.objects.select(Types.event).flatMap((object) => {
    const event = object.body?.event;
    return event && (KINDS.has(event.about.kind) || event.reason === 'Killing')
      ? {
          ...event.about,
          reason: event.reason,
          first: matchesTopic('scalingDown', event.message) ? undefined : object.createdAt,
          last: lastWriteOf(object) ?? event.time,
        }
      : [];
  });
  const stops = groupBy(
    events.filter(({ reason }) => reason === 'Killing'),
    ({ namespace }) => namespace,
  );
  const gone = events.filter(({ kind, namespace, name }) => {
    const type = KINDS.get(kind);
    return type && isWorkloadDeleted(view, { type, namespace, name });
  });
  const byName = new Map<string, DeletedWorkload>();
  for (const [key, about] of groupBy(gone, qualifiedName)) {
    const newest = about.reduce((a, b) => (compareText(a.first ?? '', b.first ?? '') < 0 ? b : a));
    const { kind, namespace, name, uid } = newest;
    byName.set(key, {
      kind,
      namespace,
      name,
      leases: [],
      since: about.flatMap((each) => (each.uid === uid ? (each.first ?? []) : [])).sort()[0],
      until: newestTimeOf(
        (stops.get(namespace) ?? []).map((pod) => (isPodOf(pod.name, name) ? pod.last : undefined)),
      ),
      evidence: [{ text: `${kind} ${key} used to run here and has been deleted.`, source: 'events' }],
    });
  }
  return byName;
}

/** Returns how long a workload may have run after its last trace. A leader renews 5+ times per Lease duration. */
export function shutdownGraceMs({ leases }: DeletedWorkload): number {
  return Math.max(3000, ...leases.map(({ body }) => (body?.lease?.seconds ?? 0) * 200));
}
