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
  describe: () => 'create it again',
  command: () => invoke('kubectl', 'create', '-f', 'BACKUP'),
  request({ target }, raw, occasion) {
    if (succeeds(raw, target)) return ALREADY;
    if (raw && textAt(raw, 'metadata', 'uid') !== target.uid)
      return { skip: 'another object has taken its name' };
    // While the old object is there, as in a dry run, the server judges the new one and then refuses the name.
    return { method: 'POST', body: successionOf(occasion).manifest, unredacted: true };
  },
};
