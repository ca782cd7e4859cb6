import { invoke, outputOf } from '../../model/command.ts';
import { kubectl } from '../command.ts';
import type { EditDefinition } from '../definition.ts';
import { stampOnce } from '../patches.ts';

const ANNOTATION = 'stuckctl.io/woken-at';

export const wakeUp: EditDefinition<{ annotation?: string }> = {
  order: 130,
  undo: 'by-hand',
  removes: 'nothing',
  effects: ({ target }) => [{ releases: target }],
  grants: false,
  use: 'follow-up',
  identity: [],
  describe: () => 'annotate to trigger a reconcile',
  command: ({ target, annotation = ANNOTATION }) =>
    kubectl('annotate', target, '--overwrite', outputOf(invoke('date', '-u', '+%FT%TZ'), `${annotation}=`)),
  request: ({ annotation = ANNOTATION }, raw, { stamp }) => stampOnce(raw, [], annotation, stamp),
};
