import { hasExited } from '../snapshot/facts.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import type { View } from '../snapshot/view.ts';
import { targetOf } from './action.ts';
import type { Fix } from './fix.ts';
import { wakeNamespace } from './workload.ts';

export function forceDeleteFix(view: View, pod: KubeObject, summary: string): Fix {
  return {
    summary,
    risk: 'data-loss',
    loses: hasExited(pod)
      ? "The kubelet reported that the containers have exited. The pod's mounts and IP address may be orphaned on the node."
      : "The pod's containers are not stopped. If they still run, they keep writing to its volumes while a replacement starts.",
    // Wake the namespace: its controller sleeps for half the longest grace period that it has seen.
    actions: [{ do: 'delete', target: targetOf(view, pod), force: true }, ...wakeNamespace(view, pod)],
  };
}
