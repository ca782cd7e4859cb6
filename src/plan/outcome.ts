import { type Action, commandFor, describeAction } from '../actions/action.ts';
import type { Command } from '../model/command.ts';
import { groupBy } from '../model/group-by.ts';
import { nonEmpty } from '../model/json.ts';
import type { Cause, DiskAtRisk, ObjectName, Report } from '../model/report.ts';
import { idOf } from '../snapshot/object-index.ts';
import type { ObjectRef } from '../snapshot/question.ts';
import type { Account, Provenance } from './account.ts';
import { type Leak, leaksOf } from './leaks.ts';
import { type Entry, sawChange, type WriteResult } from './ledger.ts';
import { liveTargets, unjudgedTargets } from './named.ts';
import type { Ending } from './next.ts';
import { planFor } from './plan.ts';
import type { Observation } from './policy.ts';
import { type Retained, retainedBy } from './retained.ts';
import { isThere, type UnblockState } from './state.ts';
import type { Briefing, Refused, Step } from './step.ts';
import { causeAccount, causesMet, deletionOf } from './timeline.ts';

/** `id` is as in the report of `diagnose`. */
export type Named = ObjectName & { id: string };

/** A symbol, so that it stays out of the documents. */
const TARGET = Symbol('target');
const LAST_REPORT = Symbol('last report');

export interface StepRecord
  extends Briefing,
    Pick<Entry, 'id' | 'after' | 'status' | 'detail'>,
    Pick<Step, 'summary' | 'reason' | 'risk' | 'loses' | 'warning' | 'safer'>,
    Pick<Step, 'goes' | 'disks' | 'unread' | 'rebind'> {
  /** It is a stage of `delete`, and its `risk` tells only of disks and of what lies outside the target. */
  stage?: true;
  /** The code of the cause that it is for. */
  cause?: string;
  changes: ({
    action: Action['do'];
    description: string;
    command: Command;
    outsideScope?: true;
    [TARGET]?: ObjectRef;
  } & Partial<Pick<WriteResult, 'status' | 'detail'>>)[];
  frees: Named[];
  /** The id of an earlier step with the same large footprint, whose `goes` stands for this one's too. */
  sameFootprintAs?: number;
  /** For a step that is held back: the flags that would allow it. */
  allowedBy?: string;
}

/** The document of `unblock -o json`. Scripts depend on it: add fields, never rename or drop one. */
export interface Outcome
  extends Provenance,
    Pick<Account, 'deletions' | 'causes'>,
    Pick<Report, 'source' | 'scope' | 'coverage' | 'disksAtRisk' | 'notes'> {
  schemaVersion: 1;
  dryRun: boolean;
  /** By the flag, or by an answer at the prompt. */
  retainVolumes: boolean;
  steps: StepRecord[];
  /** Causes with no automatic step. Their remedies are the instructions. */
  manual: Cause[];
  /** The reasons of `refused`. */
  refusals: string[];
  refused: Refused[];
  ended: Ending;
  gone: Named[];
  /** `unchecked`: the run broke off after a write for it, so it may have gone. `live`: it is yet to be deleted. */
  remaining: (Named & { causes: Pick<Cause, 'code' | 'summary'>[]; unchecked?: true; live?: true })[];
  /** What stays because it is accepted as stuck. */
  ignored?: Named[];
  leaks: Leak<Named>[];
  retained?: Retained[];
  /** What is left of the operators whose finalizers were removed, or would be. */
  remnants: Named[];
  takenBack: (ObjectName & { failure?: string })[];
  /** Given only by `delete`, as are the next three. */
  command?: 'unblock' | 'delete';
  /** What was named, and was not there. */
  absent?: ObjectName[];
  /** The objects outside the target for whose sake it was refused. */
  stranded?: Named[];
  /** What the target has left behind, or in a dry run would. */
  leftovers?: Leftover[];
  [LAST_REPORT]?: Report;
}

