import { comment } from '../../model/command.ts';
import { textAt } from '../../model/json.ts';
import { Types } from '../../snapshot/types.ts';
import type { Editing } from '../definition.ts';
import { ALREADY, Refused } from '../patches.ts';
import { successionOf } from '../successor.ts';

/** The annotation on a holding namespace and on each Secret in it. The value is the UID of the original. */
export const COPY_OF = 'stuckctl.io/copy-of';

/** Creates a holding namespace, or a copy of a Secret in it. The target is the copy, with the original's UID. */
export const copy: Editing = {
  order: 25,
  undo: 'by-hand',
  removes: 'nothing',
  effects: () => [],
  grants: false,
  use: 'once-stuck',
  byName: true,
  identity: [],
  describe: ({ target }) => (target.type === Types.namespace ? 'create' : 'create as a copy'),
  command: () => comment('No command is shown, because stuckctl never prints the values of Secrets.'),
  request({ target }, raw, occasion) {
    if (!raw) return { method: 'POST', body: successionOf(occasion).manifest, unredacted: true };
    if (textAt(raw, 'metadata', 'deletionTimestamp')) throw new Refused(`the ${target.kind} is Terminating`);
    if (textAt(raw, 'metadata', 'annotations', COPY_OF) === target.uid) return ALREADY;
    throw new Refused('the name is taken by an object that stuckctl did not create');
  },
};
