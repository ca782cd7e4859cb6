import { kubectl } from '../../actions/command.ts';
import { isSnapshot } from '../../actions/rescuable.ts';
import type { Premises } from '../../safety/reach.ts';
import { idOf } from '../../snapshot/object-index.ts';
import type { ObjectRef } from '../../snapshot/question.ts';
import { withDisks } from './disks.ts';
import { premisesFor, withinFootprint } from './footprint.ts';
import { isContainer, isCustom, isStorage, whyDeletedWithParent } from './obstacles.ts';
import { nothingToRescuePlan, replacementPlan, rescueTargetAt } from './replacement.ts';
import { closingAdvice, salvagePlan } from './salvage/salvage.ts';
import { snapshotPlan } from './snapshot.ts';
import { storagePlan } from './storage.ts';
import { type RescueInput, type RescuePlan, type RescueTask, refusal } from './task.ts';

function planAt(situation: RescueInput, ref: ObjectRef): RescuePlan {
  const { view } = situation;
  if (isContainer(ref)) return salvagePlan(situation, ref);
  if (isStorage(ref)) return storagePlan(situation, ref);
  if (isSnapshot(ref)) return snapshotPlan(situation, ref);
  const patient = rescueTargetAt(situation, ref);
  if (!patient) return nothingToRescuePlan(view, ref);
  if (isCustom(view, ref)) return replacementPlan(view, patient);
  return refusal(
    ref,
    whyDeletedWithParent(view, patient.object) ?? {
      text: 'stuckctl can rescue PVCs, PVs, VolumeSnapshots and custom resources, and save what is left of a namespace or CRD. Copy this object while it still exists:',
      commands: [kubectl('get', ref, '-o', 'yaml')],
    },
  );
}

/** Orders the tasks: retain disks and stop operators first, then save manifests, and recreate objects last. */
const rankOf = ({ salvage, replacement }: RescueTask): number => (replacement ? 2 : salvage ? 1 : 0);

/** Returns the remaining work for these objects, continuing from any earlier run. A pure function. */
export function rescuePlan(
  situation: RescueInput,
  refs: readonly ObjectRef[],
): RescuePlan & { premises: Premises } {
  const { view } = situation;
  const proposed = refs.map((ref) => ({ ref, plan: planAt(situation, ref) }));
  const premises = premisesFor(
    view,
    refs,
    proposed.flatMap(({ plan }) => plan.tasks),
  );
  const plans = proposed.map(({ ref, plan }) =>
    withDisks(view, ref, withinFootprint({ view, premises }, plan, refs), refs),
  );
  // If both a PVC and its PV are named, they have the same plan, so deduplicate.
  const tasks = new Map(plans.flatMap(({ tasks }) => tasks.map((task) => [task.step.key, task] as const)));
  const verdicts = new Map(
    plans.flatMap(({ verdicts }) => verdicts.map((each) => [idOf(each.ref), each] as const)),
  );
  const containers = proposed.filter(({ ref }) => isContainer(ref));
  const final = containers.map(({ ref }) => verdicts.get(idOf(ref))).at(-1);
  if (final)
    verdicts.set(idOf(final.ref), {
      ...final,
      advice: [...final.advice, ...closingAdvice(view, containers)],
    });
  return {
    premises,
    awaited: [...new Set(proposed.flatMap(({ plan }) => plan.awaited ?? []))],
    tasks: [...tasks.values()].sort((a, b) => rankOf(a) - rankOf(b)),
    verdicts: [...verdicts.values()],
  };
}
