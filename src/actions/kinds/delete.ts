import { at } from '../../model/json.ts';
import { kubectl } from '../command.ts';
import type { Editing } from '../definition.ts';
import { ALREADY, deletion } from '../patches.ts';

export const deleteObject: Editing<{ force: boolean }> = {
  order: 110,
  undo: 'impossible',
  removes: 'target',
  effects: ({ target }) => [{ deletes: target, propagation: 'background' }],
  grants: false,
  use: 'any-time',
  identity: ['force'],
  describe: ({ force }) => (force ? 'delete with no grace period' : 'delete'),
  command: ({ target, force }) =>
    kubectl('delete', target, '--wait=false', ...(force ? ['--grace-period=0', '--force'] : [])),
  request({ force }, raw) {
    const done = force
      ? at(raw, 'metadata', 'deletionGracePeriodSeconds') === 0
      : at(raw, 'metadata', 'deletionTimestamp');
    return done ? ALREADY : deletion(raw, force);
  },
};
