import { invoke, pipe } from '../../model/command.ts';
import { textAt, textsAt } from '../../model/json.ts';
import { blockingSettingsOn } from '../../snapshot/blocking-settings.ts';
import { distil } from '../../snapshot/distil/object.ts';
import { jsonPatch, kubectl } from '../command.ts';
import type { EditDefinition } from '../definition.ts';
import { ALREADY_DONE, patch, removeFinalizerPatch } from '../patches.ts';

export const removeFinalizer: EditDefinition<{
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
    // The diagnosis samples similar objects, so this may be the first time that this object's body is read.
    const [intent] =
      risk === 'data-loss' ? [] : blockingSettingsOn(view, distil(target.type, raw, view.catalog), finalizer);
    if (intent) return { skip: `the object has ${intent.description}` };
    const deletedAt = textAt(raw, 'metadata', 'deletionTimestamp');
    if (!deletedAt) return { skip: 'the object is not Terminating' };
    const names = textsAt(raw, list, 'finalizers');
    if (!names.includes(finalizer)) return ALREADY_DONE;
    if (list === 'spec') {
      const spec = { finalizers: names.filter((name) => name !== finalizer) };
      // The PUT includes the UID and resourceVersion that were just read.
      return {
        method: 'PUT',
        subresource: 'finalize',
        body: Object.assign({}, raw, { spec }),
        unredacted: true,
      };
    }
    // The list may contain the name twice. Remove from the end, so that the other indexes stay valid.
    const removals = names
      .flatMap((name, index) => (name === finalizer ? index : []))
      .reverse()
      .flatMap((index) => removeFinalizerPatch(target.uid, finalizer, index));
    return patch(raw, [{ op: 'test', path: '/metadata/deletionTimestamp', value: deletedAt }, ...removals]);
  },
  // A mutating webhook can add the finalizer back.
  failure: ({ finalizer, list }, reply) =>
    list === 'metadata' && textsAt(reply, list, 'finalizers').includes(finalizer)
      ? 'the API server accepted the patch, but the finalizer is still there'
      : undefined,
};
