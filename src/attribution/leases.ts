import { lastWriteOf } from '../snapshot/facts.ts';
import { refOf } from '../snapshot/object-index.ts';
import { keyOf, type ObjectRef } from '../snapshot/question.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { Types } from '../snapshot/types.ts';
import type { Listing, View } from '../snapshot/view.ts';
import { age } from '../text/phrases.ts';
import { couldAsk } from './search.ts';

export function electionLeases(view: View): Listing {
  return view.memo('leases', () => {
    // Skip node heartbeats. They are most of a large cluster's Leases and are not leader elections.
    const { items, coverage } = view.bodies(Types.lease, undefined, 'metadata.namespace!=kube-node-lease');
    return { items: items.filter((lease) => lease.namespace !== 'kube-node-lease'), coverage };
  });
}

/** Returns the time to compare Leases with. A dump takes minutes to collect, so use its newest renewTime. */
function clock(view: View): number {
  if (view.snapshot.source.type !== 'dump') return view.now;
  return view.memo('lease clock', () => {
    const times = view.objects
      .select(Types.lease)
      .map((lease) => Date.parse(lease.body?.lease?.renewedAt ?? '') || 0);
    return Math.min(
      view.now,
      times.reduce((a, b) => Math.max(a, b), 0),
    );
  });
}

/** Returns true if the object changed between two reads; undefined if it was read only once. */
export function changedBetweenReads(view: View, object: ObjectRef): boolean | undefined {
  return view.ask({ ask: 'secondLook', ...refOf(object) })?.changed;
}

/** Returns true if a Lease needed a second read and did not get one, so it may still be renewing. */
export function lacksSecondLeaseRead(view: View): boolean {
  if (!couldAsk(view, 'secondLook')) return false;
  const keys = view.memo('looks at leases', () =>
    electionLeases(view).items.map((lease) => keyOf({ ask: 'secondLook', ...refOf(lease) })),
  );
  return keys.some((key) => view.wanted.has(key) || key in view.snapshot.failures);
}

/** The usual Lease duration. Such a Lease is renewed every 2s, so it always changes between two reads. */
const USUAL_LEASE_SECONDS = 15;

/** Returns true if the Lease is being renewed. renewTime alone never rules that out: the holder's clock may be off. */
export function isRenewing(view: View, object: KubeObject): boolean {
  const lease = object.body?.lease;
  if (!lease?.holder) return false;
  const written = lastWriteOf(object);
  const within = (time = '', slack = 0): boolean =>
    clock(view) - Date.parse(time) <= lease.seconds * 1000 + slack;
  // The API server's timestamps are truncated to seconds.
  if (written && !within(written, 1000)) return false;
  if (within(lease.renewedAt)) return true;
  const mayRenewSlowly = !!written && lease.seconds > USUAL_LEASE_SECONDS && written !== object.createdAt;
  return (changedBetweenReads(view, object) ?? !!written) || mayRenewSlowly;
}

/** Dump tools list one namespace at a time, and may take this long in total. */
const DUMP_DURATION_MS = 10 * 60_000;

/** Returns true if a Lease in a dump may look expired only because its namespace was listed early. */
export function mayBeListedEarly(view: View, object: KubeObject): boolean {
  const { renewedAt, seconds = 0 } = object.body?.lease ?? {};
  if (view.snapshot.source.type !== 'dump' || !(view.since(renewedAt) < DUMP_DURATION_MS)) return false;
  return view.objects
    .select(Types.lease, object.namespace)
    .every(({ body }) => !(view.since(renewedAt) - view.since(body?.lease?.renewedAt) > seconds * 1000));
}

export function describeLease(view: View, object: KubeObject): string {
  const { holder, renewedAt } = object.body?.lease ?? {};
  const when = renewedAt ? `was last renewed ${age(view.since(renewedAt))} ago` : 'was never renewed';
  return `${view.label(object)} ${when}${holder ? `, by ${holder.split('_')[0]}` : ''}.`;
}
