import { invoke, pipe } from '../../model/command.ts';
import { at, listAt, textAt } from '../../model/json.ts';
import { blockedByConversion } from '../../safety/controllers.ts';
import { kubectl } from '../command.ts';
import type { EditDefinition } from '../definition.ts';
import { ALREADY_DONE, type PatchOp, replace, temporaryPatch } from '../patches.ts';

const serve = (index: number, value: boolean): PatchOp[] => [
  replace(['spec', 'versions', index, 'served'], value),
];

export const unserve: EditDefinition<{ version: string }> = {
  order: 50,
  removes: 'nothing',
  effects: ({ target }, view) =>
    blockedByConversion(view, target.name).map((object) => ({ releases: object })),
  grants: false,
  use: 'once-stuck',
  identity: ['version'],
  describe: ({ version }) => `stop serving ${version}, until this run ends`,
  command: ({ target, version }) =>
    pipe(
      kubectl('get', target, '-o', 'json'),
      invoke('jq', '--arg', 'v', version, '(.spec.versions[] | select(.name == $v)).served = false'),
      invoke('kubectl', 'replace', '-f', '-'),
    ),
  request({ version }, raw, { expiry }) {
    const index = listAt(raw, 'spec', 'versions').findIndex(
      (each) => textAt(each, 'name') === version && at(each, 'served'),
    );
    return index < 0 ? ALREADY_DONE : temporaryPatch(raw, expiry, serve(index, false), ['unserved', version]);
  },
  undo: (raw, { unserved }) =>
    listAt(raw, 'spec', 'versions').flatMap((version, index) =>
      unserved?.includes(textAt(version, 'name') ?? '') ? serve(index, true) : [],
    ),
};
