import { textAt, textsAt } from '../../model/json.ts';
import { listOf } from '../../text/phrases.ts';
import { jsonPatch } from '../command.ts';
import type { EditDefinition } from '../definition.ts';
import { type PatchOp, patch, testResourceVersion, testUid, WriteRefusedError } from '../patches.ts';

const REMOVAL: PatchOp = { op: 'remove', path: '/metadata/finalizers' };

/** Removes all finalizers in one write, so that the backup is the object's final state. */
export const removeAllFinalizers: EditDefinition<{ finalizers: string[]; volume?: string }> = {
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
    if (!textAt(raw, 'metadata', 'deletionTimestamp'))
      throw new WriteRefusedError('the object is not Terminating');
    if (textsAt(raw, 'metadata', 'finalizers').length === 0)
      throw new WriteRefusedError('the object has no finalizers');
    if (volume !== undefined && (textAt(raw, 'spec', 'volumeName') ?? '') !== volume)
      throw new WriteRefusedError('the PVC has just been bound to a PV');
    return patch(raw, [testResourceVersion(raw), REMOVAL]);
  },
  // A mutating webhook can add a finalizer back.
  failure: ({ target }, reply) =>
    textAt(reply, 'metadata', 'uid') === target.uid && textsAt(reply, 'metadata', 'finalizers').length > 0
      ? 'the API server accepted the patch, but a finalizer is still there'
      : undefined,
};
