import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { type Action, describeAction, isIrreversible } from '../actions/action.ts';
import { describeSystemError } from '../files/system-error.ts';
import { UserError } from '../model/errors.ts';
import { groupBy } from '../model/group-by.ts';
import { at, type Json, listAt, nonEmpty, numberAt, textAt, textsAt } from '../model/json.ts';
import type { Orphaned } from '../plan/orphaned.ts';
import type { DeletionTiming, RunHistoryEntry, StepSummary } from '../plan/run-summary.ts';
import { deletionTimingOf } from '../plan/timeline.ts';
import { label } from '../text/phrases.ts';
import { readJournal } from './journal.ts';

const text = z.string().optional();
const name = z.object({ kind: z.string(), namespace: text, name: z.string() });
const externalId = z.object({ path: z.string(), value: z.string() });
const step = z.object({
  id: z.number(),
  summary: z.string(),
  status: z.string(),
  ...{ detail: text, risk: text, reason: text, loses: text },
  changes: z.array(z.object({ description: z.string(), status: text, detail: text })).optional(),
});
const leak = z.object({
  objects: z.array(name),
  text: z.string(),
  externalIds: z.array(externalId.extend({ object: name })).optional(),
  dataLoss: z.literal(true).optional(),
  uncertain: z.literal(true).optional(),
});
const deletion = name.extend({
  deletedAt: z.string(),
  seconds: z.number(),
  gone: z.literal(true).optional(),
});
const cause = z.object({
  ...{ key: z.string(), code: z.string(), confidence: z.string(), summary: z.string() },
  evidence: z.array(z.object({ text: z.string(), source: text })),
});

/** Returns the items at `path` that match the schema. A journal may have been edited, so others are dropped. */
function itemsAt<T>(schema: z.ZodType<T>, value: unknown, ...path: string[]): T[] {
  return listAt(value, ...path).flatMap((item) => schema.safeParse(item).data ?? []);
}

/** Lists the journals, newest first. Each file name starts with the run's start time. */
export function journalsIn(directory: string): { run: string; path: string }[] {
  try {
    return readdirSync(directory)
      .filter((file) => file.endsWith('.jsonl'))
      .sort()
      .reverse()
      .map((file) => ({ run: file.replace(/^.*-|\.jsonl$/g, ''), path: join(directory, file) }));
  } catch (error) {
    if (at(error, 'code') === 'ENOENT') return [];
    throw new UserError(`cannot read the journals in ${directory}: ${describeSystemError(error)}`);
  }
}

/** Reads one run. Fields missing from the `end` entry (old journals, killed runs) are derived from the writes. */
export function readRun(path: string): RunHistoryEntry {
  const { header, entries, damaged } = readJournal(path);
  const end = entries.findLast(({ type }) => type === 'end');
  const writes = entries.filter(({ type }) => type === 'write');
  const { steps, statusOf } = stepsOf(writes, end);
  const command = textAt(header, 'command') ?? 'unblock';
  // A rescue recreates every object that it removes, and the stages of a delete skip no cleanup.
  const removals =
    command === 'unblock' ? writes : writes.filter(({ risk }) => command === 'delete' && risk !== 'repair');
  const [login, host] = [textAt(header, 'login'), textAt(header, 'host')];
  return {
    run: textAt(header, 'run'),
    startedAt: textAt(header, 'startedAt'),
    command,
    scope: textsAt(header, 'scope'),
    controllerStopped: header.controllerStopped === true || undefined,
    context: textAt(header, 'context'),
    server: textAt(header, 'server'),
    user: textAt(header, 'user') ?? login ?? null,
    login,
    host,
    reason: textAt(header, 'reason'),
    complete: !!end,
    damagedLines: damaged || undefined,
    ended: textAt(end, 'ended'),
    steps,
    leaks: end?.leaks ? itemsAt(leak, end, 'leaks') : leaksIn(removals, statusOf),
    takenBack: end?.takenBack ? itemsAt(name.extend({ failure: text }), end, 'takenBack') : revertsIn(writes),
    remaining: itemsAt(name, end, 'remaining'),
    remnants: itemsAt(name, end, 'remnants'),
    deletions: nonEmpty(end?.deletions ? itemsAt(deletion, end, 'deletions') : deletionsIn(removals)),
    causes: nonEmpty(itemsAt(cause, end, 'causes')),
    leftovers: nonEmpty(itemsAt(name.extend({ reason: z.string() }), end, 'leftovers')),
    journal: path,
    backups: [
      ...new Set([...entries.flatMap((entry) => textAt(entry, 'backup') ?? []), ...textsAt(end, 'backups')]),
    ],
  };
}

