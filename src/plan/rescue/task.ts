import type { Scene } from '../../actions/change.ts';
import type { Target } from '../../actions/definition.ts';
import type { Command } from '../../model/command.ts';
import type { ObjectName, Report } from '../../model/report.ts';
import type { Effect } from '../../safety/effect.ts';
import type { ObjectRef } from '../../snapshot/question.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import { Types } from '../../snapshot/types.ts';
import type { View } from '../../snapshot/view.ts';
import type { Provenance } from '../account.ts';
import type { StepRecord } from '../outcome.ts';
import type { Step } from '../step.ts';
import type { Inventory } from './salvage/inventory.ts';

/** A rescue that has begun and not ended, as the machine that began it remembers it. */
export interface Unfinished {
  run: string;
  savedAt: string;
  /** Where it is remembered. */
  file: string;
  /** The object that is being replaced, with its body. */
  was: KubeObject;
  target: Target;
  dependents: Target[];
  /** Whether it was rescue that removed the finalizers, and not a controller after its cleanup. */
  released: boolean;
}

export interface Situation {
  view: View;
  unfinished(ref: ObjectRef): Unfinished | undefined;
  /** The user's word that no controller is at work. */
  controllerStopped?: boolean;
  /** Whether a step may scale an operator to zero. */
  mayStopOperators?: boolean;
  inventory?(container: ObjectRef): Inventory;
}

/** An object that goes and is created again. */
export interface Replacement {
  target: Target;
  dependents: Target[];
  /** The UIDs of the owners that the new object keeps. */
  owners: string[];
  /** For a PVC or a volume: the pair that has to be bound in the end. */
  binding?: { claim: ObjectRef; volume: string };
  /** For a VolumeSnapshot: the content that has its handle, and the new one that it is bound to. */
  content?: { source: Target; copy: Target };
  /** A controller has a finalizer on it, and so a cleanup that may have run if it goes by itself. */
  hasCleanup: boolean;
  /** What to tell once it is done. */
  afterwards: Advice[];
}

/** One of the two tasks that keep what this run has read of a Namespace or CRD. */
export interface Salvage {
  container: Target;
  does: 'save' | 'copy';
}

export interface Task {
  step: Step;
  /** The objects that are not rescued without it. */
  serves: ObjectRef[];
  replacement?: Replacement;
  salvage?: Salvage;
}

export interface Advice {
  text: string;
  commands?: Command[];
  /** What those commands set in motion, until that has been put into the text. */
  effects?: Effect[];
}

/** `saved` is all that can be done for a namespace or CRD. `lost`: another object has its name. `altered`: it is back, with other values. `stale-references`: it is back, and its old UID is still named. */
export type Result =
  | 'stale-references'
  /** Its volume or content is retained, but the data behind that may be gone. */
  | 'unverified'
  | 'rescued'
  | 'saved'
  | 'live'
  | 'planned'
  | 'refused'
  | 'lost'
  | 'altered'
  | 'unfinished';

export interface Verdict {
  ref: ObjectRef;
  result: Result;
  advice: Advice[];
}

export interface RescuePlan {
  tasks: Task[];
  /** One for each object that was asked about, and for its PVC or volume. */
  verdicts: Verdict[];
  /** What is still done if a replacement is refused for its footprint. */
  instead?: Task[];
  /** The pods of stopped operators. The plan is made again once they have gone. */
  awaited?: KubeObject[];
  /** For a Namespace or CRD whose restore is printed: the operators to start, and what comes after that. */
  restart?: Advice[];
  last?: Advice[];
}

/** The document of `rescue -o json`. Scripts depend on it: add fields, never rename or drop one. */
export interface RescueOutcome extends Provenance, Pick<Report, 'source' | 'scope' | 'coverage'> {
  schemaVersion: 1;
  dryRun: boolean;
  steps: StepRecord[];
  ended: 'dry-run' | 'finished' | 'stopped' | 'interrupted' | 'unconfirmed' | 'failed';
  objects: (ObjectName & Omit<Verdict, 'ref'> & { id: string })[];
}

export const refusal = (ref: ObjectRef, ...advice: Advice[]): RescuePlan => ({
  tasks: [],
  verdicts: [{ ref, result: 'refused', advice }],
});

/**
 * What tells one cluster, and one life of a namespace, from another. A server's address does not: it changes with
 * each tunnel, and stays when a local cluster is made anew.
 */
export function homeOf(view: View, { namespace = 'default' }: ObjectRef): string {
  return view.fetch({ type: Types.namespace, name: namespace })?.uid ?? view.snapshot.source.server ?? '';
}

/** A plan, with the reading that it was made from. */
export type Sight = RescuePlan & Scene;

/** How a task ended for the objects that it serves. `cancelled` says why it was broken off. */
export interface Conclusion {
  result: Result;
  advice: Advice[];
  cancelled?: string;
}