export interface Leftover extends Named {
  reason: string;
  /** It would remove the object. stuckctl never runs it. */
  command: Command;
}

function named({ kinds }: Pick<UnblockState, 'kinds'>, ref: ObjectRef): Named {
  return { id: idOf(ref), kind: kinds.get(ref.type) ?? ref.type, namespace: ref.namespace, name: ref.name };
}

export function recordOf(
  state: Pick<UnblockState, 'kinds'>,
  { id, step, after, status, detail, results }: Entry,
): StepRecord {
  const { summary, cause, reason, risk, loses, warning, safer, goes, disks, unread, rebind } = step;
  // A rescue finds some of its changes only once the object exists again.
  const changes = [...new Set([...step.actions, ...results.keys()])].map((action) => ({
    action: action.do,
    description: describeAction(action),
    command: commandFor(action),
    [TARGET]: 'target' in action ? action.target : undefined,
    outsideScope: step.writesOutside?.has(action) || undefined,
    status: results.get(action)?.status,
    detail: results.get(action)?.detail,
  }));
  const frees = step.frees.map((object) => named(state, object));
  const told = { id, summary, cause: cause?.code, reason, risk, loses, warning, safer };
  return {
    ...told,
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

/** Causes in one tangle share a footprint, and to repeat it for each of n steps would take n² lines. */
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
    ...(ended === 'dry-run' ? unjudgedTargets(state, latest) : []),
  ];
  const causeIds = new Map(objects.map((object) => [object.uid, object.causes]));
  const tracked = groupBy(state.tracked.values(), (object) => isThere(latest, object));
  const remnants = state.entries
    .flatMap(({ step, status }) => (ended === 'dry-run' || status === 'applied' ? (step.remnants ?? []) : []))
    .filter((object) => latest.view.objects.get(object));
  const ignored = latest.accepted.map((object) => ({ id: idOf(object), ...latest.view.nameOf(object) }));
  const written = ended === 'failed' || ended === 'interrupted' ? state.entries.filter(sawChange) : [];
  const unchecked = new Set(
    written.flatMap(({ step }) => [...step.holders, ...step.frees].map(({ uid }) => uid)),
  );
  return {
    schemaVersion: 1,
    source,
    scope,
    coverage,
    disksAtRisk,
    // After a change, a cause or a namespace that is no longer found is no news.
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
      deletionOf(
        named(state, object),
        object,
        state.goneAt.get(object.uid) ?? latest.view.now,
        !isThere(latest, object),
      ),
    ),
    causes: [...causesMet(state.causes, latest, true).values()].map(causeAccount),
    ignored: ignored.length > 0 ? ignored : undefined,
    leaks: leaksOf(ended === 'dry-run' ? [] : state.entries, (ref) => named(state, ref)),
    retained: nonEmpty(retainedBy(latest.view, state.entries)),
    remnants: [...new Map(remnants.map((object) => [object.uid, named(state, object)])).values()],
    takenBack: [],
    [LAST_REPORT]: latest.report,
  };
}

/** The last diagnosis, less what the run has dealt with, or may have since it looked. */
export function diagnosisLeft(outcome: Outcome): Report | undefined {
  const report = outcome[LAST_REPORT];
  if (!report) return undefined;
  const left = new Set(outcome.remaining.flatMap(({ id, unchecked }) => (unchecked ? [] : id)));
  const holding = new Set(report.objects.flatMap(({ id, causes }) => (left.has(id) ? causes : [])));
  return {
    ...report,
    causes: report.causes.filter(({ id }) => holding.has(id)),
    disksAtRisk: disksLeft(outcome),
    temporaryChanges: [],
    teardown: undefined,
  };
}

/** The disks at risk that the run has not kept, or that a dry run would not. Its last look may predate its writes. */
export function disksLeft({ disksAtRisk, steps, dryRun }: Outcome): DiskAtRisk[] {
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
