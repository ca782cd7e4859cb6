import { listAt, recordAt, textAt } from '../../model/json.ts';
import { apiVersionOf, splitTypeKey } from '../../snapshot/types.ts';
import { label } from '../../text/phrases.ts';
import { kubectl } from '../command.ts';
import type { Editing, Target } from '../definition.ts';
import { ALREADY, patch, unchanged } from '../patches.ts';
import { successionOf } from '../successor.ts';
import { referencesTo } from './detach.ts';

/** Restores a dependent's owner reference, with the UID of the recreated owner. */
export const attach: Editing<{ owner: Target }> = {
  order: 124,
  undo: 'by-hand',
  removes: 'nothing',
  effects: () => [],
  grants: false,
  use: 'once-stuck',
  identity: ['owner'],
  describe: ({ owner }) => `attach to the new ${label(owner)}`,
  command: ({ target }) => kubectl('edit', target),
  request({ target, owner }, raw, occasion) {
    const { uid, references } = successionOf(occasion);
    if (!uid) return { skip: 'the owner was not recreated' };
    if (referencesTo(raw, uid).length > 0) return ALREADY;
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
      unchanged(raw),
      { op: 'add', path: '/metadata/ownerReferences', value: [...others, reference] },
    ]);
  },
};
