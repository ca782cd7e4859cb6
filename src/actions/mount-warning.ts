import { isMounted, mayBeMounted } from '../snapshot/nodes.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import type { View } from '../snapshot/view.ts';

/** Warns if the volume may be mounted. The attacher detaches the disk as soon as the VolumeAttachment is deleted. */
export function mountWarning(view: View, attachment: KubeObject): string | undefined {
  const { node = '', volume = `of ${view.label(attachment)}` } = attachment.body?.attachment ?? {};
  const mounted = isMounted(view, attachment);
  if (!mayBeMounted(view, attachment)) return undefined;
  const where = node ? `Node ${node}` : 'its node';
  const state = mounted
    ? `is still mounted on ${where}, which lists it in status.volumesInUse`
    : `may still be mounted on ${where}, whose status.volumesInUse could not be checked`;
  return `Volume ${volume} ${state}. Detaching a mounted volume can corrupt its data.`;
}
