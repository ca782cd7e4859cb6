import { SETTLED } from '../attribution/watches.ts';
import type { Reader } from '../kube/reader.ts';
import { distil } from '../snapshot/distil/object.ts';
import { lastWriteOf } from '../snapshot/facts.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import type { WatchCounts } from '../snapshot/schema/snapshot.ts';
import { splitTypeKey, Types } from '../snapshot/types.ts';
import { byName } from './cache-proof.ts';
import { gapFrom } from './gap.ts';

/** Kubernetes 1.26 had the second. */
const IDENTITY_LABELS = ['apiserver.kubernetes.io/identity', 'k8s.io/component'];
/** Renewed every ten seconds, but kept for an hour after their server has gone. */
const IDENTITY_FRESH = 10 * 60_000;

/** What the cluster's objects tell of its API servers and its garbage collector. */
export interface ControlPlane {
  listed: number;
  /** The Leases could not be read, and may tell of more. */
  unread: boolean;
  /** Only the endpoints tell, and one address may be that of a load balancer. */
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
      ageOf(lease) < IDENTITY_FRESH,
  );
  const addresses = slices?.[0]?.body?.endpoints?.ready ?? 0;
  const manager = leases?.find(({ name }) => name === 'kube-controller-manager');
  return {
    listed: Math.max(identities.length, addresses),
    unread: !leases,
    byAddress: identities.length === 0 && addresses > 0,
    collector: manager && collectorOf(manager, now),
  };
}

/** The garbage collector runs in the leader of kube-controller-manager, and starts afresh with each new one. */
function collectorOf(manager: KubeObject, now: number): WatchCounts['collector'] {
  const { acquiredAt = '', renewedAt = '', seconds = 0 } = manager.body?.lease ?? {};
  // The leader's clock or that of one API server may be behind, so the later of their two stamps counts.
  const renewed = Math.max(Date.parse(renewedAt), Date.parse(lastWriteOf(manager) ?? renewedAt));
  const sinceRenewal = Math.max(0, now - renewed);
  if (!(sinceRenewal < seconds * 1000)) return 'down';
  // The leader writes both times by its own clock, so only the time between them can be trusted.
  const led = Date.parse(renewedAt) - Date.parse(acquiredAt) + sinceRenewal;
  return led < SETTLED ? 'starting' : 'running';
}
