import { speaksOf } from '../messages/topics.ts';
import { groupBy } from '../model/group-by.ts';
import type { Evidence } from '../model/report.ts';
import { isCrowded, listEvents } from '../snapshot/events.ts';
import { lastWriteOf } from '../snapshot/facts.ts';
import { compareText } from '../snapshot/object-index.ts';
import type { ObjectRef } from '../snapshot/question.ts';
import type { Named } from '../snapshot/schema/body.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { Types } from '../snapshot/types.ts';
import { type Coverage, type View, weakest } from '../snapshot/view.ts';
import { qualifiedName } from '../text/phrases.ts';
import { type Holder, holderOf, isPodOf, ORDINAL } from './holders.ts';
import { describeLease, electionLeases, hasMoved, isRenewing } from './leases.ts';

/** A workload that used to run in this cluster. */
export interface Departure {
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
  if (namespace && !isCrowded(view, namespace)) return view.bodies(Types.event, namespace).coverage;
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
export function rumouredIn(view: View): (Named & { led: boolean })[] {
  return view.memo('rumoured departures', () => {
    const leaders = new Set(
      electionLeases(view).items.flatMap((lease) => {
        const holder = holderOf(view, lease);
        return holder ? `${holder.namespace}/${holder.workload}` : [];
      }),
    );
    const subjects = new Map<string, Named>();
    for (const { namespace = '', name } of view.objects.select(Types.event)) {
      const subject = { namespace, name: name.slice(0, Math.max(0, name.lastIndexOf('.'))) };
      if (subject.name) subjects.set(qualifiedName(subject), subject);
    }
    // A pod or ReplicaSet that is not named after its owner may share its name with a deleted workload.
    const isThere = (subject: Named): boolean =>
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
      isThere(subject) ? [] : { ...subject, led: leaders.has(key) },
    );
  });
}

export function latestOf(times: (string | undefined)[]): string | undefined {
  return times.filter(Boolean).sort().at(-1);
}

/** Returns the deleted workloads that show in the events and Leases read so far. */
export function departuresIn(view: View): Departure[] {
  return view.memo('departures', () => {
    const departures = deletedWorkloads(view);
    for (const lease of electionLeases(view).items) {
      const holder = holderOf(view, lease);
      if (holder ? !hasLeft(view, holder) : lease.body?.lease?.holder) continue;
      const key = holder ? `${holder.namespace}/${holder.workload}` : lease.uid;
      // Host names often end in a number too, so an ordinal alone does not imply a StatefulSet.
      const account =
        holder &&
        view.objects.get({ type: Types.serviceAccount, namespace: holder.namespace, name: holder.workload });
      if (holder && ORDINAL.test(holder.name) && !departures.has(key) && !account) continue;
      const blank = { namespace: lease.namespace, name: holder?.workload, leases: [], evidence: [] };
      const departure: Departure = departures.get(key) ?? blank;
      // The holder could be a pod in another cluster. Wait for expiry unless events show that the workload ran here.
      if (isRenewing(view, lease) && !(departure.kind && hasMoved(view, lease) === false)) continue;
      departure.leases.push(lease);
      departure.until = latestOf([departure.until, lastWriteOf(lease) ?? lease.body?.lease?.renewedAt]);
      departure.evidence.push({ text: describeLease(view, lease), source: view.label(lease) });
      departures.set(key, departure);
    }
    return [...departures.values()];
  });
}

function hasLeft(view: View, { pod, namespace, workload: name }: Holder): boolean {
  if (pod && !(view.since(pod.deletionTimestamp) >= 0)) return false;
  return [...KINDS.values(), Types.cronJob].every((type) => isGone(view, { type, namespace, name }));
}

function isGone(view: View, ref: ObjectRef): boolean {
  const workload = view.objects.get(ref);
  return workload ? !!workload.deletionTimestamp : view.coverage(ref.type, ref.namespace) !== 'none';
}

function deletedWorkloads(view: View): Map<string, Departure> {
  const events = view.objects.select(Types.event).flatMap((object) => {
    const event = object.body?.event;
    return event && (KINDS.has(event.about.kind) || event.reason === 'Killing')
      ? {
          ...event.about,
          reason: event.reason,
          first: speaksOf('scalingDown', event.message) ? undefined : object.createdAt,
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
    return type && isGone(view, { type, namespace, name });
  });
  const departures = new Map<string, Departure>();
  for (const [key, about] of groupBy(gone, qualifiedName)) {
    const newest = about.reduce((a, b) => (compareText(a.first ?? '', b.first ?? '') < 0 ? b : a));
    const { kind, namespace, name, uid } = newest;
    departures.set(key, {
      kind,
      namespace,
      name,
      leases: [],
      since: about.flatMap((each) => (each.uid === uid ? (each.first ?? []) : [])).sort()[0],
      until: latestOf(
        (stops.get(namespace) ?? []).map((pod) => (isPodOf(pod.name, name) ? pod.last : undefined)),
      ),
      evidence: [{ text: `${kind} ${key} used to run here and has been deleted.`, source: 'events' }],
    });
  }
  return departures;
}

/** Returns how long a workload may have run after its last trace. A leader renews 5+ times per Lease duration. */
export function lastBreathOf({ leases }: Departure): number {
  return Math.max(3000, ...leases.map(({ body }) => (body?.lease?.seconds ?? 0) * 200));
}
