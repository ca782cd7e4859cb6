import type { Wait } from '../../graph/wait.ts';
import { speaksOf } from '../../messages/topics.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import { Types } from '../../snapshot/types.ts';
import type { Hold } from '../subjects.ts';

/** The node that goes with this object: itself, or that of a Machine or the like. */
export function drainedNode({ object, statements }: Hold): string | undefined {
  if (object.type === Types.node) return object.name;
  const draining = statements.some(({ text }) => speaksOf('drain', text));
  return object.body?.references?.find(
    ({ kind, path }) => kind.toLowerCase() === 'node' && (draining || path.startsWith('status')),
  )?.name;
}

export function podsToEvict(hold: Hold, node: string): KubeObject[] {
  const { view } = hold;
  const selector = hold.sampled ? `spec.nodeName=${node}` : undefined;
  return view
    .bodies(Types.pod, undefined, selector)
    .items.filter(
      ({ body, owners }) =>
        body?.pod?.node === node && body.pod.phase === 'Running' && owners?.[0]?.kind !== 'DaemonSet',
    );
}

/** A drain also waits for the pods that it has already evicted, unless its controller gives up on those. */
export function drainWaits(hold: Hold): Wait[] {
  const node = drainedNode(hold);
  const { view, object, finalizer } = hold;
  const patience = (view.catalogEntry(object, finalizer)?.drain?.patienceSeconds ?? Infinity) * 1000;
  const evicted = node
    ? podsToEvict(hold, node).filter((pod) => view.since(pod.deletionTimestamp) <= patience)
    : [];
  const messageOnly = drainedNode({ ...hold, statements: [] }) !== node;
  return evicted.map((on) => ({ on, type: 'refers-to', via: `the drain of ${node}`, messageOnly }));
}
