import type { Command } from '../../model/command.ts';
import { at } from '../../model/json.ts';
import { distil } from '../../snapshot/distil/object.ts';
import type { ObjectRef } from '../../snapshot/question.ts';
import { isReleased, RETAINED_LATE } from '../../snapshot/reclaim.ts';
import { Types } from '../../snapshot/types.ts';
import { mergePatch } from '../command.ts';
import type { Editing } from '../definition.ts';
import { ALREADY, annotate, patch, replace, unchanged } from '../patches.ts';

export const RECLAIM_POLICY = ['spec', 'persistentVolumeReclaimPolicy'];

const policyPath = ({ type }: ObjectRef): string[] =>
  type === Types.volumeSnapshotContent ? ['spec', 'deletionPolicy'] : RECLAIM_POLICY;

export const retainCommand = (volume: ObjectRef): Command => mergePatch(volume, policyPath(volume), 'Retain');

export const retain: Editing = {
  order: 20,
  undo: 'by-hand',
  removes: 'nothing',
  effects: () => [],
  grants: false,
  use: 'any-time',
  identity: [],
  describe: ({ target }) => `${target.type === Types.volume ? 'reclaim' : 'deletion'} policy -> Retain`,
  command: ({ target }) => retainCommand(target),
  request({ target }, raw) {
    if (at(raw, ...policyPath(target)) === 'Retain') return ALREADY;
    const volume = distil(target.type, raw);
    // Under Retain nothing else would show that the data may be gone. The version test makes the mark exact.
    const mark = isReleased(volume)
      ? annotate(raw, [], RETAINED_LATE, volume.body?.volume?.claim?.uid ?? 'true')
      : [];
    return patch(raw, [unchanged(raw), replace(policyPath(target), 'Retain'), ...mark]);
  },
  // A mutating webhook can change it back.
  failure: ({ target }, reply) =>
    (at(reply, ...policyPath(target)) ?? 'Retain') === 'Retain'
      ? undefined
      : 'the server accepted it, but the reclaim policy is not Retain',
};
