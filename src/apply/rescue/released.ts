import { asRetained } from '../../actions/kinds/retain.ts';
import { readStored } from '../../collect/stored.ts';
import { clusterIdOf, type RescueTask } from '../../plan/rescue/task.ts';
import type { Step } from '../../plan/step.ts';
import { distil } from '../../snapshot/distil/object.ts';
import { isReleased } from '../../snapshot/reclaim.ts';
import { Types } from '../../snapshot/types.ts';
import type { View } from '../../snapshot/view.ts';
import { addressOf } from '../guarded-write.ts';
import { plainCheckpoint, saveCheckpoint } from './checkpoint.ts';
import type { RescueCluster } from './cluster.ts';

/**
 * Saves a checkpoint for each terminating, Released PV. This must happen before the PV is set to Retain, because the
 * provisioner then removes its finalizer at once.
 */
export async function checkpointReleasedVolumes(
  cluster: RescueCluster,
  view: View,
  run: string,
  tasks: Iterable<RescueTask>,
  retention: Step,
): Promise<void> {
  for (const { step, replacement } of tasks) {
    if (replacement?.target.type !== Types.volume || !step.after.includes(retention.key)) continue;
    const { target } = replacement;
    const raw = await readStored(cluster.reader, addressOf(target));
    const volume = distil(target.type, raw);
    if (volume.uid !== target.uid || !isReleased(volume)) continue;
    const fields = { run, home: clusterIdOf(view, target), target, object: asRetained(target, raw) };
    await saveCheckpoint(cluster.journals, plainCheckpoint(fields, cluster.serverTime()));
  }
}
