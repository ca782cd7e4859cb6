// What else names the UID of a rescued object, and which of that can safely be given the new one.

import type { ActionOf } from '../../actions/action.ts';
import { kubectl } from '../../actions/command.ts';
import type { Target } from '../../actions/definition.ts';
import { RESCUED_FROM } from '../../actions/successor.ts';
import { groupBy } from '../../model/group-by.ts';
import { isRecord, type Json, recordAt, textAt } from '../../model/json.ts';
import { mask } from '../../snapshot/mask.ts';
import { idOf } from '../../snapshot/object-index.ts';
import { isBuiltInGroup, splitTypeKey, Types } from '../../snapshot/types.ts';
import { count, label, listOf } from '../../text/phrases.ts';
import type { Advice, Replacement } from './task.ts';

export interface Mention {
  holder: Target;
  path: string[];
  /** It can only mean the object. Any other may name something that was made for the old one, and still goes by that. */
  isMendable: boolean;
}

export interface UidSearch extends Pick<Replacement, 'target' | 'dependents'> {
  /** The volume, or snapshot content, that the new object is bound to. A provisioner names that after the old UID. */
  bound: Target[];
  /** Their names and handles. A field that holds one of these refers to them, and is still right. */
  boundNames: string[];
  deletedAt: string | undefined;
}

/** Fields that record the past. */
const HISTORY = /^(managedFields|message|stuckctl\.io\/.*|.*last-applied-configuration)$/;
/** A controller copies these into other objects or selects by them, so a change there may replace pods. */
const EMBEDDED = /template|metadata|ownerReferences|labels|annotations|selector/i;
const MOST_NAMED = 20;

export function mentionsIn(search: UidSearch, holder: Target, raw: unknown): Mention[] {
  const { target, dependents, bound, boundNames, deletedAt } = search;
  const names = (text: string): boolean =>
    text.includes(target.uid) &&
    boundNames.reduce((rest, name) => rest.replaceAll(name, ''), text).includes(target.uid);
  const isOwn = idOf(holder) === idOf(target);
  const mayBeWritten =
    !isOwn &&
    // The step is confirmed for the object's own namespace alone. That of a VolumeSnapshot mends nothing.
    !!target.namespace &&
    holder.namespace === target.namespace &&
    target.type !== Types.volumeSnapshot &&
    // What is being deleted, or was made for the deletion, must not be aimed at the new object.
    !textAt(raw, 'metadata', 'deletionTimestamp') &&
    (!!textAt(raw, 'metadata', 'annotations', RESCUED_FROM) ||
      !(deletedAt && (textAt(raw, 'metadata', 'creationTimestamp') ?? '') > deletedAt));
  const isReference = (path: string[], { name, uid }: Json): boolean =>
    path.at(-1) === 'uid' &&
    uid === target.uid &&
    name === target.name &&
    (path.join('.').startsWith('metadata.ownerReferences.') ||
      (!isBuiltInGroup(splitTypeKey(holder.type).group) &&
        (path[0] === 'spec' || path[0] === 'status') &&
        !path.some((key) => EMBEDDED.test(key))));
  const handled = [
    ...(isOwn ? ['metadata.uid'] : []),
    ...(isOwn && target.type === Types.volumeSnapshot ? ['spec.source', 'status'] : []),
    ...(dependents.some(({ uid }) => uid === holder.uid) ? ['metadata.ownerReferences'] : []),
    ...(bound.some((each) => idOf(each) === idOf(holder))
      ? ['spec', 'status', 'metadata.name', 'metadata.uid']
      : []),
  ];
  const found: Mention[] = [];
  const visit = (parent: Json, above: string[]): void => {
    for (const [key, value] of Object.entries(parent)) {
      const path = [...above, key];
      if (HISTORY.test(key) || (path.length <= 2 && handled.includes(path.join('.')))) continue;
      if (names(key) || (typeof value === 'string' && names(value)))
        found.push({ holder, path, isMendable: mayBeWritten && isReference(path, parent) });
      else if (isRecord(value) || Array.isArray(value)) visit({ ...value }, path);
    }
  };
  visit(recordAt(raw), []);
  return found;
}

export function mendsFor(mentions: Mention[], old: Target): ActionOf<'repoint'>[] {
  const mendable = mentions.filter(({ isMendable }) => isMendable);
  const byWrite = groupBy(mendable, ({ holder, path }) => `${holder.uid}|${path[0] === 'status'}`);
  return [...byWrite.values()].flatMap((alike) =>
    alike.slice(0, 1).map(({ holder }) => ({
      do: 'repoint' as const,
      target: holder,
      old,
      paths: alike.map(({ path }) => path),
    })),
  );
}

export const isMendedBy = ({ path }: Mention, mends: ActionOf<'repoint'>[]): boolean =>
  mends.some(({ paths }) => paths.includes(path));

export function describeMentions(mentions: Mention[]): string {
  const byHolder = [...groupBy(mentions, ({ holder }) => label(holder))];
  return listOf(
    byHolder.map(([name, own]) => `${name} (${listOf(own.map(({ path }) => mask(path.join('.'))))})`),
    MOST_NAMED,
  );
}

/** `uid` is that of the new object, once there is one. */
export function leftAdvice(left: Mention[], old: Target, uid: string | undefined): Advice[] {
  if (left.length === 0) return [];
  const holders = groupBy(left, ({ holder, path }) => `${holder.uid}|${path[0] === 'status'}`).values();
  const edits = [...holders].flatMap((own) => {
    const [{ holder, path } = {}] = own.filter((each) => each.path.join('.') !== 'metadata.name');
    return holder ? kubectl('edit', holder, path?.[0] === 'status' ? '--subresource=status' : undefined) : [];
  });
  const text = [
    `The old UID ${old.uid} ${uid ? 'is still' : 'would still be'} in ${count(left.length, 'field')}: ${describeMentions(left)}.`,
    left.some(({ path }) => path.join('.') === 'metadata.name') &&
      'A name cannot be changed. A controller that derives it from the UID will create a second, empty object, so copy the content to that.',
    uid &&
      edits.length > 0 &&
      `Where a field has to identify this ${old.kind}, set it to the new UID ${uid} before a controller acts on it. Leave it where it names something that still goes by the old one:`,
  ];
  return [{ text: text.filter(Boolean).join(' '), commands: uid ? edits.slice(0, MOST_NAMED) : [] }];
}
