import { comment } from '../../model/command.ts';
import { textAt } from '../../model/json.ts';
import { Types } from '../../snapshot/types.ts';
import type { EditDefinition } from '../definition.ts';
import { ALREADY_DONE, WriteRefusedError } from '../patches.ts';
import { rescueDataOf } from '../rescued-from.ts';

/** The annotation on a holding namespace and on each Secret in it. The value is the UID of the original. */
export const COPY_OF = 'stuckctl.io/copy-of';

/** Creates a holding namespace, or a copy of a Secret in it. The target is the copy, with the original's UID. */
export const copy: EditDefinition = {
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
  request({ target }, raw, context) {
    if (!raw) return { method: 'POST', body: rescueDataOf(context).manifest, unredacted: true };
    if (textAt(raw, 'metadata', 'deletionTimestamp'))
      throw new WriteRefusedError(`the ${target.kind} is Terminating`);
    if (textAt(raw, 'metadata', 'annotations', COPY_OF) === target.uid) return ALREADY_DONE;
    throw new WriteRefusedError('the name is taken by an object that stuckctl did not create');
  },
};
