import { invoke, pipe } from '../../model/command.ts';
import { textAt, textsAt } from '../../model/json.ts';
import { distil } from '../../snapshot/distil/object.ts';
import { intentsOn } from '../../snapshot/intent.ts';
import { jsonPatch, kubectl } from '../command.ts';
import type { Editing } from '../definition.ts';
import { ALREADY, patch, removeFinalizerPatch } from '../patches.ts';

export const removeFinalizer: Editing<{
  finalizer: string;
  list: 'metadata' | 'spec';
  index: number;
  forced?: true;
}> = {
  order: 120,
  undo: 'impossible',
  removes: 'finalizer',
  effects: ({ target, finalizer, forced }) => [
    { strips: target, finalizer, controller: forced ? 'overruled' : 'absent' },
  ],
  grants: false,
  use: 'once-stuck',
  identity: ['list', 'finalizer'],
  describe: ({ finalizer, list }) => `remove ${finalizer} from ${list}.finalizers`,
  command({ target, finalizer, list, index }) {
    if (list === 'metadata') return jsonPatch(target, removeFinalizerPatch(target.uid, finalizer, index));
    // A patch of spec.finalizers is accepted and ignored. Only the finalize subresource changes them.
    return pipe(
      kubectl('get', target, '-o', 'json'),
      invoke('jq', '--arg', 'f', finalizer, '.spec.finalizers -= [$f]'),
      invoke('kubectl', 'replace', '--raw', `/api/v1/namespaces/${target.name}/finalize`, '-f', '-'),
    );
  },
  request({ target, finalizer, list }, raw, { view, risk }) {
    // Among many like objects, this may be the first time that this one's body is read.
    const [intent] =
      risk === 'data-loss' ? [] : intentsOn(view, distil(target.type, raw, view.catalog), finalizer);
    if (intent) return { skip: `it has ${intent.description}` };
    const deletedAt = textAt(raw, 'metadata', 'deletionTimestamp');
    if (!deletedAt) return { skip: 'it is not being deleted' };
    const names = textsAt(raw, list, 'finalizers');
    if (!names.includes(finalizer)) return ALREADY;
    if (list === 'spec') {
      const spec = { finalizers: names.filter((name) => name !== finalizer) };
      // The PUT carries the UID and the version that were just read.
      return {
        method: 'PUT',
        subresource: 'finalize',
        body: Object.assign({}, raw, { spec }),
        unredacted: true,
      };
    }
    // A list may hold the name twice. Going from the back keeps the other indexes valid.
    const removals = names
      .flatMap((name, index) => (name === finalizer ? index : []))
      .reverse()
      .flatMap((index) => removeFinalizerPatch(target.uid, finalizer, index));
    return patch(raw, [{ op: 'test', path: '/metadata/deletionTimestamp', value: deletedAt }, ...removals]);
  },
  // A mutating webhook can put it back.
  failure: ({ finalizer, list }, reply) =>
    list === 'metadata' && textsAt(reply, list, 'finalizers').includes(finalizer)
      ? 'the server accepted it, but the finalizer is still there'
      : undefined,
};
