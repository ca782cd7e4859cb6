import { recordsAt } from '../../model/json.ts';
import { mask } from '../../snapshot/mask.ts';
import { label, listOf } from '../../text/phrases.ts';
import { kubectl } from '../command.ts';
import type { EditDefinition, Target } from '../definition.ts';
import { ALREADY_DONE, patch, pointer, replace } from '../patches.ts';
import { rescueDataOf } from '../rescued-from.ts';

type Fields = { old: Target; paths: string[][] };

/** Returns the paths that still contain the old UID. A path may include list indexes. */
const stalePaths = (raw: unknown, { old, paths }: Fields): string[][] =>
  paths.filter((path) => path.reduce((value, key) => Object(value)[key], raw) === old.uid);

/** Replaces a rescued object's old UID with the new one. Either all the paths are in the status, or none is. */
export const repoint: EditDefinition<Fields> = {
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
  request(action, raw, context) {
    const { uid } = rescueDataOf(context);
    if (!uid) return { skip: `${label(action.old)} was not recreated` };
    const paths = stalePaths(raw, action);
    if (paths.length === 0) return ALREADY_DONE;
    const ops = paths.flatMap((path) => [
      { op: 'test' as const, path: pointer(...path), value: action.old.uid },
      replace(path, uid),
    ]);
    // A CRD may have no status subresource. managedFields shows whether the status was written through one.
    const hasStatusSubresource =
      paths[0]?.[0] === 'status' &&
      recordsAt(raw, 'metadata', 'managedFields').some(({ subresource }) => subresource === 'status');
    return { ...patch(raw, ops), subresource: hasStatusSubresource ? 'status' : undefined };
  },
  failure: (action, reply) =>
    stalePaths(reply, action).length > 0
      ? 'the API server accepted the patch, but the old UID is still there'
      : undefined,
};
