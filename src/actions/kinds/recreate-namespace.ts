import { invoke, script } from '../../model/command.ts';
import { Types } from '../../snapshot/types.ts';
import type { Creating } from '../definition.ts';

export const recreateNamespace: Creating<{ name: string }> = {
  order: 30,
  // A terminating namespace already takes updates, and nobody can move into it.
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
  describe: ({ name }) => `create Namespace ${name}, and delete it again at once`,
  command: ({ name }) =>
    script([
      invoke('kubectl', 'create', 'namespace', name),
      invoke('kubectl', 'delete', 'namespace', name, '--wait=false'),
    ]),
  creates: ({ name }) => [{ type: Types.namespace, name, manifest: { apiVersion: 'v1', kind: 'Namespace' } }],
};
