import { targetOf } from '../../actions/action.ts';
import { volumesOf } from '../../actions/disks.ts';
import { retainCommand } from '../../actions/kinds/retain.ts';
import { cascadeOf, deleting } from '../../safety/cascade.ts';
import { awaitsReclaim, isRetained, volumeOf } from '../../safety/disks.ts';
import { heldIn } from '../../safety/links.ts';
import { whyHandsOff } from '../../snapshot/hands-off.ts';
import { compareRefs, idOf } from '../../snapshot/object-index.ts';
import { ownersOf } from '../../snapshot/ownership.ts';
import type { ObjectRef } from '../../snapshot/question.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import { Types } from '../../snapshot/types.ts';
import type { View } from '../../snapshot/view.ts';
import { count } from '../../text/phrases.ts';
import { plainStep } from '../step.ts';
import { dependentsByName, rebinding, retainable, retentionTask, VOLUMES_UNREAD } from './disks.ts';
import { withoutPatient } from './replacement.ts';
import { type Advice, type RescuePlan, refusal, type Task } from './task.ts';

/** Found from the volumes' side, since a PVC may have gone already while its disk has not. */
function volumesIn(view: View, { type, name }: ObjectRef): KubeObject[] {
  return type === Types.namespace
    ? view.bodies(Types.volume).items.filter(({ body }) => body?.volume?.claim?.namespace === name)
    : [];
}

/** All that cannot wait for the rest of the cluster to be read. It needs only namespaces and volumes. */
export function urgentTasks(view: View, refs: ObjectRef[]): Task[] {
  return refs
    .filter((ref) => ref.type === Types.namespace && view.objects.get(ref)?.deletionTimestamp)
    .flatMap((ref) => retentionTask(view, retainable(view, volumesIn(view, ref)), [ref]));
}

/** A namespace or CRD cannot be kept. Its disks can, and the manifests of what it still holds. */
export function salvagePlan(view: View, ref: ObjectRef): RescuePlan {
  const found = view.objects.get(ref);
  const container = found?.deletionTimestamp ? found : undefined;
  const successor = container ? undefined : found;
  const going = (ref.type === Types.crd ? dependentsByName(view, ref) : []).filter(
    (each) => each.deletionTimestamp && ownersOf(view, each).length === 0,
  );
  const cascade = cascadeOf(view, deleting(container ? [container, ...going] : going));
  // GitOps makes a namespace anew at once, while the disks of the old one may still wait for their provisioner.
  const own = volumesIn(view, ref).filter(
    (volume) =>
      !successor || (awaitsReclaim(volume) && view.since(volume.createdAt) > view.since(successor.createdAt)),
  );
  const released = [...cascade.deletions.keys()].flatMap(
    (each) => (each.type === Types.claim && volumeOf(view, each)) || [],
  );
  const volumes = [...new Set([...own, ...released, ...volumesOf(cascade.disks)])].sort(compareRefs);
  if (!container && volumes.length === 0) return withoutPatient(view, ref);

  const retention = retentionTask(view, retainable(view, volumes), [ref]);
  const unkept: Advice[] = [
    ...volumes.flatMap((volume) => {
      const text = !isRetained(volume) && whyHandsOff(view, volume);
      return text ? { text, commands: [retainCommand(volume)] } : [];
    }),
    ...(cascade.disks.some(({ volume }) => !volume) || view.coverage(Types.volume) === 'none'
      ? [VOLUMES_UNREAD]
      : []),
  ];
  const { commands: rebind, doubts } = rebinding(
    view,
    volumes.filter(({ type }) => type === Types.volume),
  );
  if (!container) {
    const text = `${successor ? 'It is not being deleted, and may have been made anew' : 'It has gone'}, but ${count(volumes.length, 'volume')} that it left can be kept. Run this, and create each PVC again with spec.volumeName set to its volume:`;
    return { ...refusal(ref, { text, commands: rebind }, ...doubts, ...unkept), tasks: retention };
  }
  const objects = [
    ...heldIn(view, container).map(({ object }) => object),
    ...volumes.filter((each) => each.deletionTimestamp),
  ];
  const step = plainStep({
    key: `salvage|${idOf(ref)}`,
    origin: 'rescue',
    summary: `Save the manifests of ${view.label(ref)} and of the ${count(objects.length, 'object')} left in it.`,
    reason: `The deletion of a ${view.nameOf(ref).kind} cannot be stopped or undone. This step writes only to this machine.`,
    actions: [],
    risk: 'repair',
    loses: objects.some(({ type }) => type === 'secrets')
      ? 'The values of its Secrets are not saved.'
      : undefined,
  });
  const salvage = {
    container: targetOf(view, container),
    objects: objects.map((each) => targetOf(view, each)),
    rebind,
    doubts,
  };
  return {
    tasks: [...retention, { step, serves: [ref], salvage }],
    verdicts: [{ ref, result: unkept.length > 0 ? 'refused' : 'planned', advice: unkept }],
  };
}