function stepsOf(writes: Json[], end?: Json): { steps: StepSummary[]; statusOf: Map<Json, string> } {
  const statusOf = new Map<Json, string>();
  const groups = [
    ...groupBy(
      writes.filter(({ action }) => action),
      ({ step, reason }) => `${step}|${reason}`,
    ).values(),
  ];
  const detailsOf = (group: Json[], outcome: string): Omit<StepSummary, 'id' | 'summary' | 'status'> => {
    // A write is journaled before it is sent, so only the status of its step shows that it was applied.
    const status = outcome === 'applied' ? 'done' : 'uncertain';
    for (const write of group) statusOf.set(write, status);
    const [risk, reason, loses, at] = ['risk', 'reason', 'loses', 'at'].map((key) => textAt(group[0], key));
    const changes = [...new Set(group.map(descriptionOf))].map((description) => ({ description, status }));
    return { risk, reason, loses, at, changes };
  };
  const steps = itemsAt(step, end, 'steps').map((known): StepSummary => {
    const wrote = ['applied', 'failed', 'uncertain', 'skipped'].includes(known.status);
    const index = groups.findIndex(
      ([first]) => wrote && first?.step === known.summary && (!known.reason || first.reason === known.reason),
    );
    const read = detailsOf(index < 0 ? [] : groups.splice(index, 1).flat(), known.status);
    return { ...read, ...known, changes: known.changes ?? read.changes };
  });
  const unreported = steps.length > 0 && end?.takenBack ? [] : groups;
  for (const group of unreported) {
    const summary = textAt(group[0], 'step') ?? '';
    steps.push({ id: steps.length + 1, summary, status: 'uncertain', ...detailsOf(group, 'uncertain') });
  }
  return { steps, statusOf };
}

/** Returns undefined if `read` throws: the action may have a kind or shape that only another release knows. */
function tryReadAction<T>({ action }: Json, read: (action: Action) => T): T | undefined {
  try {
    return read(action as Action);
  } catch {
    return undefined;
  }
}

const descriptionOf = (write: Json): string =>
  tryReadAction(write, describeAction) ??
  `${textAt(write, 'request', 'method')} ${textAt(write, 'request', 'path')}`;

function leaksIn(writes: Json[], statusOf: Map<Json, string>): Orphaned[] {
  const leaks = writes.flatMap((write): [string, Orphaned][] => {
    const object = name.safeParse(at(write, 'action', 'target')).data;
    // A stage of `delete` skips no cleanup.
    const isLossless = write.stage === true && (write.risk !== 'data-loss' || !write.loses);
    if (!object || isLossless || !tryReadAction(write, isIrreversible)) return [];
    const ids = write.stage ? [] : itemsAt(externalId, write, 'prior', 'body', 'externalIds');
    const found: Orphaned = {
      objects: [object],
      text: textAt(write, 'loses') ?? 'Resources that the cleanup would have removed may be orphaned.',
      externalIds: ids.length > 0 ? ids.map((id) => ({ object, ...id })) : undefined,
      dataLoss: write.risk === 'data-loss' || undefined,
      uncertain: statusOf.get(write) !== 'done' || undefined,
    };
    return [[descriptionOf(write), found]];
  });
  return [...new Map(leaks).values()];
}

/** Returns each object that was terminating when it was written to, timed up to the last such write. */
function deletionsIn(writes: Json[]): DeletionTiming[] {
  const found = writes.flatMap((write) => {
    const object = name.safeParse(at(write, 'action', 'target')).data;
    const prior = {
      deletionTimestamp: textAt(write, 'prior', 'deletionTimestamp'),
      gracePeriodSeconds: numberAt(write, 'prior', 'gracePeriodSeconds'),
    };
    return object ? deletionTimingOf(object, prior, Date.parse(textAt(write, 'at') ?? '')) : [];
  });
  return [...new Map(found.map((each) => [label(each), each])).values()];
}

/** Returns the reverted temporary changes. A write with no action is a revert, or a renewal if it keeps the marker. */
function revertsIn(writes: Json[]): RunHistoryEntry['takenBack'] {
  const reverts = writes.filter(
    (write) =>
      !write.action &&
      (at(write, 'request', 'method') === 'DELETE' ||
        at(listAt(write, 'request', 'body').at(-1), 'op') === 'remove'),
  );
  return [...groupBy(reverts, (write) => textAt(write, 'request', 'path')).values()].map(([write]) => ({
    kind: textAt(write, 'prior', 'type')?.split('.')[0] ?? '',
    namespace: textAt(write, 'prior', 'namespace'),
    name: textAt(write, 'prior', 'name') ?? '',
  }));
}
