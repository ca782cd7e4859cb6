import type { Command } from '../../model/command.ts';
import { recordAt, textAt } from '../../model/json.ts';
import type { ObjectRef } from '../../snapshot/question.ts';
import { label } from '../../text/phrases.ts';
import { mergePatch } from '../command.ts';
import type { EditDefinition, Target } from '../definition.ts';
import { ALREADY_DONE, patch, replace, testResourceVersion, WriteRefusedError } from '../patches.ts';

const PATH = ['spec', 'claimRef'];

/** Returns a command that clears the UID in claimRef, which reserves the PV for a new PVC with the same name. */
export const rebindCommand = (volume: ObjectRef): Command =>
  mergePatch(volume, PATH, { uid: null, resourceVersion: null });

/**
 * Reserves a PV before its old PVC is deleted. The PV is then never Released, so no reclaim policy applies, and the
 * PV controller binds it to the next PVC with that name, even if a StatefulSet creates that PVC first.
 */
export const reserve: EditDefinition<{ claim: Target }> = {
  order: 114,
  undo: 'by-hand',
  removes: 'nothing',
  effects: () => [],
  grants: false,
  use: 'once-stuck',
  // The PV itself may have just been rescued. The PVC's UID distinguishes it from another PV with the same name.
  byName: true,
  identity: ['claim'],
  describe: ({ claim }) => `reserve for the next ${label(claim)}`,
  command: ({ target }) => rebindCommand(target),
  request({ claim }, raw) {
    const { namespace, name, uid } = recordAt(raw, ...PATH);
    if (!raw) throw new WriteRefusedError('the PV no longer exists');
    if (namespace !== claim.namespace || name !== claim.name)
      throw new WriteRefusedError(`the PV's claimRef no longer names ${label(claim)}`);
    if (uid !== claim.uid) return ALREADY_DONE;
    const stale = ['uid', 'resourceVersion'].filter((key) => textAt(raw, ...PATH, key));
    return patch(raw, [testResourceVersion(raw), ...stale.map((key) => replace([...PATH, key], undefined))]);
  },
  failure: ({ claim }, reply) =>
    textAt(reply, ...PATH, 'uid') === claim.uid
      ? 'the API server accepted the patch, but claimRef still has the UID of the old PVC'
      : undefined,
};
