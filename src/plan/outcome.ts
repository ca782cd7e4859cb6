import { type Action, commandFor, definitionOf, describeAction } from '../actions/action.ts';
import type { Command } from '../model/command.ts';
import { groupBy } from '../model/group-by.ts';
import { nonEmpty } from '../model/json.ts';
import type { Cause, DiskAtRisk, ObjectName, Report } from '../model/report.ts';
import { idOf } from '../snapshot/object-index.ts';
import type { ObjectRef } from '../snapshot/question.ts';
import { type Entry, mayHaveChanged, type WriteResult } from './ledger.ts';
import { liveTargets, notYetStuckTargets } from './named-targets.ts';
import type { Ending } from './next.ts';
import { type Orphaned, orphanedBy } from './orphaned.ts';
import { planFor } from './plan.ts';
import type { Observation } from './policy.ts';
import { type Retained, retainedBy } from './retained.ts';
import type { Provenance, RunSummary } from './run-summary.ts';
import { mayStillExist, type UnblockState } from './state.ts';
import type { Briefing, Refused, Step } from './step.ts';
import { causeSummaryOf, causesSeen, deletionTimingOf } from './timeline.ts';

/** An object's name, with the same `id` as in the report of `diagnose`. */
export type NamedWithId = ObjectName & { id: string };

/** These keys are symbols, so that they stay out of JSON and YAML output. */
const TARGET = Symbol('target');
const EDIT = Symbol('edit');
const LAST_REPORT = Symbol('last report');

export interface StepRecord
  extends Briefing,
    Pick<Entry, 'id' | 'after' | 'status' | 'detail'>,
    Pick<Step, 'summary' | 'reason' | 'risk' | 'loses' | 'warning' | 'safer'>,
    Pick<Step, 'goes' | 'disks' | 'unread' | 'rebind'> {
  /** True for a stage of `delete`, whose `risk` covers only disks and objects outside the target. */
  stage?: true;
  /** The code of the cause that the step fixes. */
  cause?: string;
  changes: ({
    action: Action['do'];
    description: string;
    command: Command;
    outsideScope?: true;
    [TARGET]?: ObjectRef & ObjectName;
    /** The description without the target's name. */
    [EDIT]?: string;
  } & Partial<Pick<WriteResult, 'status' | 'detail'>>)[];
  frees: NamedWithId[];
  /** The id of an earlier step with the same large footprint. See that step's `goes`. */
  sameFootprintAs?: number;
  /** The flags that would allow a held-back step. */
  allowedBy?: string;
}

/** The document of `unblock -o json`. Scripts depend on it: add fields, never rename or drop one. */
export interface Outcome
  extends Provenance,
    Pick<RunSummary, 'deletions' | 'causes'>,
    Pick<Report, 'source' | 'scope' | 'coverage' | 'disksAtRisk' | 'notes'> {
  schemaVersion: 1;
  dryRun: boolean;
  /** Set by --retain-volumes, or by an answer at the prompt. */
  retainVolumes: boolean;
  steps: StepRecord[];
  /** Causes with no automatic step. Their remedies are the instructions. */
  manual: Cause[];
  /** The `reason` of each item in `refused`. */
  refusals: string[];
  refused: Refused[];
  ended: Ending;
  gone: NamedWithId[];
  /** `unchecked`: the run ended after a write for the object, so it may be deleted. `live`: not yet terminating. */
  remaining: (NamedWithId & { causes: Pick<Cause, 'code' | 'summary'>[]; unchecked?: true; live?: true })[];
  /** The objects that were left alone because they are accepted as stuck. */
  ignored?: NamedWithId[];
  leaks: Orphaned<NamedWithId>[];
  retained?: Retained[];
  /** The leftovers of the operators whose finalizers were removed, or would be. */
  remnants: NamedWithId[];
  takenBack: (ObjectName & { failure?: string })[];
  /** Only `delete` sets this field and the next three. */
  command?: 'unblock' | 'delete';
  /** The named objects that were not found. */
  absent?: ObjectName[];
  /** The objects outside the target that caused the delete to be refused. */
  stranded?: NamedWithId[];
  /** The objects that the target left behind, or in a dry run would leave. */
  leftovers?: Leftover[];
  [LAST_REPORT]?: Report;
}

export interface Leftover extends NamedWithId {
  reason: string;
  /** The command that would remove the object. stuckctl never runs it. */
  command: Command;
}

function named({ kinds }: Pick<UnblockState, 'kinds'>, ref: ObjectRef): NamedWithId {
  return { id: idOf(ref), kind: kinds.get(ref.type) ?? ref.type, namespace: ref.namespace, name: ref.name };
}

/** Returns the object that a change writes to, if any, and what it does to that object. */
export function partsOfChange(change: StepRecord['changes'][number]): { target?: ObjectName; edit: string } {
  return { target: change[TARGET], edit: change[EDIT] ?? change.description };
}

