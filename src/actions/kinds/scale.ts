import { startedWith } from '../../admission/pods.ts';
import { at } from '../../model/json.ts';
import { kubectl } from '../command.ts';
import type { EditDefinition } from '../definition.ts';
import { ALREADY_DONE, patch, testResourceVersion } from '../patches.ts';

/** Uses the scale subresource, as kubectl does: the workload that is down may serve a webhook on Deployments. */
export const scale: EditDefinition<{ replicas: number; from?: number }> = {
  order: 70,
  undo: 'by-hand',
  removes: 'nothing',
  effects({ target, replicas }, view) {
    if (replicas === 0) return [];
    const workload = view.objects.get(target);
    return [target, ...(workload ? startedWith(view, workload) : [])].map((each) => ({ starts: each }));
  },
  grants: false,
  use: 'any-time',
  identity: [],
  describe: ({ replicas, from = 0 }) => `replicas ${from} -> ${replicas}`,
  command: ({ target, replicas, from = 0 }) =>
    kubectl('scale', target, `--current-replicas=${from}`, `--replicas=${replicas}`),
  request({ replicas }, raw) {
    if ((at(raw, 'spec', 'replicas') === 0) === (replicas === 0)) return ALREADY_DONE;
    // A Scale omits `replicas` when it is 0, so test the workload's resourceVersion instead.
    const write = patch(raw, [
      testResourceVersion(raw),
      { op: 'add', path: '/spec/replicas', value: replicas },
    ]);
    return { ...write, subresource: 'scale', typed: true };
  },
};
