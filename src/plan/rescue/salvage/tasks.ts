import type { Action } from '../../../actions/action.ts';
import type { ObjectRef } from '../../../snapshot/question.ts';
import { Types } from '../../../snapshot/types.ts';
import type { View } from '../../../snapshot/view.ts';
import { count, label, sentences } from '../../../text/phrases.ts';
import { plainStep } from '../../step.ts';
import { retainable, retentionTask, volumesIn } from '../disks.ts';
import type { RescueTask } from '../task.ts';
import { type Inventory, inSubfolder } from './inventory.ts';
import { copiedSecrets } from './restore.ts';

/** Returns the task that retains a namespace's disks. It needs only namespaces and volumes, not a full scan. */
export function urgentRetention(view: View, namespace: ObjectRef): RescueTask[] {
  if (!view.objects.get(namespace)?.deletionTimestamp) return [];
  const warning = 'Kubernetes is emptying the namespace now, and a disk may be destroyed within seconds.';
  return retentionTask(view, retainable(view, volumesIn(view, namespace.name)), [namespace]).map((task) => ({
    ...task,
    step: { ...task.step, warning: sentences([warning, task.step.warning], 20) },
  }));
}

/** Returns the tasks that save the objects that this run has read. They do not need a full scan. */
export function savingTasks(view: View, { captured, saved }: Inventory): RescueTask[] {
  if (!captured) return [];
  const { container, items, holding } = captured;
  const onDisk = new Set(saved?.items.map(({ uid }) => uid));
  const save = plainStep({
    key: `save|${container.uid}`,
    origin: 'rescue',
    summary: `Save the manifests of ${label(container)} and of the ${count(items.length, 'object')} left in it.`,
    reason: `The deletion of a ${container.kind} cannot be stopped or undone. This step only writes local files, which contain no Secret values.`,
    actions: [],
    risk: 'repair',
  });
  const saves = saved && items.every(({ uid }) => onDisk.has(uid)) ? [] : [save];

  const copied = new Set(copiedSecrets(view, captured));
  const secrets = inSubfolder(items, 'secrets').filter((item) => !copied.has(item));
  const actions = [
    { ...container, name: holding },
    ...secrets.map(({ kind, version, name, uid }) => ({
      type: Types.secret,
      kind,
      version,
      namespace: holding,
      name,
      uid,
    })),
  ].map((target): Action => ({ do: 'copy', target }));
  const copy = plainStep({
    key: `copy|${container.uid}`,
    origin: 'rescue',
    summary: `Copy ${count(secrets.length, 'Secret')} to the holding namespace ${holding}.`,
    reason: `The Secrets are deleted with ${label(container)}, and may contain the keys to its disks.`,
    actions,
    writesOutside: new Set(actions),
    risk: 'repair',
    // The saved manifests record the name of the holding namespace, so that a later run can find it.
    after: saves.map(({ key }) => key),
  });
  return [
    ...saves.map((step): RescueTask => ({ step, serves: [container], salvage: { container, does: 'save' } })),
    ...(secrets.length > 0
      ? [{ step: copy, serves: [container], salvage: { container, does: 'copy' } } as RescueTask]
      : []),
  ];
}