export function recordOf(
  state: Pick<UnblockState, 'kinds'>,
  { id, step, after, status, detail, results }: Entry,
): StepRecord {
  const { summary, cause, reason, risk, loses, warning, safer, goes, disks, unread, rebind } = step;
  // A rescue finds some of its changes only after the object is recreated.
  const changes = [...new Set([...step.actions, ...results.keys()])].map((action) => ({
    action: action.do,
    description: describeAction(action),
    command: commandFor(action),
    [TARGET]: 'target' in action ? action.target : undefined,
    [EDIT]: definitionOf(action).describe(action),
    outsideScope: step.writesOutside?.has(action) || undefined,
    status: results.get(action)?.status,
    detail: results.get(action)?.detail,
  }));
  const frees = step.frees.map((object) => named(state, object));
  const fields = { id, summary, cause: cause?.code, reason, risk, loses, warning, safer };
  return {
    ...fields,
    stage: step.origin === 'delete' || undefined,
    ...step.briefing,
    changes,
    frees,
    goes,
    disks,
    unread,
    rebind,
    after,
    status,
    detail,
    allowedBy: step.heldBack?.flags,
  };
}

/** Lists each shared footprint once. Repeating it for each of n overlapping causes would take n² lines. */
function withSharedFootprintsOnce(records: StepRecord[]): StepRecord[] {
  const firsts = new Map(records.toReversed().map(({ goes, id }) => [goes, id]));
  return records.map((record) => {
    const first = firsts.get(record.goes);
    return first === record.id || record.goes.length === 0
      ? record
      : { ...record, goes: [], sameFootprintAs: first };
  });
}

export function outcomeOf(state: UnblockState, latest: Observation, ended: Ending): Outcome {
  const { source, scope, coverage, objects, causes, disksAtRisk } = latest.report;
  const plan = ended === 'cleared' ? { manual: [], refusals: [] } : planFor(latest, state.policy);
  const { manual } = plan;
  const refusals = [
    ...plan.refusals,
    ...liveTargets(state, latest),
    ...(ended === 'dry-run' ? notYetStuckTargets(state, latest) : []),
  ];
  const causeIds = new Map(objects.map((object) => [object.uid, object.causes]));
  const tracked = groupBy(state.tracked.values(), (object) => mayStillExist(latest, object));
  const remnants = state.entries
    .flatMap(({ step, status }) => (ended === 'dry-run' || status === 'applied' ? (step.remnants ?? []) : []))
    .filter((object) => latest.view.objects.get(object));
  const ignored = latest.accepted.map((object) => ({ id: idOf(object), ...latest.view.nameOf(object) }));
  const written = ended === 'failed' || ended === 'interrupted' ? state.entries.filter(mayHaveChanged) : [];
  const unchecked = new Set(
    written.flatMap(({ step }) => [...step.chainEnds, ...step.frees].map(({ uid }) => uid)),
  );
  return {
    schemaVersion: 1,
    source,
    scope,
    coverage,
    disksAtRisk,
    // After a change, do not report that a cause or a namespace is no longer found.
    notes: ended === 'dry-run' || ended === 'nothing-to-do' ? latest.report.notes : undefined,
    dryRun: ended === 'dry-run',
    retainVolumes: state.policy.retainVolumes,
    steps: withSharedFootprintsOnce(state.entries.map((entry) => recordOf(state, entry))),
    manual,
    refusals: refusals.map(({ reason }) => reason),
    refused: refusals,
    ended,
    gone: (tracked.get(false) ?? []).map((object) => named(state, object)),
    remaining: (tracked.get(true) ?? []).map((object) => ({
      ...named(state, object),
      causes: causes
        .filter(({ id }) => causeIds.get(object.uid)?.includes(id))
        .map(({ code, summary }) => ({ code, summary })),
      unchecked: unchecked.has(object.uid) || undefined,
    })),
    deletions: [...state.tracked.values()].flatMap((object) =>
      deletionTimingOf(
        named(state, object),
        object,
        state.goneAt.get(object.uid) ?? latest.view.now,
        !mayStillExist(latest, object),
      ),
    ),
    causes: [...causesSeen(state.causes, latest, true).values()].map(causeSummaryOf),
    ignored: ignored.length > 0 ? ignored : undefined,
    leaks: orphanedBy(ended === 'dry-run' ? [] : state.entries, (ref) => named(state, ref)),
    retained: nonEmpty(retainedBy(latest.view, state.entries)),
    remnants: [...new Map(remnants.map((object) => [object.uid, named(state, object)])).values()],
    takenBack: [],
    [LAST_REPORT]: latest.report,
  };
}

/** Returns the last diagnosis, without the causes that the run has fixed or may have fixed since that scan. */
export function remainingDiagnosis(outcome: Outcome): Report | undefined {
  const report = outcome[LAST_REPORT];
  if (!report) return undefined;
  const left = new Set(outcome.remaining.flatMap(({ id, unchecked }) => (unchecked ? [] : id)));
  const blocking = new Set(report.objects.flatMap(({ id, causes }) => (left.has(id) ? causes : [])));
  return {
    ...report,
    causes: report.causes.filter(({ id }) => blocking.has(id)),
    disksAtRisk: disksStillAtRisk(outcome),
    temporaryChanges: [],
    teardown: undefined,
  };
}

/** Returns the disks at risk that the run did not retain, or a dry run would not. The last scan may predate writes. */
export function disksStillAtRisk({ disksAtRisk, steps, dryRun }: Outcome): DiskAtRisk[] {
  const kept = new Set(
    steps.flatMap(({ status, changes }) =>
      changes
        .filter((change) =>
          dryRun ? status !== 'held-back' && change.status !== 'failed' : change.status === 'done',
        )
        .flatMap((change) => (change.action === 'retain' && change[TARGET]?.name) || []),
    ),
  );
  return disksAtRisk.filter(({ volume }) => !volume || !kept.has(volume));
}
