import { groupBy } from '../model/group-by.ts';
import type { ObjectName } from '../model/report.ts';
import {
  accountOf,
  type CauseAccount,
  changesIn,
  type Deletion,
  type RunAccount,
  type StepAccount,
} from '../plan/account.ts';
import { diagnosisLeft, disksLeft } from '../plan/outcome.ts';
import { compareText } from '../snapshot/object-index.ts';
import { type Route, shellText } from '../text/command.ts';
import { age, label } from '../text/phrases.ts';
import { diskSentence } from './disks.ts';
import { leakHeading, leakText, verdictOf } from './ending.ts';
import { caveatsOf, commandText, timeText, whoText } from './history.ts';
import { markdownWithin } from './markdown.ts';
import { code, prose } from './markdown-text.ts';
import { statusWords } from './plan.ts';
import type { EndedRun } from './run-findings.ts';

type Section = [title: string, items: string[]];

const listed = (items: string[]): string => items.map((item) => `- ${item}`).join('\n');

function stepItem(
  { id, status, risk, summary, reason, loses, detail, changes }: StepAccount,
  planned: boolean,
): string {
  const notes = planned
    ? [...changes.map(({ description }) => description), loses && `May lose: ${loses}`]
    : [];
  return [
    `**Step ${id}** ${prose(`(${[risk, statusWords(status)].filter(Boolean).join(', ')}): ${summary}`)}`,
    ...[reason && `Cause: ${reason}`, ...notes, detail].flatMap((text) => (text ? `  - ${prose(text)}` : [])),
  ].join('\n');
}

function causeItem({ code, confidence, summary, evidence }: CauseAccount): string {
  return [
    prose(`${code}, ${confidence}: ${summary}`),
    ...evidence.map(({ text, source }) => `  - ${prose(source ? `${text} (${source})` : text)}`),
  ].join('\n');
}

const leftoverItem = (each: ObjectName & { reason: string }): string =>
  `${code(label(each))}: ${prose(each.reason)}`;

const lasted = ({ seconds, gone }: Deletion): string =>
  `${age(seconds * 1000)}, ${gone ? 'until it was seen to have gone' : 'when it was last seen'}`;

/** One run, for an incident note. Nothing in it is folded. */
export function incidentNote(run: RunAccount, verdict?: string, more: Section[] = []): string {
  const planned = run.ended === 'dry-run';
  const changes = changesIn(run.steps);
  const { causes = [] } = run;
  const deletions = (run.deletions ?? []).toSorted(
    (a, b) => compareText(a.deletedAt, b.deletedAt) || b.seconds - a.seconds,
  );
  const [first] = deletions;
  const facts = {
    Run: run.journal && `${run.run}, ${timeText(run.startedAt)}`,
    Who: run.journal && whoText(run),
    Context: run.context && `${run.context}, server ${run.server}`,
    Reason: run.reason,
    Deleted: first && `${label(first)}, ${timeText(first.deletedAt)}`,
    [causes.length > 0 ? 'Hung for' : 'Terminating for']: first && lasted(first),
    Result: verdict ?? run.ended,
    Warning: caveatsOf(run).join(' '),
  };
  const sections: Section[] = [
    ['Causes and evidence', causes.map(causeItem)],
    ['Steps', run.steps.map((step) => stepItem(step, planned))],
    ['Changed', planned || changes.length === 0 ? ['Nothing.'] : changes.map(prose)],
    [
      'Temporary changes',
      run.takenBack.map(
        (each) =>
          `${code(label(each))}: ${each.failure ? `**not reverted**: ${prose(each.failure)}` : 'reverted'}`,
      ),
    ],
    ...[...groupBy(run.leaks, leakHeading)].map(([heading, leaks]): [string, string[]] => [
      heading,
      leaks.map((leak) =>
        [
          prose(leakText(leak, Number.POSITIVE_INFINITY)),
          ...(leak.externalIds ?? []).map(
            ({ object, path, value }) => `  - ${code(value)} in ${code(path)} of ${code(label(object))}`,
          ),
        ].join('\n'),
      ),
    ]),
    ['Left behind by the departed operator', run.remnants.map((each) => code(label(each)))],
    ['Not gone', planned ? [] : run.remaining.map((each) => code(label(each)))],
    [planned ? 'Would be left behind' : 'Left behind', (run.leftovers ?? []).map(leftoverItem)],
    ...more,
    [
      'Deletions',
      deletions.length > 1
        ? deletions.map(
            (each) =>
              `${code(label(each))}: ${prose(`deleted ${timeText(each.deletedAt)}, terminating for ${lasted(each)}`)}`,
          )
        : [],
    ],
    ['Journal', run.journal ? [code(run.journal)] : []],
    ['Backups', (run.backups ?? []).map(code)],
  ];
  return `${[
    `## stuckctl ${code(commandText(run))}`,
    listed(Object.entries(facts).flatMap(([name, text]) => (text ? `**${name}:** ${prose(text)}` : []))),
    ...sections.flatMap(([title, items]) => (items.length > 0 ? [`### ${title}`, listed(items)] : [])),
  ].join('\n\n')}\n`;
}

/** The note of a run that has just ended, which knows more than its journal will. */
export function runNote(
  { command, outcome, error }: Pick<EndedRun, 'command' | 'outcome' | 'error'>,
  route: Route,
): string {
  const errors: Section = [
    'Error',
    error ? [prose([error.message, error.hint].filter(Boolean).join(' '))] : [],
  ];
  if (!outcome) return `## stuckctl ${code(command)}\n\n### ${errors[0]}\n\n${listed(errors[1])}\n`;
  const { run, startedAt, user = null, reason, journal, backups, source, scope, coverage } = outcome;
  const { context, server } = source;
  const about = { run, startedAt, user, reason, journal, backups, context, server };
  return incidentNote(
    { ...about, ...accountOf(outcome), command, scope: scope.arguments, complete: true },
    verdictOf(outcome),
    [
      errors,
      [
        'Refused',
        outcome.refused.map(
          ({ reason, command }) => `${prose(reason)}${command ? ` ${code(shellText(command, route))}` : ''}`,
        ),
      ],
      [
        'No automatic step',
        outcome.manual.map((cause) => prose(`${cause.code}, ${cause.confidence}: ${cause.summary}`)),
      ],
      [
        'To remove what is left behind',
        (outcome.leftovers ?? []).map(({ command }) => code(shellText(command, route))),
      ],
      ['Disks at risk', disksLeft(outcome).map(diskSentence).map(prose)],
      ['Not read', coverage.gaps.map(({ resource }) => code(resource))],
    ],
  );
}

/** For a job summary: the note, and then the diagnosis of what is still stuck, as far as there is room. */
export function runSummaryWithin(run: EndedRun, route: Route, maxBytes: number): string {
  const note = Buffer.from(runNote(run, route));
  if (note.length > maxBytes) {
    const apology = '\nThis note was cut to fit. For all of it, use `--report markdown=FILE`.\n';
    const end = note.subarray(0, Math.max(0, maxBytes - apology.length)).lastIndexOf('\n');
    return end < 0 ? '' : note.subarray(0, end + 1) + apology;
  }
  const left = run.outcome && diagnosisLeft(run.outcome);
  const diagnosis = left?.causes.length ? markdownWithin(left, route, maxBytes - note.length - 1) : '';
  return diagnosis ? `${note}\n${diagnosis}` : `${note}`;
}
