import { invoke } from '../../model/command.ts';
import { textAt } from '../../model/json.ts';
import type { Editing } from '../definition.ts';
import { ALREADY } from '../patches.ts';
import { succeeds, successionOf } from '../successor.ts';

export const recreate: Editing = {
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
  request({ target }, raw, occasion) {
    if (succeeds(raw, target)) return ALREADY;
    if (raw && textAt(raw, 'metadata', 'uid') !== target.uid)
      return { skip: 'the name is taken by another object' };
    // While the old object exists, as in a dry run, the API server validates the new one and then rejects the name.
    return { method: 'POST', body: successionOf(occasion).manifest, unredacted: true };
  },
};
