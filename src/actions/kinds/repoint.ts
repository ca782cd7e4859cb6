import { recordsAt } from '../../model/json.ts';
import { mask } from '../../snapshot/mask.ts';
import { label, listOf } from '../../text/phrases.ts';
import { kubectl } from '../command.ts';
import type { Editing, Target } from '../definition.ts';
import { ALREADY, patch, pointer, replace } from '../patches.ts';
import { successionOf } from '../successor.ts';

type Fields = { old: Target; paths: string[][] };

/** Returns the paths that still contain the old UID. A path may include list indexes. */
const stale = (raw: unknown, { old, paths }: Fields): string[][] =>
  paths.filter((path) => path.reduce((value, key) => Object(value)[key], raw) === old.uid);

/** Replaces a rescued object's old UID with the new one. Either all the paths are in the status, or none is. */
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
    if (!uid) return { skip: `${label(action.old)} was not recreated` };
    const paths = stale(raw, action);
    if (paths.length === 0) return ALREADY;
    const ops = paths.flatMap((path) => [
      { op: 'test' as const, path: pointer(...path), value: action.old.uid },
      replace(path, uid),
    ]);
    // A CRD may have no status subresource. managedFields shows whether the status was written through one.
    const isApart =
      paths[0]?.[0] === 'status' &&
      recordsAt(raw, 'metadata', 'managedFields').some(({ subresource }) => subresource === 'status');
    return { ...patch(raw, ops), subresource: isApart ? 'status' : undefined };
  },
  failure: (action, reply) =>
    stale(reply, action).length > 0
      ? 'the API server accepted the patch, but the old UID is still there'
      : undefined,
};
