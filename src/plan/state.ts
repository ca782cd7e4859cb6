import type { Diagnosis } from '../diagnosis/diagnose.ts';
import type { Cause } from '../model/report.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { typeKey } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import { type Absences, controllerAbsences } from './absence.ts';
import type { RunState } from './next.ts';
import type { Policy } from './policy.ts';
import { causesSeen } from './timeline.ts';

/** Everything that a run of `unblock` has seen and done. */
export type UnblockState = RunState &
  Readonly<{
    policy: Policy;
    /** The deletions in scope at the start. Waiting for later ones too would never end on a busy cluster. */
    inScope: readonly KubeObject[];
    /** The UIDs of the objects that were terminating but not stuck when the run began. */
    progressing: ReadonlySet<string>;
    /** Every terminating object that was in scope or on a chain, by UID. */
    tracked: ReadonlyMap<string, KubeObject>;
    /** The time at which each tracked object was first seen to be deleted, by the server's clock. */
    goneAt: ReadonlyMap<string, number>;
    /** The causes that the run has found, by key. */
    causes: ReadonlyMap<string, Cause>;
    /** The kind of each type. Stored here, since a type disappears with its CRD. */
    kinds: ReadonlyMap<string, string>;
    /** The first expiry time seen on each other run's temporary changes, by run. */
    firstExpiry: ReadonlyMap<string, string>;
    absences: Absences;
    lastChange: number;
    /** The number of rounds since the last write. */
    idle: number;
    /** The objects in scope that still existed when the last round began. */
    outstanding: readonly KubeObject[];
    /** The last time that each applied step's workload was seen not ready, by the step's id. */
    unready: ReadonlyMap<number, number>;
    /** The objects of the steps that the last round postponed. */
    postponed: readonly KubeObject[];
    /** Set as each round begins: `settled` if nothing has changed for a while, `timeIsUp` if past the deadline. */
    settled: boolean;
    timeIsUp: boolean;
  }>;

export function startRun(run: string, first: Diagnosis, policy: Policy, deadline: number): UnblockState {
  const inScope = first.inScope.filter((object) => object.deletionTimestamp);
  const seen = {
    progressing: new Set(
      first.report.objects.flatMap(({ uid, state }) => (state === 'progressing' ? uid : [])),
    ),
    tracked: new Map(inScope.map((object) => [object.uid, object])),
    goneAt: new Map(),
    causes: causesSeen(new Map(), first, true),
    kinds: new Map(),
    firstExpiry: new Map(),
    absences: new Map(),
    unready: new Map(),
    postponed: [],
  };
  const timing = {
    deadline,
    lastChange: Number.NEGATIVE_INFINITY,
    idle: 0,
    rounds: 0,
    settled: true,
    timeIsUp: false,
  };
  return track({ run, policy, entries: [], inScope, outstanding: inScope, ...seen, ...timing }, first);
}

export function track(state: UnblockState, diagnosis: Diagnosis): UnblockState {
  const [tracked, kinds] = [new Map(state.tracked), new Map(state.kinds)];
  for (const type of diagnosis.view.snapshot.types) kinds.set(typeKey(type), type.kind);
  for (const object of diagnosis.graph.waits.keys())
    if (object.deletionTimestamp) tracked.set(object.uid, object);
  const goneAt = new Map(state.goneAt);
  for (const [uid, object] of tracked)
    if (!goneAt.has(uid) && !mayStillExist(diagnosis, object)) goneAt.set(uid, diagnosis.view.now);
  return {
    ...state,
    tracked,
    goneAt,
    causes: causesSeen(state.causes, diagnosis, false),
    kinds,
    absences: controllerAbsences(diagnosis, state.absences),
    outstanding: state.inScope.filter((object) => mayStillExist(diagnosis, object)),
  };
}

/** Returns true unless the object is known to be deleted. A failed list does not show that it is. */
export function mayStillExist({ view }: { view: View }, object: KubeObject): boolean {
  const found = view.objects.get(object);
  return found ? found.uid === object.uid : !view.isAbsent(object);
}
