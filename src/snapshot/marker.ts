import { at, listAt, textAt } from '../model/json.ts';
import type { KubeObject } from './schema/object.ts';
import { Types } from './types.ts';

/**
 * The prefix of the annotation that records a temporary change; the run's id follows it. The annotation is set in the
 * same write as the change, so that any machine can find and revert the change, even if the run crashed.
 */
export const MARKER_PREFIX = 'stuckctl.io/temporary-';
/** Objects that stuckctl creates also get these labels, so that kubectl can find them. */
export const RUN_LABEL = 'stuckctl.io/run';
export const CREATED_LABELS = { 'app.kubernetes.io/managed-by': 'stuckctl', 'stuckctl.io/temporary': 'true' };

export const CREATED_TYPES: string[] = [
  Types.roleBinding,
  Types.clusterRoleBinding,
  Types.role,
  Types.clusterRole,
  Types.namespace,
];
export const MARKED_TYPES: string[] = [
  ...CREATED_TYPES,
  Types.mutatingWebhooks,
  Types.validatingWebhooks,
  Types.crd,
];

export interface Marker {
  /** When the change expires. The run keeps extending this while it is alive. */
  expiresAt: string;
  /** Webhooks that were given a match condition named after the run. */
  exempted?: string[];
  /** Webhooks that were switched from Fail to Ignore. */
  opened?: string[];
  /** CRD versions that were served before the run disabled them. */
  unserved?: string[];
}

export function parseMarker(value: string | undefined): Marker | undefined {
  try {
    const json: unknown = JSON.parse(value ?? '');
    const names = (key: string): string[] | undefined =>
      at(json, key) ? listAt(json, key).map(String) : undefined;
    const expiresAt = textAt(json, 'expiresAt');
    return expiresAt && !Number.isNaN(Date.parse(expiresAt))
      ? { expiresAt, exempted: names('exempted'), opened: names('opened'), unserved: names('unserved') }
      : undefined;
  } catch {
    return undefined;
  }
}

export function markersOn(object: KubeObject): { run: string; marker: Marker }[] {
  return Object.entries(object.annotations ?? {}).flatMap(([key, value]) => {
    const run = key.startsWith(MARKER_PREFIX) ? key.slice(MARKER_PREFIX.length) : '';
    const marker = run ? parseMarker(value) : undefined;
    if (!marker) return [];
    // Reverting a created object deletes it, so do not trust the annotation alone: it may have been copied.
    const created = CREATED_TYPES.includes(object.type);
    const ours =
      object.labels?.[RUN_LABEL] === run &&
      !object.deletionTimestamp &&
      (object.type === Types.namespace || object.name.startsWith('stuckctl-grant-'));
    return !created || ours ? { run, marker } : [];
  });
}

export function describeMarker(object: KubeObject, { exempted, opened, unserved }: Marker): string {
  if (object.type === Types.namespace) return 'a recreated namespace';
  if (CREATED_TYPES.includes(object.type)) return 'a temporary grant';
  if (unserved) return `version ${unserved.join(', ')} is not served`;
  return opened
    ? `webhook ${opened.join(', ')} fails open`
    : `objects are exempt from webhook ${exempted?.join(', ')}`;
}
