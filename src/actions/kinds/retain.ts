import type { Command } from '../../model/command.ts';
import { at } from '../../model/json.ts';
import type { ObjectRef } from '../../snapshot/question.ts';
import { Types } from '../../snapshot/types.ts';
import { mergePatch } from '../command.ts';
import type { Editing } from '../definition.ts';
import { ALREADY, swap } from '../patches.ts';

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
  request: ({ target }, raw) =>
    at(raw, ...policyPath(target)) === 'Retain' ? ALREADY : swap(raw, policyPath(target), 'Retain'),
  // A mutating webhook can change it back.
  failure: ({ target }, reply) =>
    (at(reply, ...policyPath(target)) ?? 'Retain') === 'Retain'
      ? undefined
      : 'the server accepted it, but the reclaim policy is not Retain',
};
