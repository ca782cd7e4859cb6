import { type Command, invoke } from '../../model/command.ts';
import type { Propagation } from '../../safety/cascade.ts';
import type { Identity } from '../../safety/effect.ts';
import type { Named } from '../../snapshot/schema/body.ts';
import { qualifiedName } from '../../text/phrases.ts';
import { cascadeFlag } from '../command.ts';
import type { DelegatedDefinition } from '../definition.ts';

/** Runs `helm uninstall`. `objects` lists the objects that Helm is expected to delete. */
export const uninstall: DelegatedDefinition<{
  release: Named;
  objects: Identity[];
  propagation: Propagation;
}> = {
  order: 110,
  undo: 'impossible',
  delegated: true,
  removes: 'target',
  effects: ({ objects, propagation }) =>
    objects.flatMap((object) => [{ changes: object }, { deletes: object, propagation }]),
  grants: false,
  use: 'any-time',
  identity: ['release'],
  describe: ({ release }) => `Helm release ${qualifiedName(release)}: uninstall`,
  command: ({ release, propagation }): Command =>
    invoke('helm', 'uninstall', release.name, '-n', release.namespace, cascadeFlag(propagation)),
};
