import type { Command } from '../../model/command.ts';
import { at } from '../../model/json.ts';
import type { ObjectRef } from '../../snapshot/question.ts';
import { mergePatch } from '../command.ts';
import type { Editing } from '../definition.ts';
import { ALREADY, swap } from '../patches.ts';

export const RECLAIM_POLICY = ['spec', 'persistentVolumeReclaimPolicy'];

export const retainCommand = (volume: ObjectRef): Command => mergePatch(volume, RECLAIM_POLICY, 'Retain');

export const retain: Editing = {
  order: 20,
  undo: 'by-hand',
  removes: 'nothing',
  grants: false,
  use: 'any-time',
  identity: [],
  describe: () => 'reclaim policy -> Retain',
  command: ({ target }) => retainCommand(target),
  request: (_, raw) =>
    at(raw, ...RECLAIM_POLICY) === 'Retain' ? ALREADY : swap(raw, RECLAIM_POLICY, 'Retain'),
  // A mutating webhook can change it back.
  failure: (_, reply) =>
    (at(reply, ...RECLAIM_POLICY) ?? 'Retain') === 'Retain'
      ? undefined
      : 'the server accepted it, but the reclaim policy is not Retain',
};
