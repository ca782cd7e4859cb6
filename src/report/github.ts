import { groupBy } from '../model/group-by.ts';
import type { Cause, Report } from '../model/report.ts';
import { type Route, shellText } from '../text/command.ts';
import { count, label, listOf } from '../text/phrases.ts';
import { causeFacts, fixSections } from './cause-sections.ts';
import { diskSentence, disksAdvice, disksVerdict } from './disks.ts';
import { clipped } from './document-text.ts';
import { type Headline, headlinesOf } from './headline.ts';
import { changeSentence } from './overview.ts';
import { rescueOffer } from './rescue-offer.ts';
import { type EndedRun, findingsOf } from './run-findings.ts';
import { sectionPlain } from './section.ts';
import { TEARDOWN_TITLE, teardownAdvice } from './teardown.ts';

/** GitHub shows this many annotations of one level for a step, and drops the rest. */
const MAX_ANNOTATIONS = 10;
const TITLE_WIDTH = 200;
const LINE_WIDTH = 1000;

/** Prints workflow commands: an error for each root cause, and a warning for each other problem. */
export function annotations(report: Report, route: Route, most: number = MAX_ANNOTATIONS): string {
  const { coverage, temporaryChanges, disksAtRisk } = report;
  const causes = report.causes.filter(({ ignored }) => !ignored);
  const [headlineOf, teardown] = [headlinesOf(report), teardownAdvice(report)];
  const shown = causes.length > most ? causes.slice(0, most - 1) : causes;
  const commands = shown.map((cause) => causeAnnotation(cause, headlineOf(cause), route));
  if (teardown)
    commands.unshift(
      command('notice', TEARDOWN_TITLE, [
        teardown.advice,
        ...teardown.commands.map((each) => shellText(each, route)),
      ]),
    );
  if (shown.length < causes.length) {
    const title = count(causes.length - shown.length, 'more cause');
    commands.push(command('error', title, ['See the job summary.']));
  }
  if (disksAtRisk.length > 0) {
    const lines = [
      ...disksAdvice(disksAtRisk),
      ...disksAtRisk.slice(0, MAX_ANNOTATIONS).map(diskSentence),
      ...rescueOffer(report, route),
    ];
    commands.push(command('warning', disksVerdict(disksAtRisk), lines));
  }
  if (!coverage.complete) {
    const resources = [...new Set(coverage.gaps.map((gap) => gap.resource))];
    const message = `Not read: ${listOf(resources, 5) || 'part of the cluster'}.`;
    commands.push(command('warning', 'the scan is incomplete', [message]));
  }
  const abandoned = temporaryChanges.filter((change) => change.abandoned);
  if (abandoned.length > 0) {
    const title = `${count(abandoned.length, 'temporary change')} left behind`;
    commands.push(command('warning', title, abandoned.slice(0, 3).map(changeSentence)));
  }
  return commands.join('');
}

/** Findings of one type share an annotation, and come first, so that GitHub drops none of them. */
export function runAnnotations(run: EndedRun, route: Route): string {
  const { diagnosis, findings } = findingsOf(run, route);
  const own = [...groupBy(findings, ({ level, type }) => `${level} ${type}`).values()].flatMap(
    ([first, ...rest]) => {
      if (!first) return [];
      if (rest.length === 0) return command(first.level, first.title, first.lines);
      const shown = [first, ...rest].slice(0, MAX_ANNOTATIONS);
      return command(
        first.level,
        `${first.title}, and ${rest.length} more`,
        shown.map(({ title, lines }) => `${title}. ${lines.join(' ')}`),
      );
    },
  );
  const errors = own.filter((line) => line.startsWith('::error')).length;
  return own.join('') + (diagnosis ? annotations(diagnosis, route, MAX_ANNOTATIONS - errors) : '');
}

function causeAnnotation(cause: Cause, { top }: Headline, route: Route): string {
  return command('error', `${label(top)} is stuck (${cause.code})`, [
    cause.summary,
    causeFacts(cause),
    ...sectionPlain(fixSections(cause.remedies, true), route).filter((line) => line !== ''),
  ]);
}

function command(level: 'error' | 'warning' | 'notice', title: string, lines: readonly string[]): string {
  const property = clipped(`stuckctl: ${title}`, TITLE_WIDTH).replace(/[%:,]/g, encodeURIComponent);
  const message = lines.map((line) => clipped(line, LINE_WIDTH).replaceAll('%', '%25')).join('%0A');
  return `::${level} title=${property}::${message}\n`;
}
