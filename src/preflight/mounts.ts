import { mountWarning } from '../actions/mount-warning.ts';
import type { Cascade } from '../safety/cascade.ts';
import { isMounted } from '../snapshot/nodes.ts';
import { Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import type { ObjectHazard } from './hazard.ts';

/** Finds VolumeAttachments whose deletion would not hang, but would detach a disk that is still mounted. */
export function mountHazards(view: View, { deletions }: Cascade): ObjectHazard[] {
  return [...deletions.keys()].flatMap((object): ObjectHazard[] => {
    const text = object.type === Types.attachment && mountWarning(view, object);
    if (!text) return [];
    const mounted = isMounted(view, object);
    return [
      {
        code: 'detaches-mounted',
        key: object.uid,
        confidence: mounted ? 'confirmed' : 'possible',
        summary: `Deleting ${view.label(object)} ${mounted ? 'detaches' : 'may detach'} a volume that is still mounted.`,
        subject: view.nameOf(object),
        evidence: [{ text, source: 'nodes' }],
        object,
        fixes: [
          {
            summary:
              'Stop the pods that use the volume instead. Kubernetes deletes the VolumeAttachment after the unmount.',
            risk: 'repair',
          },
        ],
      },
    ];
  });
}
