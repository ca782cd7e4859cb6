import { listAt, recordAt, textAt } from '../../model/json.ts';
import { apiVersionOf, splitTypeKey } from '../../snapshot/types.ts';
import { label } from '../../text/phrases.ts';
import { kubectl } from '../command.ts';
import type { EditDefinition, Target } from '../definition.ts';
import { ALREADY_DONE, patch, testResourceVersion } from '../patches.ts';
import { rescueDataOf } from '../rescued-from.ts';
import { referencesTo } from './detach.ts';

/** Restores a dependent's owner reference, with the UID of the recreated owner. */
export const attach: EditDefinition<{ owner: Target }> = {
  order: 124,
  undo: 'by-hand',
  removes: 'nothing',
  effects: () => [],
  grants: false,
  use: 'once-stuck',
  identity: ['owner'],
  describe: ({ owner }) => `attach to the new ${label(owner)}`,
  command: ({ target }) => kubectl('edit', target),
  request({ target, owner }, raw, context) {
    const { uid, references } = rescueDataOf(context);
    if (!uid) return { skip: 'the owner was not recreated' };
    if (referencesTo(raw, uid).length > 0) return ALREADY_DONE;
    const apiVersion = apiVersionOf({ ...splitTypeKey(owner.type), version: owner.version });
    const reference = {
      apiVersion,
      kind: owner.kind,
      name: owner.name,
      ...recordAt(references, target.uid),
      uid,
    };
    const others = listAt(raw, 'metadata', 'ownerReferences').filter(
      (each) => textAt(each, 'uid') !== owner.uid,
    );
    return patch(raw, [
      testResourceVersion(raw),
      { op: 'add', path: '/metadata/ownerReferences', value: [...others, reference] },
    ]);
  },
};
