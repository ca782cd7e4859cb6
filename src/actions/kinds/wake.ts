import { invoke, outputOf } from '../../model/command.ts';
import { kubectl } from '../command.ts';
import type { Editing } from '../definition.ts';
import { stampOnce } from '../patches.ts';

const ANNOTATION = 'stuckctl.io/woken-at';

export const wakeUp: Editing = {
  order: 130,
  undo: 'by-hand',
  removes: 'nothing',
  effects: ({ target }) => [{ releases: target }],
  grants: false,
  use: 'follow-up',
  identity: [],
  describe: () => 'trigger a reconcile, with an annotation',
  command: ({ target }) =>
    kubectl('annotate', target, '--overwrite', outputOf(invoke('date', '-u', '+%FT%TZ'), `${ANNOTATION}=`)),
  request: (_, raw, { stamp }) => stampOnce(raw, [], ANNOTATION, stamp),
};
