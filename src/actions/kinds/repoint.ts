import { recordsAt } from '../../model/json.ts';
import { mask } from '../../snapshot/mask.ts';
import { label, listOf } from '../../text/phrases.ts';
import { kubectl } from '../command.ts';
import type { Editing, Target } from '../definition.ts';
import { ALREADY, patch, pointer, replace } from '../patches.ts';
import { successionOf } from '../successor.ts';

type Fields = { old: Target; paths: string[][] };

/** A path may lead through lists. */
const stale = (raw: unknown, { old, paths }: Fields): string[][] =>
  paths.filter((path) => path.reduce((value, key) => Object(value)[key], raw) === old.uid);

/** Gives fields that hold the UID of a rescued object the UID of its successor. All are in the status, or none is. */
export const repoint: Editing<Fields> = {
  order: 128,
  undo: 'by-hand',
  removes: 'nothing',
  effects: () => [],
  grants: false,
  use: 'once-stuck',
  identity: ['old', 'paths'],
  describe: ({ old, paths }) =>
    `set ${listOf(paths.map((path) => mask(path.join('.'))))} to the UID of the new ${label(old)}`,
  command: ({ target }) => kubectl('edit', target),
  request(action, raw, occasion) {
    const { uid } = successionOf(occasion);
    if (!uid) return { skip: 'there is no new UID' };
    const paths = stale(raw, action);
    if (paths.length === 0) return ALREADY;
    const ops = paths.flatMap((path) => [
      { op: 'test' as const, path: pointer(...path), value: action.old.uid },
      replace(path, uid),
    ]);
    // A CRD need not have the subresource. Whoever wrote the status shows whether this one does.
    const isApart =
      paths[0]?.[0] === 'status' &&
      recordsAt(raw, 'metadata', 'managedFields').some(({ subresource }) => subresource === 'status');
    return { ...patch(raw, ops), subresource: isApart ? 'status' : undefined };
  },
  failure: (action, reply) =>
    stale(reply, action).length > 0 ? 'the server accepted it, but the old UID is still there' : undefined,
};
