import { at, listAt } from '../../model/json.ts';
import { ownersOf } from '../../snapshot/ownership.ts';
import { jsonPatch } from '../command.ts';
import type { EditDefinition } from '../definition.ts';
import { ALREADY_DONE, type PatchOp, patch, pointer, replace, testUid } from '../patches.ts';

const release = (uid: string, ownerUid: string, index: number): PatchOp[] => [
  testUid(uid),
  { op: 'test', path: pointer('metadata', 'ownerReferences', index, 'uid'), value: ownerUid },
  replace(['metadata', 'ownerReferences', index, 'blockOwnerDeletion'], false),
];

export const releaseOwner: EditDefinition<{ ownerUid: string; index: number }> = {
  order: 100,
  undo: 'by-hand',
  removes: 'nothing',
  effects: ({ target, ownerUid }, view) =>
    ownersOf(view, view.objects.get(target) ?? target).flatMap((owner) =>
      owner.uid === ownerUid ? { releases: owner } : [],
    ),
  grants: false,
  use: 'any-time',
  identity: ['ownerUid'],
  describe: () => 'blockOwnerDeletion true -> false',
  command: ({ target, ownerUid, index }) => jsonPatch(target, release(target.uid, ownerUid, index)),
  request({ target, ownerUid }, raw) {
    const index = listAt(raw, 'metadata', 'ownerReferences').findIndex(
      (owner) => at(owner, 'uid') === ownerUid && at(owner, 'blockOwnerDeletion'),
    );
    return index < 0 ? ALREADY_DONE : patch(raw, release(target.uid, ownerUid, index));
  },
};
