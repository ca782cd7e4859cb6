import type { Attempt } from '../admission/dry-run.ts';
import type { Attribution } from '../attribution/attribution.ts';
import type { Candidate } from '../attribution/candidates.ts';
import type { Wait } from '../graph/wait.ts';
import type { Said } from '../messages/bearing.ts';
import type { EdgeType } from '../model/report.ts';
import { lateBy } from '../snapshot/facts.ts';
import { refOf } from '../snapshot/object-index.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import type { View } from '../snapshot/view.ts';

export interface Subject {
  view: View;
  object: KubeObject;
  /** Whether requests may be spent on this object. */
  sampled: boolean;
  /** What has to happen to it next, if admission has a say in that. */
  attempt?: Attempt;
  /** --stuck-after, in milliseconds, for a pod that is being deleted. */
  stuckAfter?: number;
}

export interface FinalizerSubject extends Subject {
  finalizer: string;
}

/** A finalizer of an operator. */
export interface Hold extends FinalizerSubject, Said {
  attempt: Attempt;
  attribution: Attribution;
  /** Absent when the controller is out of sight. */
  controller: Candidate | undefined;
}

/** A finalizer that `actor`, a part of Kubernetes, removes once `waits` have ended. */
export interface BuiltInHold extends FinalizerSubject {
  actor: string;
  waits: Wait[];
}

/** An object that holds up `waiter`, and is not being deleted at all. */
export interface LiveBlocker extends Subject {
  waiter: KubeObject;
  edge: EdgeType;
}

/** Objects that wait on each other, and those waits. */
export interface Cycle extends Subject {
  members: KubeObject[];
  links: { owner: KubeObject; wait: Wait }[];
}

/** What a rule can examine. A rule for `object` or `finalizer` also fits the subjects that extend it. */
export interface Subjects {
  object: Subject;
  finalizer: FinalizerSubject;
  operator: Hold;
  builtIn: BuiltInHold;
  blocker: LiveBlocker;
  cycle: Cycle;
}

/** Whether a pod's kubelet has had --stuck-after to finish it. True of a pod whose delete is only foreseen. */
export function isLate({ view, object, stuckAfter }: Subject): boolean {
  return stuckAfter === undefined || lateBy(view, object) >= stuckAfter;
}

/** The object may be about to go, and a second look drops it if so. */
export function lookAgain({ view, object, sampled }: Subject): boolean {
  return view.ask({ ask: 'secondLook', ...refOf(object) }, sampled) !== undefined;
}
