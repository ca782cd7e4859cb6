import { invoke } from '../../model/command.ts';
import { textAt } from '../../model/json.ts';
import type { EditDefinition } from '../definition.ts';
import { ALREADY_DONE } from '../patches.ts';
import { isReplacementOf, rescueDataOf } from '../rescued-from.ts';

export const recreate: EditDefinition = {
  order: 122,
  undo: 'by-hand',
  removes: 'nothing',
  effects: () => [],
  grants: false,
  use: 'once-stuck',
  byName: true,
  identity: [],
  describe: () => 'recreate',
  command: () => invoke('kubectl', 'create', '-f', 'BACKUP'),
  request({ target }, raw, context) {
    if (isReplacementOf(raw, target)) return ALREADY_DONE;
    if (raw && textAt(raw, 'metadata', 'uid') !== target.uid)
      return { skip: 'the name is taken by another object' };
    // While the old object exists, as in a dry run, the API server validates the new one and then rejects the name.
    return { method: 'POST', body: rescueDataOf(context).manifest, unredacted: true };
  },
};
