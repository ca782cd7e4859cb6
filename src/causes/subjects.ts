import type { Attempt } from '../admission/dry-run.ts';
import type { Attribution } from '../attribution/attribution.ts';
import type { Candidate } from '../attribution/candidates.ts';
import type { Wait } from '../graph/wait.ts';
import type { RankedStatements } from '../messages/relevance.ts';
import type { EdgeType } from '../model/report.ts';
import { overdueMs } from '../snapshot/facts.ts';
import { refOf } from '../snapshot/object-index.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import type { View } from '../snapshot/view.ts';

export interface Subject {
  view: View;
  object: KubeObject;
  /** True if extra API requests may be made for this object. */
  sampled: boolean;
  /** The next write that the deletion needs, if it passes through admission. */
  attempt?: Attempt;
  /** --stuck-after in milliseconds. Set for a terminating pod. */
  stuckAfter?: number;
}

export interface FinalizerSubject extends Subject {
  finalizer: string;
}

/** An operator's finalizer on a terminating object. */
export interface PendingFinalizer extends FinalizerSubject, RankedStatements {
  attempt: Attempt;
  attribution: Attribution;
  /** The finalizer's controller; undefined if none was found. */
  controller: Candidate | undefined;
}

/** A finalizer that `actor`, a Kubernetes component, removes once `waits` have ended. */
export interface PendingBuiltInFinalizer extends FinalizerSubject {
  actor: string;
  waits: Wait[];
}

/** An object that blocks `waiter` and is not terminating. */
export interface LiveBlocker extends Subject {
  waiter: KubeObject;
  edge: EdgeType;
}

/** Objects that wait for each other, and the waits between them. */
export interface Cycle extends Subject {
  members: KubeObject[];
  links: { owner: KubeObject; wait: Wait }[];
}

/** The subjects that a rule can examine. A rule for `object` or `finalizer` also fits the subjects that extend it. */
export interface Subjects {
  object: Subject;
  finalizer: FinalizerSubject;
  operator: PendingFinalizer;
  builtIn: PendingBuiltInFinalizer;
  blocker: LiveBlocker;
  cycle: Cycle;
}

/** Returns true if the kubelet has had --stuck-after to tear down the pod. Always true for a predicted delete. */
export function isLate({ view, object, stuckAfter }: Subject): boolean {
  return stuckAfter === undefined || overdueMs(view, object) >= stuckAfter;
}

/** Requests a second read of the object, so that it is not reported if it was about to be deleted. */
export function requestSecondRead({ view, object, sampled }: Subject): boolean {
  return view.ask({ ask: 'secondLook', ...refOf(object) }, sampled) !== undefined;
}
