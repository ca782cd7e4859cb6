// Reads the state of a kubelet and its volumes from the Node, its Lease and its CSINode.
import { conditionOf, fetchPerNode, lastWriteOf, nodeNamed } from './facts.ts';
import { refOf } from './object-index.ts';
import type { KubeObject } from './schema/object.ts';
import { Types } from './types.ts';
import type { View } from './view.ts';

export interface Heartbeat {
  /** The age in milliseconds, by the API server's clock. renewTime uses the node's clock, which may be minutes off. */
  age: number;
  /** A kubelet renews four times per Lease duration. `late` means that it has missed two renewals. */
  state: 'renewing' | 'late' | 'expired';
}

/** Returns a node's heartbeat. Undefined if the Lease was not read, or for a dump, whose files are minutes apart. */
export function heartbeatOf(view: View, name: string): Heartbeat | undefined {
  if (view.snapshot.source.type === 'dump') return undefined;
  const lease = fetchPerNode(view, { type: Types.lease, namespace: 'kube-node-lease', name });
  const seconds = lease?.body?.lease?.seconds;
  if (!seconds || !lastWriteOf(lease)) return undefined;
  // A status update of the Node counts as a heartbeat too.
  const updates = (nodeNamed(view, name)?.managers ?? []).filter((update) =>
    lease.managers?.some((renewal) => renewal.name === update.name),
  );
  const managers = [...updates, ...(lease.managers ?? [])];
  const age = Math.max(0, view.since(lastWriteOf({ ...lease, managers })));
  if (age <= seconds * 500 || view.ask({ ask: 'secondLook', ...refOf(lease) })?.changed)
    return { age, state: 'renewing' };
  return { age, state: age > seconds * 1000 ? 'expired' : 'late' };
}

/** Only the kubelet sets Ready to True or False. The node controller sets Unknown, about 50 seconds after it stops. */
export function isKubeletAlive(view: View, name: string): boolean {
  const status = conditionOf(nodeNamed(view, name), 'Ready')?.status;
  return (
    (status === 'True' || status === 'False') && (heartbeatOf(view, name)?.state ?? 'renewing') === 'renewing'
  );
}

/** Returns true only if the node's CSINode was read and does not list the driver. */
export function lacksPlugin(view: View, name: string, driver: string): boolean {
  return fetchPerNode(view, { type: Types.csiNode, name })?.body?.drivers?.includes(driver) === false;
}

/** Returns true if the node lists the attachment's volume in status.volumesInUse; undefined if unknown. */
export function isMounted(view: View, { body }: KubeObject): boolean | undefined {
  if (!body?.attachment) return undefined;
  const { node, driver, volume: name = '' } = body.attachment;
  const prefix = `kubernetes.io/csi/${driver}^`;
  const inUse = nodeNamed(view, node)?.body?.node?.volumesInUse?.filter((each) => each.startsWith(prefix));
  if (!inUse?.length) return inUse && false;
  view.bodies(Types.volume);
  const volume = view.objects.get({ type: Types.volume, name })?.body?.volume;
  // An in-tree volume that was migrated to CSI is listed under a translated handle.
  return volume?.driver ? inUse.includes(`${prefix}${volume.handle}`) : undefined;
}

export function mayBeMounted(view: View, attachment: KubeObject): boolean {
  const name = attachment.body?.attachment?.node;
  return isMounted(view, attachment) !== false && !(name && view.isAbsent({ type: Types.node, name }));
}
