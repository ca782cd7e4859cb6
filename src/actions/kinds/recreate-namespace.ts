import { invoke, script } from '../../model/command.ts';
import { Types } from '../../snapshot/types.ts';
import type { CreateDefinition } from '../definition.ts';

export const recreateNamespace: CreateDefinition<{ name: string }> = {
  order: 30,
  // Delete it immediately: a terminating namespace allows updates, and nobody can create objects in it.
  undo: 'delete-at-once',
  removes: 'content',
  effects: ({ name }, view) =>
    view.memo(`leftovers|${name}`, () =>
      view.objects
        .select(undefined, name, ({ type }) => type !== Types.event)
        .map((object) => ({ deletes: object, propagation: 'background' })),
    ),
  grants: false,
  use: 'any-time',
  identity: ['name'],
  describe: ({ name }) => `create Namespace ${name}, then delete it immediately`,
  command: ({ name }) =>
    script([
      invoke('kubectl', 'create', 'namespace', name),
      invoke('kubectl', 'delete', 'namespace', name, '--wait=false'),
    ]),
  creates: ({ name }) => [{ type: Types.namespace, name, manifest: { apiVersion: 'v1', kind: 'Namespace' } }],
};
