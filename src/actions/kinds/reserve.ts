import type { Command } from '../../model/command.ts';
import { recordAt, textAt } from '../../model/json.ts';
import type { ObjectRef } from '../../snapshot/question.ts';
import { label } from '../../text/phrases.ts';
import { mergePatch } from '../command.ts';
import type { Editing, Target } from '../definition.ts';
import { ALREADY, patch, Refused, replace, unchanged } from '../patches.ts';

const PATH = ['spec', 'claimRef'];

/** Without the old claim's UID, the volume is reserved for a new claim of the same name, and for no other. */
export const rebindCommand = (volume: ObjectRef): Command =>
  mergePatch(volume, PATH, { uid: null, resourceVersion: null });

/**
 * Done before the old claim goes. The volume is then never Released, so no reclaim policy applies, and the
 * volume controller gives it to the next claim of that name, even to one that a StatefulSet makes first.
 */
export const reserve: Editing<{ claim: Target }> = {
  order: 114,
  undo: 'by-hand',
  removes: 'nothing',
  effects: () => [],
  grants: false,
  use: 'once-stuck',
  // The volume may itself have just been rescued. The UID of its claim tells it from a namesake.
  byName: true,
  identity: ['claim'],
  describe: ({ claim }) => `reserve for the next ${label(claim)}`,
  command: ({ target }) => rebindCommand(target),
  request({ claim }, raw) {
    const { namespace, name, uid } = recordAt(raw, ...PATH);
    if (!raw) throw new Refused('it is gone');
    if (namespace !== claim.namespace || name !== claim.name)
      throw new Refused(`it is no longer meant for ${label(claim)}`);
    if (uid !== claim.uid) return ALREADY;
    const stale = ['uid', 'resourceVersion'].filter((key) => textAt(raw, ...PATH, key));
    return patch(raw, [unchanged(raw), ...stale.map((key) => replace([...PATH, key], undefined))]);
  },
  failure: ({ claim }, reply) =>
    textAt(reply, ...PATH, 'uid') === claim.uid
      ? 'the server accepted it, but it names the old PVC still'
      : undefined,
};
