import { at, listAt } from '../../model/json.ts';
import { ownerReferenceProblem, ownersOf } from '../../snapshot/ownership.ts';
import { label } from '../../text/phrases.ts';
import { jsonPatch } from '../command.ts';
import type { EditDefinition, Target } from '../definition.ts';
import { ALREADY_DONE, type PatchOp, patch, pointer, testUid } from '../patches.ts';

const removal = (owner: Target, index: number): PatchOp[] => [
  { op: 'test', path: pointer('metadata', 'ownerReferences', index, 'uid'), value: owner.uid },
  { op: 'remove', path: pointer('metadata', 'ownerReferences', index) },
];

/** Returns the indexes of the owner references to `uid`, last first, so that a removal keeps the rest valid. */
export const referencesTo = (raw: unknown, uid: string): number[] =>
  listAt(raw, 'metadata', 'ownerReferences')
    .flatMap((reference, index) => (at(reference, 'uid') === uid ? index : []))
    .reverse();

const withoutOwner = (raw: unknown, owner: Target): PatchOp[] =>
  referencesTo(raw, owner.uid).flatMap((index) => removal(owner, index));

/** Hides a dependent from the garbage collector while its owner is replaced. */
export const detach: EditDefinition<{ owner: Target; index: number }> = {
  order: 112,
  undo: 'by-hand',
  removes: 'nothing',
  // An invalid reference may be the only thing that keeps a dependent whose other owners are deleted.
  effects({ target, owner }, view) {
    const object = view.objects.get(target);
    const others = object?.owners?.filter(({ uid }) => uid !== owner.uid) ?? [];
    const isLeftOwnerless =
      !!object &&
      others.length > 0 &&
      !!ownerReferenceProblem(view, object, object) &&
      ownersOf(view, object).every(({ uid, deletionTimestamp }) => uid === owner.uid || deletionTimestamp);
    return isLeftOwnerless ? [{ deletes: target }] : [];
  },
  grants: false,
  use: 'once-stuck',
  identity: ['owner'],
  describe: ({ owner }) => `detach from ${label(owner)}`,
  command: ({ target, owner, index }) => jsonPatch(target, [testUid(target.uid), ...removal(owner, index)]),
  request({ owner }, raw) {
    const ops = withoutOwner(raw, owner);
    return ops.length > 0 ? patch(raw, ops) : ALREADY_DONE;
  },
  // A mutating webhook can add the reference back.
  failure: ({ owner }, reply) =>
    referencesTo(reply, owner.uid).length > 0
      ? 'the API server accepted the patch, but the owner reference is still there'
      : undefined,
};
