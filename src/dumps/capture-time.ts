import type { KubeObject } from '../snapshot/schema/object.ts';
import { Types } from '../snapshot/types.ts';
import type { Contents } from './contents.ts';

const MINUTE = 60_000;
const DAY = 86_400_000;
const LAST_ISO_TIME = Date.parse('9999-12-31T00:00:00Z');

/**
 * Estimates when the dump was taken. Timestamps in objects survive copying, but only show the last activity. A file's
 * mtime is exact until the file is copied. So prefer the objects if they include a regularly updated timestamp.
 */
export function captureTime({ statedAt, namedAt, modifiedAt }: Contents, objects: KubeObject[]): string {
  const latest = (timesOf: (object: KubeObject) => number[]): number =>
    objects.flatMap(timesOf).reduce((a, b) => (b > a && b < LAST_ISO_TIME ? b : a), 0);
  const deletion = latest((object) => [deletionRequested(object)]);
  const latestPeriodic = latest(periodicTimes);
  const newest = Math.max(deletion, latestPeriodic, latest(writeTimes));
  const heartbeat = latest((object) => (isHeartbeat(object) ? periodicTimes(object) : []));

  const hasClock = latestPeriodic > deletion + MINUTE || (heartbeat > 0 && heartbeat > newest - MINUTE);
  // Time zones differ by less than a day, so a later mtime means that the file was copied.
  const saved = namedAt && modifiedAt > namedAt + DAY ? namedAt : modifiedAt;
  const time = Math.max(newest, statedAt || (hasClock ? 0 : saved));
  return new Date(Math.min(time, LAST_ISO_TIME)).toISOString();
}

function parsed(...times: (string | undefined)[]): number[] {
  return times.flatMap((time) => (time ? Date.parse(time) : []));
}

/** Returns when the delete was sent. A pod's deletionTimestamp is a deadline, which may be after the capture. */
function deletionRequested({ deletionTimestamp, gracePeriodSeconds, type }: KubeObject): number {
  const grace = gracePeriodSeconds ?? (type === Types.pod ? 30 : 0);
  return Date.parse(deletionTimestamp ?? '') - grace * 1000;
}

/** Returns the object's timestamps that are updated regularly while a cluster runs. */
function periodicTimes({ type, body }: KubeObject): number[] {
  const reported = type === Types.node ? (body?.conditions ?? []) : [];
  return parsed(body?.lease?.renewedAt, body?.event?.time).concat(
    reported.flatMap(({ time }) => parsed(time)),
  );
}

function writeTimes({ createdAt, managers = [], body }: KubeObject): number[] {
  return parsed(createdAt).concat(
    [...managers, ...(body?.conditions ?? [])].flatMap(({ time }) => parsed(time)),
  );
}

/** Returns true for the Leases that Kubernetes renews every few seconds. */
function isHeartbeat({ namespace, name, body }: KubeObject): boolean {
  if (!body?.lease) return false;
  return (
    namespace === 'kube-node-lease' ||
    (namespace === 'kube-system' &&
      /^(kube-controller-manager$|kube-scheduler$|(kube-)?apiserver-)/.test(name))
  );
}
