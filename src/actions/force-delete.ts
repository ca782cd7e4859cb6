import type { KubeObject } from '../snapshot/schema/object.ts';
import type { View } from '../snapshot/view.ts';
import { targetOf } from './action.ts';
import type { Fix } from './fix.ts';
import { wakeNamespace } from './workload.ts';

export function forceDeleteFix(view: View, pod: KubeObject, summary: string): Fix {
  return {
    summary,
    risk: 'data-loss',
    loses:
      'Its containers are not stopped. If they still run, they keep writing to its volumes while a replacement starts.',
    // The namespace controller sleeps for half the longest grace period that it has seen.
    actions: [{ do: 'delete', target: targetOf(view, pod), force: true }, ...wakeNamespace(view, pod)],
  };
}
