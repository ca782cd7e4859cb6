import type { Setting } from '../catalog/entry.ts';
import { at, isRecord, type Json, textAt } from '../model/json.ts';
import type { Propagation } from '../safety/cascade.ts';
import { CREATED_LABELS, MARKER_PREFIX, type Marker, parseMarker, RUN_LABEL } from '../snapshot/marker.ts';
import type { ObjectRef } from '../snapshot/question.ts';

export interface PatchOp {
  op: 'test' | 'add' | 'remove' | 'replace';
  path: string;
  value?: unknown;
}

interface Request {
  method: 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  body: unknown;
  subresource?: string;
  /** True if the body contains unredacted parts of an object, so it must not be written to the journal. */
  unredacted?: true;
  /** True if no part of the body comes from a stored object, so a typed model cannot drop any field. */
  typed?: true;
}

/** A write built from the object's current state, or the reason why no write is needed. */
export type PreparedWrite = Request | { skip: string };

/** Thrown for a write that must not be made. Unlike a skip it counts as a failure, so dependent steps do not run. */
export class WriteRefusedError extends Error {}

export const ALREADY_DONE = { skip: 'already done' };

export function pointer(...segments: (string | number)[]): string {
  return segments.map((part) => `/${String(part).replaceAll('~', '~0').replaceAll('/', '~1')}`).join('');
}

export function testUid(uid: string): PatchOp {
  return { op: 'test', path: '/metadata/uid', value: uid };
}

/** Returns a patch that fails on a recreated object, on a changed finalizer list, and on a replay. */
export function removeFinalizerPatch(uid: string, finalizer: string, index: number): PatchOp[] {
  const path = pointer('metadata', 'finalizers', index);
  return [testUid(uid), { op: 'test', path, value: finalizer }, { op: 'remove', path }];
}

export function settingPath(setting: Setting): string[] {
  if ('field' in setting) return setting.field.split('.');
  if ('label' in setting) return ['metadata', 'labels', setting.label];
  return ['metadata', 'annotations', 'annotation' in setting ? setting.annotation : setting.annotationPrefix];
}

/** Returns a PATCH that tests the UID first, so that it cannot change another object with the same name. */
export function patch(raw: unknown, ops: PatchOp[]): Request {
  const guard = testUid(textAt(raw, 'metadata', 'uid') ?? '');
  return { method: 'PATCH', body: [guard, ...ops.filter(({ path }) => path !== guard.path)] };
}

export function testResourceVersion(raw: unknown): PatchOp {
  return { op: 'test', path: '/metadata/resourceVersion', value: textAt(raw, 'metadata', 'resourceVersion') };
}

export function replace(path: (string | number)[], value: unknown): PatchOp {
  return value === undefined
    ? { op: 'remove', path: pointer(...path) }
    : { op: 'replace', path: pointer(...path), value };
}

/** Changes one value, only if it has not changed since it was read. */
export function compareAndSwap(raw: unknown, path: string[], to: unknown): PreparedWrite {
  return patch(raw, [{ op: 'test', path: pointer(...path), value: at(raw, ...path) }, replace(path, to)]);
}

/** Sets an annotation. Creating the map tests resourceVersion, so as not to overwrite a map added since the read. */
export function annotate(raw: unknown, parentPath: string[], key: string, value: string): PatchOp[] {
  const path = [...parentPath, 'metadata', 'annotations'];
  return isRecord(at(raw, ...path))
    ? [{ op: 'add', path: pointer(...path, key), value }]
    : [testResourceVersion(raw), { op: 'add', path: pointer(...path), value: { [key]: value } }];
}

export function stampOnce(raw: unknown, parentPath: string[], key: string, stamp: string): PreparedWrite {
  const done = at(raw, ...parentPath, 'metadata', 'annotations', key) === stamp;
  return done ? ALREADY_DONE : patch(raw, annotate(raw, parentPath, key, stamp));
}

const POLICIES = { background: 'Background', foreground: 'Foreground', orphan: 'Orphan' };

export function deleteWrite(
  raw: unknown,
  force = false,
  propagation: Propagation = 'background',
): PreparedWrite {
  const preconditions = {
    uid: textAt(raw, 'metadata', 'uid'),
    resourceVersion: textAt(raw, 'metadata', 'resourceVersion'),
  };
  // A force delete names no policy, which would change the policy of the deletion in progress.
  const options = force ? { gracePeriodSeconds: 0 } : { propagationPolicy: POLICIES[propagation] };
  return { method: 'DELETE', body: { apiVersion: 'v1', kind: 'DeleteOptions', preconditions, ...options } };
}

/** The run that owns a temporary change, and the time at which the change expires. */
export interface Expiry {
  run: string;
  expiresAt: string;
}

export function markerIn(raw: unknown, run: string): Marker | undefined {
  return parseMarker(textAt(raw, 'metadata', 'annotations', MARKER_PREFIX + run));
}

/** Returns a patch that makes a temporary change and adds its marker. `notes` records what to revert. */
export function temporaryPatch(
  raw: unknown,
  { run, expiresAt }: Expiry,
  ops: PatchOp[],
  notes?: [Notes, string],
): PreparedWrite {
  const marker: Marker = { ...markerIn(raw, run), expiresAt };
  if (notes) marker[notes[0]] = [...new Set([...(marker[notes[0]] ?? []), notes[1]])];
  return patch(raw, [
    testResourceVersion(raw),
    ...ops,
    ...annotate(raw, [], MARKER_PREFIX + run, JSON.stringify(marker)),
  ]);
}

type Notes = Exclude<keyof Marker, 'expiresAt'>;

export function renewWrite(raw: unknown, expiry: Expiry): PreparedWrite {
  const marker = markerIn(raw, expiry.run);
  return marker && marker.expiresAt !== expiry.expiresAt ? temporaryPatch(raw, expiry, []) : ALREADY_DONE;
}

export function createWrite(
  { namespace, name }: ObjectRef,
  manifest: Json,
  { run, expiresAt }: Expiry,
): PreparedWrite {
  const labels = { ...CREATED_LABELS, [RUN_LABEL]: run };
  const annotations = { [MARKER_PREFIX + run]: JSON.stringify({ expiresAt }) };
  return {
    method: 'POST',
    body: { ...manifest, metadata: { namespace, name, labels, annotations } },
    typed: true,
  };
}
