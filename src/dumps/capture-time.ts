import type { KubeObject } from '../snapshot/schema/object.ts';
import { Types } from '../snapshot/types.ts';
import type { Contents } from './contents.ts';

const MINUTE = 60_000;
const DAY = 86_400_000;
const LAST_ISO_TIME = Date.parse('9999-12-31T00:00:00Z');

/**
 * When the dump was taken. The content is the same in every copy, but shows only when something last
 * happened. A file's time is exact until the file is copied. So the content decides if it has a clock in it.
 */
export function captureTime({ statedAt, namedAt, modifiedAt }: Contents, objects: KubeObject[]): string {
  const latest = (timesOf: (object: KubeObject) => number[]): number =>
    objects.flatMap(timesOf).reduce((a, b) => (b > a && b < LAST_ISO_TIME ? b : a), 0);
  const deletion = latest((object) => [deletionRequested(object)]);
  const pulse = latest(pulses);
  const newest = Math.max(deletion, pulse, latest(writes));
  const heartbeat = latest((object) => (isHeartbeat(object) ? pulses(object) : []));

  const hasClock = pulse > deletion + MINUTE || (heartbeat > 0 && heartbeat > newest - MINUTE);
  // No time zone is a day off, so a later file time is that of a copy.
  const saved = namedAt && modifiedAt > namedAt + DAY ? namedAt : modifiedAt;
  const time = Math.max(newest, statedAt || (hasClock ? 0 : saved));
  return new Date(Math.min(time, LAST_ISO_TIME)).toISOString();
}

function parsed(...times: (string | undefined)[]): number[] {
  return times.flatMap((time) => (time ? Date.parse(time) : []));
}

/** A pod's deletionTimestamp is a deadline, which may lie after the capture. */
function deletionRequested({ deletionTimestamp, gracePeriodSeconds, type }: KubeObject): number {
  const grace = gracePeriodSeconds ?? (type === Types.pod ? 30 : 0);
  return Date.parse(deletionTimestamp ?? '') - grace * 1000;
}

/** Times that keep moving while a cluster runs. */
function pulses({ type, body }: KubeObject): number[] {
  const reported = type === Types.node ? (body?.conditions ?? []) : [];
  return parsed(body?.lease?.renewedAt, body?.event?.time).concat(
    reported.flatMap(({ time }) => parsed(time)),
  );
}

function writes({ createdAt, managers = [], body }: KubeObject): number[] {
  return parsed(createdAt).concat(
    [...managers, ...(body?.conditions ?? [])].flatMap(({ time }) => parsed(time)),
  );
}

/** Kubernetes renews these Leases every few seconds. */
function isHeartbeat({ namespace, name, body }: KubeObject): boolean {
  if (!body?.lease) return false;
  return (
    namespace === 'kube-node-lease' ||
    (namespace === 'kube-system' &&
      /^(kube-controller-manager$|kube-scheduler$|(kube-)?apiserver-)/.test(name))
  );
}
