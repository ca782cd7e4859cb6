import { type Outcome, remainingDiagnosis } from '../plan/outcome.ts';
import {
  type DeletionTiming,
  type RunHistoryEntry,
  runSummaryOf,
  type StepSummary,
  statusWords,
} from '../plan/run-summary.ts';
import { compareText } from '../snapshot/object-index.ts';
import { NO_ROUTE, type Route } from '../text/command.ts';
import { age, label } from '../text/phrases.ts';
import { evidenceText } from './cause-sections.ts';
import { changedOrNothing, commandText, originSections, timeText } from './history.ts';
import { markdownWithin } from './markdown.ts';
import { code, prose } from './markdown-text.ts';
import type { EndedRun } from './run-findings.ts';
import { runSections } from './run-sections.ts';
import { verdictOf } from './run-verdict.ts';
import { type Item, type Section, section, sectionMarkdown } from './section.ts';

function stepItem(
  { id, status, risk, summary, reason, loses, detail, changes }: StepSummary,
  isDryRun: boolean,
): Item {
  const planned = isDryRun
    ? [...changes.map(({ description }) => description), loses && `Risk: ${loses}`]
    : [];
  return {
    text: `Step ${id} (${[risk, statusWords(status)].filter(Boolean).join(', ')}): ${summary}`,
    notes: [reason && `Cause: ${reason}`, ...planned, detail].flatMap((text) => text || []),
  };
}

const lasted = ({ seconds, gone }: DeletionTiming): string =>
  `${age(seconds * 1000)}, ${gone ? 'until it was seen to be deleted' : 'when it was last seen'}`;

interface JustEnded {
  outcome: Outcome;
  route: Route;
  error: Section;
}

/** Prints one run as Markdown, with nothing cut. A run that has just ended knows more than its journal does. */
export function incidentNote(run: RunHistoryEntry, justEnded?: JustEnded): string {
  const { outcome, route = NO_ROUTE, error } = justEnded ?? {};
  const isDryRun = run.ended === 'dry-run';
  const { causes = [] } = run;
  const deletions = (run.deletions ?? []).toSorted(
    (a, b) => compareText(a.deletedAt, b.deletedAt) || b.seconds - a.seconds,
  );
  const [first] = deletions;
  const facts = [
    section('Run', [run.journal && `${run.run}, ${timeText(run.startedAt)}`]),
    ...originSections(run),
    section('Deleted', [first && `${label(first)}, ${timeText(first.deletedAt)}`]),
    section(causes.length > 0 ? 'Hung for' : 'Terminating for', [first && lasted(first)]),
    section('Result', [outcome ? verdictOf(outcome) : run.ended]),
  ].flatMap(({ title, items }) => items.map(({ text }) => `- **${title}:** ${prose(text)}\n`));
  const sections = [
    section(
      'Causes and evidence',
      causes.map(({ code, confidence, summary, evidence }) => ({
        text: `${code}, ${confidence}: ${summary}`,
        notes: evidence.map(evidenceText),
      })),
    ),
    section(
      'Steps',
      run.steps.map((step) => stepItem(step, isDryRun)),
    ),
    changedOrNothing(isDryRun ? { ...run, steps: [] } : run),
    ...(error ? [error] : []),
    section('Refused', outcome?.refused.map(({ reason, command }) => ({ text: reason, command })) ?? []),
    section(
      'No automatic step',
      outcome?.manual.map(({ code, confidence, summary }) => `${code}, ${confidence}: ${summary}`) ?? [],
    ),
    ...runSections(run, outcome, true),
    section(
      'Deletions',
      deletions.map(
        (each) =>
          deletions.length > 1 &&
          `${label(each)}: deleted ${timeText(each.deletedAt)}, Terminating for ${lasted(each)}`,
      ),
    ),
  ];
  return `## stuckctl ${code(commandText(run))}\n\n${facts.join('')}\n${sectionMarkdown(sections, route)}`.slice(
    0,
    -1,
  );
}

export function runNote(
  { command, outcome, error: failure }: Pick<EndedRun, 'command' | 'outcome' | 'error'>,
  route: Route,
): string {
  const error = section('Error', [[failure?.message, failure?.hint].filter(Boolean).join(' ')]);
  if (!outcome) return `## stuckctl ${code(command)}\n\n${sectionMarkdown([error], route)}`.slice(0, -1);
  const { run, startedAt, user = null, reason, journal, backups, source, scope } = outcome;
  const { context, server } = source;
  const about = { run, startedAt, user, reason, journal, backups, context, server };
  return incidentNote(
    { ...about, ...runSummaryOf(outcome), command, scope: scope.arguments, complete: true },
    { outcome, route, error },
  );
}

/** Prints a job summary: the note, and then as much of the remaining diagnosis as fits. */
export function runSummaryWithin(run: EndedRun, route: Route, maxBytes: number): string {
  const note = Buffer.from(runNote(run, route));
  if (note.length > maxBytes) {
    const notice = '\nThis note was cut to fit. For all of it, use `--report markdown=FILE`.\n';
    const kept = note.subarray(0, Math.max(0, maxBytes - notice.length));
    const end = kept.lastIndexOf('\n');
    return end < 0 ? '' : kept.subarray(0, end + 1) + notice;
  }
  const left = run.outcome && remainingDiagnosis(run.outcome);
  const diagnosis = left?.causes.length ? markdownWithin(left, route, maxBytes - note.length - 1) : '';
  return diagnosis ? `${note}\n${diagnosis}` : `${note}`;
}
