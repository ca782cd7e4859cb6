import { type Link, linksTo } from '../../graph/links.ts';
import type { Wait } from '../../graph/wait.ts';
import { matchesTopic } from '../../messages/topics.ts';
import { rolesAllow } from '../../rbac/grants.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import { splitTypeKey, Types } from '../../snapshot/types.ts';
import type { PendingFinalizer } from '../subjects.ts';

/** Returns the node that is deleted with the object: the Node itself, or the node of a Machine or similar. */
export function drainedNode({ object, statements }: PendingFinalizer): string | undefined {
  if (object.type === Types.node) return object.name;
  const draining = statements.some(({ text }) => matchesTopic('drain', text));
  return object.body?.references?.find(
    ({ kind, path }) => kind.toLowerCase() === 'node' && (draining || path.startsWith('status')),
  )?.name;
}

export function podsToEvict(pending: PendingFinalizer, node: string): KubeObject[] {
  const { view } = pending;
  const selector = pending.sampled ? `spec.nodeName=${node}` : undefined;
  return view
    .bodies(Types.pod, undefined, selector)
    .items.filter(
      ({ body, owners }) =>
        body?.pod?.node === node && body.pod.phase === 'Running' && owners?.[0]?.kind !== 'DaemonSet',
    );
}

/** After the pods are evicted, a controller that can list VolumeAttachments waits for the node's disks to detach. */
export function attachmentsToDetach(pending: PendingFinalizer): Link[] {
  const { view, controller } = pending;
  const node = view.objects.get({ type: Types.node, name: drainedNode(pending) ?? '' });
  const user = controller?.principal.user;
  if (!node || (user && !rolesAllow(view, { user, verb: 'list', ...splitTypeKey(Types.attachment) })))
    return [];
  if (podsToEvict(pending, node.name).length > 0) return [];
  view.bodies(Types.attachment);
  return linksTo(view, node).filter(({ from }) => from.type === Types.attachment);
}

/** A drain waits for evicted pods until its controller times out on them, and then for volumes to detach. */
export function drainWaits(pending: PendingFinalizer): Wait[] {
  const node = drainedNode(pending);
  const { view, object, finalizer } = pending;
  const patience = (view.catalogEntry(object, finalizer)?.drain?.patienceSeconds ?? Infinity) * 1000;
  const evicted = node
    ? podsToEvict(pending, node).filter((pod) => view.since(pod.deletionTimestamp) <= patience)
    : [];
  const messageOnly = drainedNode({ ...pending, statements: [] }) !== node;
  const detaching = attachmentsToDetach(pending).flatMap(({ from }) => (from.deletionTimestamp ? from : []));
  return [...evicted, ...detaching].map((on) => ({
    on,
    type: 'refers-to',
    via: `the drain of ${node}`,
    messageOnly,
  }));
}
