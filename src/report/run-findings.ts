import { groupBy } from '../model/group-by.ts';
import type { Report } from '../model/report.ts';
import { diagnosisLeft, type Outcome } from '../plan/outcome.ts';
import { type Route, shellText } from '../text/command.ts';
import { count, label, listOf } from '../text/phrases.ts';
import { leakHeading, leakText, verdictOf } from './ending.ts';

export type RunCommand = 'unblock' | 'delete';

/** A run, however it ended. It has no outcome if an error came before its first write. */
export interface EndedRun {
  command: RunCommand;
  at: string;
  outcome?: Outcome;
  error?: { message: string; hint?: string };
  /** Whether it exits with 1, 2 or 130, before --exit-zero. */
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

/** What a pipeline is told. There is an error, or a cause in `diagnosis`, exactly if the run has failed. */
export function findingsOf(run: EndedRun, route: Route): { diagnosis?: Report; findings: Finding[] } {
  const { command, outcome, error, failed } = run;
  const broke: Finding[] = error
    ? [
        {
          level: 'error',
          type: 'error',
          title: `${command} could not finish`,
          lines: [error.message, error.hint ?? []].flat(),
        },
      ]
    : [];
  if (!outcome) return { findings: broke };
  const { dryRun, ended, remaining, steps, leftovers = [] } = outcome;
  const grave = failed ? 'error' : 'warning';
  const left = diagnosisLeft(outcome);
  // A dry run that has a step for every cause has passed.
  const diagnosis = left && (failed ? left : { ...left, causes: [] });
  const findings = [
    ...broke,
    ...outcome.refused.map(
      ({ reason, command: instead }): Finding => ({
        level: grave,
        type: 'refused',
        title: `${command} refused`,
        lines: [reason, ...(instead ? [shellText(instead, route)] : [])],
      }),
    ),
    ...outcome.takenBack.flatMap((each): Finding[] =>
      each.failure
        ? [
            {
              level: grave,
              type: 'not-reverted',
              title: `not reverted: ${label(each)}`,
              lines: [each.failure],
            },
          ]
        : [],
    ),
    ...leftovers.map(
      (each): Finding => ({
        level: run.failOnLeftovers ? grave : 'warning',
        type: 'leftover',
        title: `${dryRun ? 'would be left' : 'left'} behind: ${label(each)}`,
        lines: [each.reason, `To remove it: ${shellText(each.command, route)}`],
      }),
    ),
    ...[...groupBy(outcome.leaks, leakHeading)].map(
      ([heading, leaks]): Finding => ({
        level: 'warning',
        type: 'leak',
        title: heading.toLowerCase(),
        lines: leaks.map((leak) => leakText(leak)),
      }),
    ),
  ];
  const flags = new Set(
    steps.flatMap(({ status, allowedBy }) => (status === 'held-back' && allowedBy) || []),
  );
  const stays = dryRun ? [] : remaining;
  // Where the target has gone, and only something else is wrong, its own case passes.
  const isDone = ended === 'cleared' || ended === 'nothing-to-do';
  const fails = failed && !(isDone && findings.some(({ level }) => level === 'error'));
  const verdict: Finding = {
    level: fails ? 'error' : 'notice',
    type: ended,
    title: [command, ...outcome.scope.arguments].join(' '),
    lines: [
      dryRun && fails ? 'The dry run does not pass. Nothing was changed.' : verdictOf(outcome),
      ...(outcome.notes ?? []),
      ...(stays.length > 0
        ? [`${count(stays.length, 'object')} not seen to go: ${listOf(stays.map(label), MAX_OBJECTS)}.`]
        : []),
      ...(fails && flags.size > 0 ? [`More steps are allowed by ${[...flags].join(', or ')}.`] : []),
    ],
  };
  return { diagnosis, findings: [verdict, ...findings] };
}
