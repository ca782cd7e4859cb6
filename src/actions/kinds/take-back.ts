import { CREATED_TYPES } from '../../snapshot/marker.ts';
import { Types } from '../../snapshot/types.ts';
import { kubectl } from '../command.ts';
import type { EditDefinition } from '../definition.ts';
import { ALREADY_DONE, type Expiry, markerIn, type PreparedWrite } from '../patches.ts';

/** Reverts a temporary change left by a dead run. `revertWrite` is passed in, as it depends on every other action. */
export const revertTemporaryChange = (
  revertWrite: (type: string, raw: unknown, run: string) => PreparedWrite,
): EditDefinition<Expiry> => ({
  order: 10,
  undo: 'by-hand',
  removes: 'target',
  effects: ({ target }) => [
    { changes: target, reverts: true },
    ...(target.type === Types.namespace ? [{ deletes: target, propagation: 'background' } as const] : []),
  ],
  grants: false,
  use: 'any-time',
  identity: ['run'],
  describe: ({ run }) => `revert the temporary change of run ${run}`,
  command: ({ target }) => kubectl(CREATED_TYPES.includes(target.type) ? 'delete' : 'edit', target),
  request({ target, run, expiresAt }, raw) {
    const write = revertWrite(target.type, raw, run);
    const renewed = write !== ALREADY_DONE && markerIn(raw, run)?.expiresAt !== expiresAt;
    return renewed ? { skip: `run ${run} is still in progress` } : write;
  },
});
