import { textAt, textsAt } from '../../model/json.ts';
import { listOf } from '../../text/phrases.ts';
import { jsonPatch } from '../command.ts';
import type { Editing } from '../definition.ts';
import { type PatchOp, patch, Refused, testUid, unchanged } from '../patches.ts';

const REMOVAL: PatchOp = { op: 'remove', path: '/metadata/finalizers' };

/** Ends a deletion in one write, so that its backup is the object's last state. */
export const letGo: Editing<{ finalizers: string[]; volume?: string }> = {
  order: 120,
  undo: 'impossible',
  removes: 'finalizer',
  effects: ({ target, finalizers }) =>
    finalizers.map((finalizer) => ({ strips: target, finalizer, controller: 'absent' })),
  grants: false,
  use: 'once-stuck',
  identity: [],
  describe: ({ finalizers }) => `back up, then remove ${listOf(finalizers, finalizers.length)}`,
  command: ({ target }) => jsonPatch(target, [testUid(target.uid), REMOVAL]),
  request({ volume }, raw) {
    if (!textAt(raw, 'metadata', 'deletionTimestamp')) throw new Refused('it is not being deleted');
    if (textsAt(raw, 'metadata', 'finalizers').length === 0) throw new Refused('it has no finalizer');
    if (volume !== undefined && (textAt(raw, 'spec', 'volumeName') ?? '') !== volume)
      throw new Refused('it has just been bound to a volume');
    return patch(raw, [unchanged(raw), REMOVAL]);
  },
  // A mutating webhook can put one back.
  failure: ({ target }, reply) =>
    textAt(reply, 'metadata', 'uid') === target.uid && textsAt(reply, 'metadata', 'finalizers').length > 0
      ? 'the server accepted it, but a finalizer is still there'
      : undefined,
};
