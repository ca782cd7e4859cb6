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
    // Node heartbeats are most of a large cluster's Leases, and no election.
    const { items, coverage } = view.bodies(Types.lease, undefined, 'metadata.namespace!=kube-node-lease');
    return { items: items.filter((lease) => lease.namespace !== 'kube-node-lease'), coverage };
  });
}

/** A dump takes minutes to collect, so its Leases are judged against the newest of them. */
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

/** Whether it changed between two looks. Undefined if there was no second one. */
export function hasMoved(view: View, object: ObjectRef): boolean | undefined {
  return view.ask({ ask: 'secondLook', ...refOf(object) })?.changed;
}

/** Whether a Lease that needed a second look did not get one, and so may be renewing unseen. */
export function lacksSecondLook(view: View): boolean {
  if (!couldAsk(view, 'secondLook')) return false;
  const keys = view.memo('looks at leases', () =>
    electionLeases(view).items.map((lease) => keyOf({ ask: 'secondLook', ...refOf(lease) })),
  );
  return keys.some((key) => view.wanted.has(key) || key in view.snapshot.failures);
}

/** The usual duration. Its holder renews it every two seconds, and so between any two looks. */
const QUICK_SECONDS = 15;

/** renewTime is by the holder's clock, which may be minutes off, so it never decides alone. */
export function isRenewing(view: View, object: KubeObject): boolean {
  const lease = object.body?.lease;
  if (!lease?.holder) return false;
  const written = lastWriteOf(object);
  const within = (time = '', slack = 0): boolean =>
    clock(view) - Date.parse(time) <= lease.seconds * 1000 + slack;
  // The server's stamps are cut to the second.
  if (written && !within(written, 1000)) return false;
  if (within(lease.renewedAt)) return true;
  const mayRenewSlowly = !!written && lease.seconds > QUICK_SECONDS && written !== object.createdAt;
  return (hasMoved(view, object) ?? !!written) || mayRenewSlowly;
}

/** Collectors list one namespace after another, and may take this long over all of them. */
const COLLECTION = 10 * 60_000;

/** In a dump, a Lease that is behind those of other namespaces may just have been listed before them. */
export function mayBeListedEarly(view: View, object: KubeObject): boolean {
  const { renewedAt, seconds = 0 } = object.body?.lease ?? {};
  if (view.snapshot.source.type !== 'dump' || !(view.since(renewedAt) < COLLECTION)) return false;
  return view.objects
    .select(Types.lease, object.namespace)
    .every(({ body }) => !(view.since(renewedAt) - view.since(body?.lease?.renewedAt) > seconds * 1000));
}

export function describeLease(view: View, object: KubeObject): string {
  const { holder, renewedAt } = object.body?.lease ?? {};
  const when = renewedAt ? `was last renewed ${age(view.since(renewedAt))} ago` : 'was never renewed';
  return `${view.label(object)} ${when}${holder ? `, by ${holder.split('_')[0]}` : ''}.`;
}
