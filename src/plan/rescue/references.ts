// Finds the fields that contain the old UID of a rescued object, and decides which can safely be set to the new UID.

import type { ActionOf } from '../../actions/action.ts';
import { kubectl } from '../../actions/command.ts';
import type { Target } from '../../actions/definition.ts';
import { RESCUED_FROM } from '../../actions/rescued-from.ts';
import { groupBy } from '../../model/group-by.ts';
import { isRecord, type Json, recordAt, textAt } from '../../model/json.ts';
import { mask } from '../../snapshot/mask.ts';
import { idOf } from '../../snapshot/object-index.ts';
import { isBuiltInGroup, splitTypeKey, Types } from '../../snapshot/types.ts';
import { count, label, listOf } from '../../text/phrases.ts';
import type { Advice, Replacement } from './task.ts';

export interface UidMention {
  object: Target;
  path: string[];
  /** True if the field can only refer to the object. Other fields may name something created under the old UID. */
  isUpdatable: boolean;
}

export interface UidSearch extends Pick<Replacement, 'target' | 'dependents'> {
  /** The PV or VolumeSnapshotContent that the new object is bound to. Provisioners name it after the old UID. */
  bound: Target[];
  /** The names and handles of `bound`. A field that contains one of these is still correct. */
  boundNames: string[];
  deletedAt: string | undefined;
}

/** Fields that record the past. */
const HISTORY = /^(managedFields|message|stuckctl\.io\/.*|.*last-applied-configuration)$/;
/** Fields that a controller copies into other objects or selects by. Changing one may replace pods. */
const EMBEDDED = /template|metadata|ownerReferences|labels|annotations|selector/i;
const MAX_NAMES = 20;

export function uidMentionsIn(search: UidSearch, object: Target, raw: unknown): UidMention[] {
  const { target, dependents, bound, boundNames, deletedAt } = search;
  const containsOldUid = (text: string): boolean =>
    text.includes(target.uid) &&
    boundNames.reduce((rest, name) => rest.replaceAll(name, ''), text).includes(target.uid);
  const isOwn = idOf(object) === idOf(target);
  const mayBeWritten =
    !isOwn &&
    // The step is confirmed only for the object's own namespace. A VolumeSnapshot rescue updates no references.
    !!target.namespace &&
    object.namespace === target.namespace &&
    target.type !== Types.volumeSnapshot &&
    // Do not point an object at the new one if it is terminating, or was created for the deletion.
    !textAt(raw, 'metadata', 'deletionTimestamp') &&
    (!!textAt(raw, 'metadata', 'annotations', RESCUED_FROM) ||
      !(deletedAt && (textAt(raw, 'metadata', 'creationTimestamp') ?? '') > deletedAt));
  const isReference = (path: string[], { name, uid }: Json): boolean =>
    path.at(-1) === 'uid' &&
    uid === target.uid &&
    name === target.name &&
    (path.join('.').startsWith('metadata.ownerReferences.') ||
      (!isBuiltInGroup(splitTypeKey(object.type).group) &&
        (path[0] === 'spec' || path[0] === 'status') &&
        !path.some((key) => EMBEDDED.test(key))));
  const handled = [
    ...(isOwn ? ['metadata.uid'] : []),
    ...(isOwn && target.type === Types.volumeSnapshot ? ['spec.source', 'status'] : []),
    ...(dependents.some(({ uid }) => uid === object.uid) ? ['metadata.ownerReferences'] : []),
    ...(bound.some((each) => idOf(each) === idOf(object))
      ? ['spec', 'status', 'metadata.name', 'metadata.uid']
      : []),
  ];
  const found: UidMention[] = [];
  const visit = (parent: Json, above: string[]): void => {
    for (const [key, value] of Object.entries(parent)) {
      const path = [...above, key];
      if (HISTORY.test(key) || (path.length <= 2 && handled.includes(path.join('.')))) continue;
      if (containsOldUid(key) || (typeof value === 'string' && containsOldUid(value)))
        found.push({ object, path, isUpdatable: mayBeWritten && isReference(path, parent) });
      else if (isRecord(value) || Array.isArray(value)) visit({ ...value }, path);
    }
  };
  visit(recordAt(raw), []);
  return found;
}

export function uidUpdatesFor(mentions: UidMention[], old: Target): ActionOf<'repoint'>[] {
  const updatable = mentions.filter(({ isUpdatable }) => isUpdatable);
  const byWrite = groupBy(updatable, ({ object, path }) => `${object.uid}|${path[0] === 'status'}`);
  return [...byWrite.values()].flatMap((alike) =>
    alike.slice(0, 1).map(({ object }) => ({
      do: 'repoint' as const,
      target: object,
      old,
      paths: alike.map(({ path }) => path),
    })),
  );
}

export const isUpdatedBy = ({ path }: UidMention, updates: ActionOf<'repoint'>[]): boolean =>
  updates.some(({ paths }) => paths.includes(path));

export function describeUidMentions(mentions: UidMention[]): string {
  const byObject = [...groupBy(mentions, ({ object }) => label(object))];
  return listOf(
    byObject.map(([name, own]) => `${name} (${listOf(own.map(({ path }) => mask(path.join('.'))))})`),
    MAX_NAMES,
  );
}

/** Returns advice about the fields that still contain the old UID. `uid` is the new object's UID, if it exists yet. */
export function staleUidAdvice(stale: UidMention[], old: Target, uid: string | undefined): Advice[] {
  if (stale.length === 0) return [];
  const byObject = groupBy(stale, ({ object, path }) => `${object.uid}|${path[0] === 'status'}`).values();
  const edits = [...byObject].flatMap((own) => {
    const [{ object, path } = {}] = own.filter((each) => each.path.join('.') !== 'metadata.name');
    return object ? kubectl('edit', object, path?.[0] === 'status' ? '--subresource=status' : undefined) : [];
  });
  const text = [
    `The old UID ${old.uid} ${uid ? 'is still' : 'would still be'} in ${count(stale.length, 'field')}: ${describeUidMentions(stale)}.`,
    stale.some(({ path }) => path.join('.') === 'metadata.name') &&
      "A name cannot be changed. A controller that derives the name from the UID will create a second, empty object, so copy the old object's content to it.",
    uid &&
      edits.length > 0 &&
      `Do not change a field that refers to something still named after the old UID. If a field must identify this ${old.kind}, set it to the new UID ${uid} before a controller acts on it:`,
  ];
  return [{ text: text.filter(Boolean).join(' '), commands: uid ? edits.slice(0, MAX_NAMES) : [] }];
}
