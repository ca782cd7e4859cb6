import type { Report } from '../model/report.ts';
import { type Route, shellText } from '../text/command.ts';
import { label } from '../text/phrases.ts';
import { causeFacts, fullSectionsIn } from './cause-sections.ts';
import { diskSentence, disksAdvice } from './disks.ts';
import { clipped, documentText } from './document-text.ts';
import { changeSentence, gapSentence, provenance, verdict } from './overview.ts';
import { rescueOffer } from './rescue-offer.ts';
import { type EndedRun, findingsOf } from './run-findings.ts';
import { sectionPlain } from './section.ts';
import { TEARDOWN_TITLE, teardownAdvice } from './teardown.ts';

const NAME_WIDTH = 200;

interface TestCase {
  name: string;
  /** The XML inside the element. Empty for a pass. */
  outcome: string;
}

/** Prints a failure for each cause, and a skipped case for each gap or disk at risk. A clean scan is one pass. */
export function junit(report: Report, route: Route): string {
  const log = [
    `${verdict(report)}.`,
    provenance(report),
    ...report.temporaryChanges.map(changeSentence),
    ...rescueOffer(report, route),
  ];
  return suite(casesOf(report, route), 'nothing is stuck', log, report.source.observedAt);
}

/** Prints a run as JUnit, with a failure if and only if the run failed. `log` is the run as text. */
export function runJunit(run: EndedRun, route: Route, log: string): string {
  const { diagnosis, findings } = findingsOf(run, route);
  const cases = findings.map(({ level, type, title, lines }): TestCase => {
    if (level === 'error') return failure(title, type, lines);
    return level === 'warning' ? skip(title, lines.join(' ')) : { name: title, outcome: '' };
  });
  return suite(
    [...(diagnosis ? casesOf(diagnosis, route) : []), ...cases],
    run.command,
    log.trimEnd().split('\n'),
    run.at,
  );
}

function casesOf(report: Report, route: Route): TestCase[] {
  const sectionsOf = fullSectionsIn(report);
  const teardown = teardownAdvice(report);
  const order = teardown
    ? [
        `${TEARDOWN_TITLE}. ${teardown.advice}`,
        ...teardown.commands.map((command) => `  ${shellText(command, route)}`),
        '',
      ]
    : [];
  const averted = new Set(report.teardown?.averts);
  const failures = report.causes
    .filter(({ ignored }) => !ignored)
    .map((cause) =>
      failure(
        `${cause.code}: ${label(cause.subject)}`,
        cause.code,
        // GitLab shows only the body of a failure, so the summary is repeated there.
        [
          ...(averted.has(cause.id) ? order : []),
          cause.summary,
          causeFacts(cause),
          ...sectionPlain(sectionsOf(cause), route),
        ],
        cause.summary,
      ),
    );
  const skips = report.coverage.gaps.map((gap) => skip(`read ${gap.resource}`, gapSentence(gap)));
  if (skips.length === 0 && !report.coverage.complete) {
    skips.push(skip('read everything', 'Not everything could be read.'));
  }
  for (const { code, subject, summary } of report.causes.filter(({ ignored }) => ignored))
    skips.push(skip(`${code}: ${label(subject)}`, `Ignored. ${summary}`));
  // Use a skipped case, because a recent deletion must not fail the build.
  for (const disk of report.disksAtRisk)
    skips.push(
      skip(
        `disk at risk: ${disk.volume ?? disk.claim?.name}`,
        [`${diskSentence(disk)}.`, ...disksAdvice([disk])].join(' '),
      ),
    );
  return [...failures, ...skips];
}

function suite(found: TestCase[], pass: string, log: string[], time: string): string {
  // Jenkins fails a build whose report has no cases.
  const cases = found.length > 0 ? found : [{ name: pass, outcome: '' }];
  const number = (element: string): number =>
    cases.filter(({ outcome }) => outcome.startsWith(`<${element} `)).length;
  const totals = `tests="${cases.length}" failures="${number('failure')}" errors="0"`;
  // The JUnit schema wants a timestamp with no zone.
  const timestamp = new Date(time).toISOString().slice(0, 19);
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites name="stuckctl" ${totals}>`,
    `  <testsuite name="stuckctl" ${totals} skipped="${number('skipped')}" time="0" timestamp="${timestamp}">`,
    ...withUniqueNames(cases).map(({ name, outcome }) => {
      const open = `    <testcase classname="stuckctl" name="${escaped(name)}" time="0"`;
      return outcome === '' ? `${open}/>` : `${open}>\n      ${outcome}\n    </testcase>`;
    }),
    `    <system-out>${log.map(escaped).join('\n')}</system-out>`,
    '  </testsuite>',
    '</testsuites>\n',
  ].join('\n');
}

function failure(
  name: string,
  type: string,
  lines: readonly string[],
  message: string = lines[0] ?? name,
): TestCase {
  return {
    name,
    outcome: `<failure type="${type}" message="${escaped(message)}">${lines.map(escaped).join('\n')}</failure>`,
  };
}

function skip(name: string, message: string): TestCase {
  return { name, outcome: `<skipped message="${escaped(message)}"/>` };
}

/** GitLab drops a case whose name it has seen. Cause ids would be unique, but they change from run to run. */
function withUniqueNames(cases: readonly TestCase[]): TestCase[] {
  const taken = new Set<string>();
  const repeats = new Map<string, number>();
  return cases.map((testCase) => {
    const base = clipped(testCase.name, NAME_WIDTH);
    let name = base;
    while (taken.has(name)) {
      repeats.set(base, (repeats.get(base) ?? 1) + 1);
      name = `${base} (${repeats.get(base)})`;
    }
    taken.add(name);
    return { ...testCase, name };
  });
}

const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;' };

function escaped(text: string): string {
  return (
    documentText(text)
      // Jenkins and GitLab would attach the file that such a marker names.
      .replace(/\[\[(?=ATTACHMENT\|)/g, '[[ ')
      .replace(/[&<>"]/g, (char) => ENTITIES[char] ?? char)
  );
}
