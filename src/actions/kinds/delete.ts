import { at, textsAt } from '../../model/json.ts';
import type { Propagation } from '../../safety/cascade.ts';
import { Finalizers } from '../../snapshot/finalizers.ts';
import { cascadeFlag, kubectl } from '../command.ts';
import type { EditDefinition } from '../definition.ts';
import { ALREADY_DONE, deleteWrite } from '../patches.ts';

export const deleteObject: EditDefinition<{ force: boolean; propagation?: Propagation }> = {
  order: 110,
  undo: 'impossible',
  removes: 'target',
  effects: ({ target, propagation = 'background' }) => [{ deletes: target, propagation }],
  grants: false,
  use: 'any-time',
  identity: ['force'],
  describe: ({ force }) => (force ? 'delete with no grace period' : 'delete'),
  command: ({ target, force, propagation = 'background' }) =>
    kubectl(
      'delete',
      target,
      cascadeFlag(propagation),
      '--wait=false',
      ...(force ? ['--grace-period=0', '--force'] : []),
    ),
  request({ force, propagation }, raw) {
    // A second DELETE can still orphan the dependents of a deletion in progress.
    const isSettled =
      propagation !== 'orphan' || textsAt(raw, 'metadata', 'finalizers').includes(Finalizers.orphan);
    const done = force
      ? at(raw, 'metadata', 'deletionGracePeriodSeconds') === 0
      : at(raw, 'metadata', 'deletionTimestamp') && isSettled;
    return done ? ALREADY_DONE : deleteWrite(raw, force, propagation);
  },
};
