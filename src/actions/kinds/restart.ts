import { kubectl } from '../command.ts';
import type { EditDefinition } from '../definition.ts';
import { stampOnce } from '../patches.ts';

export const restart: EditDefinition = {
  order: 80,
  undo: 'by-hand',
  removes: 'nothing',
  effects: ({ target }) => [{ starts: target }],
  grants: false,
  use: 'any-time',
  identity: [],
  describe: () => 'restart its pods',
  command: ({ target }) => kubectl('rollout restart', target),
  request: (_, raw, { stamp }) =>
    stampOnce(raw, ['spec', 'template'], 'kubectl.kubernetes.io/restartedAt', stamp),
};
