import { groupBy } from '../model/group-by.ts';
import type { Report } from '../model/report.ts';
import { type Outcome, remainingDiagnosis } from '../plan/outcome.ts';
import { type Route, shellText } from '../text/command.ts';
import { count, label, listOf } from '../text/phrases.ts';
import { leakText, leakTitle } from './run-sections.ts';
import { heldBackAdvice, verdictOf } from './run-verdict.ts';

export type RunCommand = 'unblock' | 'delete';

/** A run, however it ended. `outcome` is undefined if an error came before the first write. */
export interface EndedRun {
  command: RunCommand;
  at: string;
  outcome?: Outcome;
  error?: { message: string; hint?: string };
  /** True if the run exits with 1, 2 or 130, before --exit-zero. */
  failed: boolean;
  failOnLeftovers?: boolean;
}

/** A test case in JUnit, and an annotation on GitHub. */
interface Finding {
  level: 'error' | 'warning' | 'notice';
  type: string;
  title: string;
  lines: string[];
}

const MAX_OBJECTS = 20;

/** Returns a run's results for a pipeline. They have an error or a cause if and only if the run failed. */
export function findingsOf(run: EndedRun, route: Route): { diagnosis?: Report; findings: Finding[] } {
  const { command, outcome, error, failed } = run;
  const errors: Finding[] = error
    ? [
        {
          level: 'error',
          type: 'error',
          title: `${command} could not finish`,
          lines: [error.message, error.hint ?? []].flat(),
        },
      ]
    : [];
  if (!outcome) return { findings: errors };
  const { dryRun, ended, remaining, leftovers = [] } = outcome;
  const severity = failed ? 'error' : 'warning';
  const left = remainingDiagnosis(outcome);
  // A dry run that has a step for every cause has passed.
  const diagnosis = left && (failed ? left : { ...left, causes: [] });
  const findings = [
    ...errors,
    ...outcome.refused.map(
      ({ reason, command: instead }): Finding => ({
        level: severity,
        type: 'refused',
        title: `${command} refused`,
        lines: [reason, ...(instead ? [shellText(instead, route)] : [])],
      }),
    ),
    ...outcome.takenBack.flatMap((each): Finding[] =>
      each.failure
        ? [
            {
              level: severity,
              type: 'not-reverted',
              title: `not reverted: ${label(each)}`,
              lines: [each.failure],
            },
          ]
        : [],
    ),
    ...leftovers.map(
      (each): Finding => ({
        level: run.failOnLeftovers ? severity : 'warning',
        type: 'leftover',
        title: `${dryRun ? 'would be left' : 'left'} behind: ${label(each)}`,
        lines: [each.reason, `To remove it: ${shellText(each.command, route)}`],
      }),
    ),
    ...[...groupBy(outcome.leaks, leakTitle)].map(
      ([heading, leaks]): Finding => ({
        level: 'warning',
        type: 'leak',
        title: heading.toLowerCase(),
        lines: leaks.map((leak) => leakText(leak)),
      }),
    ),
  ];
  const advice = heldBackAdvice(outcome);
  const remainingObjects = dryRun ? [] : remaining;
  // If the target is deleted and something else is wrong, the target's own test case passes.
  const isDone = ended === 'cleared' || ended === 'nothing-to-do';
  const fails = failed && !(isDone && findings.some(({ level }) => level === 'error'));
  const verdict: Finding = {
    level: fails ? 'error' : 'notice',
    type: ended,
    title: [command, ...outcome.scope.arguments].join(' '),
    lines: [
      dryRun && fails ? 'The dry run does not pass. Nothing was changed.' : verdictOf(outcome),
      ...(outcome.notes ?? []),
      ...(remainingObjects.length > 0
        ? [
            `${count(remainingObjects.length, 'object')} not seen to be deleted: ${listOf(remainingObjects.map(label), MAX_OBJECTS)}.`,
          ]
        : []),
      ...(fails && advice ? [advice] : []),
    ],
  };
  return { diagnosis, findings: [verdict, ...findings] };
}
