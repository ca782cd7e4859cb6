import { causeNamed } from '../causes/registry.ts';
import { UserError } from '../model/errors.ts';
import { groupBy } from '../model/group-by.ts';
import type { Report } from '../model/report.ts';
import { count, listOf } from '../text/phrases.ts';
import { isCauseKey, type RootCause } from './causes.ts';
import type { Scope } from './scope.ts';

/** Validates --cause and returns the part of the query that it sets. */
export function picking(scope: Scope, picks?: string[]): { scope: Scope; picks?: string[] } {
  if (!picks) return { scope };
  const bad = picks.find((pick) => !isCauseKey(pick) && !causeNamed(pick));
  if (bad !== undefined)
    throw new UserError(
      `"${bad}" is not a cause key or code`,
      '`stuckctl diagnose -o table` shows the keys, and `stuckctl explain` lists the codes.',
    );
  return {
    picks,
    scope: {
      ...scope,
      description: `${scope.description}, ${picks.length > 1 ? 'causes' : 'cause'} ${listOf(picks)}`,
      arguments: [...scope.arguments, ...picks.map((pick) => `--cause=${pick}`)],
    },
  };
}

export function pickedAmong(causes: RootCause[], picks: string[]): RootCause[] {
  const byKey = groupBy(causes, ({ cause }) => cause.key);
  // With --yes, a key is the user's consent, so it must never select a second cause.
  const shared = picks.find((pick) => (byKey.get(pick)?.length ?? 0) > 1);
  if (shared)
    throw new UserError(
      `two causes have the key ${shared}`,
      'Add a target or -n that selects only one of them.',
    );
  return causes.filter(({ cause }) => picks.includes(cause.key) || picks.includes(cause.code));
}

export function noteOnUnmatched(all: RootCause[], picks: string[]): string[] {
  const unmatched = picks.filter(
    (pick) => !all.some(({ cause }) => pick === cause.key || pick === cause.code),
  );
  return unmatched.length > 0
    ? [
        `No cause in scope matches ${listOf(unmatched)}. The cause may have been resolved or have changed. Without --cause, there ${all.length === 1 ? 'is' : 'are'} ${count(all.length, 'cause')}.`,
      ]
    : [];
}

/** Returns the report narrowed to the picked causes and the objects they block, with a note on omitted causes. */
export function pickedReport(report: Report, picked: RootCause[]): Report {
  const causes = picked.map(({ cause }) => cause);
  const ids = new Set(causes.map(({ id }) => id));
  const blocked = report.objects.filter((object) => object.causes.some((id) => ids.has(id)));
  const shown = new Set(blocked.map(({ id }) => id));
  const others = report.causes.filter(({ id }) => !ids.has(id));
  const beside = others.filter(({ blocks }) => blocks.some((id) => shown.has(id)));
  const notes = [
    ...(report.notes ?? []),
    beside.length > 0 &&
      `These objects are also blocked by ${listOf(beside.map(({ key, code }) => `${key} (${code})`))}, which --cause leaves out.`,
  ].filter((note) => typeof note === 'string');
  return {
    ...report,
    notes: notes.length > 0 ? notes : undefined,
    objects: blocked.map((object) => ({ ...object, causes: object.causes.filter((id) => ids.has(id)) })),
    edges: report.edges.filter(({ from, to }) => shown.has(from) && shown.has(to)),
    causes,
  };
}
