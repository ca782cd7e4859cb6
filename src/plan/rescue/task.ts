import type { PlanContext } from '../../actions/change.ts';
import type { Target } from '../../actions/definition.ts';
import type { Command } from '../../model/command.ts';
import type { ObjectName, Report } from '../../model/report.ts';
import type { Effect } from '../../safety/effect.ts';
import type { ObjectRef } from '../../snapshot/question.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import { Types } from '../../snapshot/types.ts';
import type { View } from '../../snapshot/view.ts';
import type { StepRecord } from '../outcome.ts';
import type { Provenance } from '../run-summary.ts';
import type { Step } from '../step.ts';
import type { Inventory } from './salvage/inventory.ts';

/** A rescue that was started but not finished, as recorded on the machine that started it. */
export interface UnfinishedRescue {
  run: string;
  savedAt: string;
  /** The path of the checkpoint file. */
  file: string;
  /** The object that is being replaced, with its body. */
  was: KubeObject;
  target: Target;
  dependents: Target[];
  /** True if stuckctl removed the finalizers, rather than a controller after its cleanup. */
  released: boolean;
}

export interface RescueInput {
  view: View;
  unfinished(ref: ObjectRef): UnfinishedRescue | undefined;
  /** True if the user has stated that no controller is running (--controller-stopped). */
  controllerStopped?: boolean;
  /** True if a step is allowed to scale an operator to zero. */
  mayStopOperators?: boolean;
  inventory?(container: ObjectRef): Inventory;
}

/** An object that is allowed to finish deleting, and is then recreated. */
export interface Replacement {
  target: Target;
  dependents: Target[];
  /** The UIDs of the owners that the new object keeps. */
  owners: string[];
  /** The PVC and PV that must end up bound. Only set when rescuing one of them. */
  binding?: { claim: ObjectRef; volume: string };
  /** The content that has a VolumeSnapshot's handle, and the new content that the VolumeSnapshot will be bound to. */
  content?: { source: Target; copy: Target };
  /** True if the object has a controller's finalizer. If the object disappears, that cleanup may have run. */
  hasCleanup: boolean;
  /** The advice to print after the object is recreated. */
  afterwards: Advice[];
}

/** A task that saves the manifests, or copies the Secrets, of a Namespace or CRD. */
export interface Salvage {
  container: Target;
  does: 'save' | 'copy';
}

export interface RescueTask {
  step: Step;
  /** The objects whose rescue depends on this task. */
  serves: ObjectRef[];
  replacement?: Replacement;
  salvage?: Salvage;
}

export interface Advice {
  text: string;
  commands?: Command[];
  /** The effects of `commands`. Removed once they have been described in `text`. */
  effects?: Effect[];
}

/**
 * The result for one object.
 * - `saved`: the content was saved, which is the best result for a Namespace or CRD.
 * - `lost`: another object has taken the name.
 * - `altered`: the object was recreated, but with different values.
 * - `stale-references`: the object was recreated, but some fields still contain its old UID.
 * - `unverified`: the PV or VolumeSnapshotContent is retained, but its data may be lost.
 */
export type RescueResult =
  | 'stale-references'
  | 'unverified'
  | 'rescued'
  | 'saved'
  | 'live'
  | 'planned'
  | 'refused'
  | 'lost'
  | 'altered'
  | 'unfinished';

export interface RescueVerdict {
  ref: ObjectRef;
  result: RescueResult;
  advice: Advice[];
}

export interface RescuePlan {
  tasks: RescueTask[];
  /** One verdict for each object that the user named, and for its PVC or PV. */
  verdicts: RescueVerdict[];
  /** The tasks to run instead if a replacement is refused because of its footprint. */
  instead?: RescueTask[];
  /** The pods of stopped operators. The plan is recomputed after they are deleted. */
  awaited?: KubeObject[];
  /** The operators to restart after restoring a Namespace or CRD. `last` is the advice that follows. */
  restart?: Advice[];
  last?: Advice[];
}

/** The document of `rescue -o json`. Scripts depend on it: add fields, never rename or drop one. */
export interface RescueOutcome extends Provenance, Pick<Report, 'source' | 'scope' | 'coverage'> {
  schemaVersion: 1;
  dryRun: boolean;
  steps: StepRecord[];
  ended: 'dry-run' | 'finished' | 'stopped' | 'interrupted' | 'unconfirmed' | 'failed';
  objects: (ObjectName & Omit<RescueVerdict, 'ref'> & { id: string })[];
}

export const refusal = (ref: ObjectRef, ...advice: Advice[]): RescuePlan => ({
  tasks: [],
  verdicts: [{ ref, result: 'refused', advice }],
});

/**
 * Returns an ID for the cluster and this instance of the namespace: the namespace's UID, if readable. The server's
 * address is only a fallback, because it changes with each tunnel and stays the same when a local cluster is recreated.
 */
export function clusterIdOf(view: View, { namespace = 'default' }: ObjectRef): string {
  return view.fetch({ type: Types.namespace, name: namespace })?.uid ?? view.snapshot.source.server ?? '';
}

/** A plan, with the scan that it was made from. */
export type PlannedScan = RescuePlan & PlanContext;

/** How a task ended for the objects that it serves. `cancelled` is the reason why it was stopped early. */
export interface Conclusion {
  result: RescueResult;
  advice: Advice[];
  cancelled?: string;
}
