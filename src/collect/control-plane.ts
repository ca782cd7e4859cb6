import { WATCH_SETTLE_MS } from '../attribution/watches.ts';
import type { Reader } from '../kube/reader.ts';
import { distil } from '../snapshot/distil/object.ts';
import { lastWriteOf } from '../snapshot/facts.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import type { WatchCounts } from '../snapshot/schema/snapshot.ts';
import { splitTypeKey, Types } from '../snapshot/types.ts';
import { byName } from './cache-proof.ts';
import { gapFrom } from './gap.ts';

/** Kubernetes 1.26 used the second label. */
const IDENTITY_LABELS = ['apiserver.kubernetes.io/identity', 'k8s.io/component'];
/** An API server renews its identity Lease every ten seconds, but the Lease remains for an hour after it stops. */
const IDENTITY_MAX_AGE_MS = 10 * 60_000;

/** The number of API servers and the state of the garbage collector, inferred from Leases and endpoints. */
export interface ControlPlane {
  listed: number;
  /** True if the Leases could not be read, so there may be more API servers. */
  unread: boolean;
  /** True if the count comes only from endpoint addresses. One address may be a load balancer for several servers. */
  byAddress: boolean;
  collector: WatchCounts['collector'];
}

export async function readControlPlane(reader: Reader, time: Promise<number>): Promise<ControlPlane> {
  const list = (type: string, namespace: string, fieldSelector?: string): Promise<KubeObject[] | undefined> =>
    reader.list({ ...splitTypeKey(type), version: 'v1', namespace }, { fieldSelector }).then(
      ({ items }) => items.map((raw) => distil(type, raw)),
      (error) => void gapFrom(error, type, 'list'),
    );
  const [now, leases, slices] = await Promise.all([
    time,
    list(Types.lease, 'kube-system'),
    list(Types.endpointSlice, 'default', byName('kubernetes')),
  ]);
  const ageOf = ({ body }: KubeObject): number => now - Date.parse(body?.lease?.renewedAt ?? '');
  const identities = (leases ?? []).filter(
    (lease) =>
      IDENTITY_LABELS.some((key) => lease.labels?.[key] === 'kube-apiserver') &&
      ageOf(lease) < IDENTITY_MAX_AGE_MS,
  );
  const addresses = slices?.[0]?.body?.endpoints?.ready ?? 0;
  const leaderLease = leases?.find(({ name }) => name === 'kube-controller-manager');
  return {
    listed: Math.max(identities.length, addresses),
    unread: !leases,
    byAddress: identities.length === 0 && addresses > 0,
    collector: leaderLease && garbageCollectorState(leaderLease, now),
  };
}

/** Returns the garbage collector's state. It runs in the kube-controller-manager leader, and restarts with each one. */
function garbageCollectorState(leaderLease: KubeObject, now: number): WatchCounts['collector'] {
  const { acquiredAt = '', renewedAt = '', seconds = 0 } = leaderLease.body?.lease ?? {};
  // The leader's clock or an API server's clock may be behind, so use the later of the two timestamps.
  const renewed = Math.max(Date.parse(renewedAt), Date.parse(lastWriteOf(leaderLease) ?? renewedAt));
  const sinceRenewal = Math.max(0, now - renewed);
  if (!(sinceRenewal < seconds * 1000)) return 'down';
  // The leader writes both times by its own clock, so only the time between them can be trusted.
  const leaderForMs = Date.parse(renewedAt) - Date.parse(acquiredAt) + sinceRenewal;
  return leaderForMs < WATCH_SETTLE_MS ? 'starting' : 'running';
}
