import type { Cause, Report } from '../model/report.ts';
import { type Route, shellText } from '../text/command.ts';
import { count, label } from '../text/phrases.ts';
import { causeFacts, fullSectionsIn } from './cause-sections.ts';
import { diskSentence, disksAdvice, disksVerdict } from './disks.ts';
import { code, codeBlock, prose } from './markdown-text.ts';
import { mermaid } from './mermaid.ts';
import { changeSentence, gapSentence, provenance, verdict } from './overview.ts';
import { RESCUE_OFFER, rescueScript } from './rescue-offer.ts';
import { firstOf, type Section, section, sectionMarkdown } from './section.ts';
import { TEARDOWN_TITLE, teardownAdvice } from './teardown.ts';

const MAX_NOTES = 30;

/** Prints the report for a job summary, a ticket or a pull request. */
export function markdown(report: Report, route: Route): string {
  return markdownWithin(report, route, Number.POSITIVE_INFINITY);
}

/**
 * Leaves out whole sections until the report fits, and says so. The worst cause is dropped last.
 * Returns an empty string if not even the verdict fits.
 */
export function markdownWithin(report: Report, route: Route, maxBytes: number): string {
  const sectionsOf = fullSectionsIn(report);
  const notes = (title: string, sentences: string[], most = MAX_NOTES): string =>
    sectionMarkdown([section(title, firstOf(sentences, most, 'the JSON report'))], route);
  const heading = block(
    `## stuckctl: ${verdict(report)}${report.disksAtRisk.length > 0 ? `; ${disksVerdict(report.disksAtRisk)}` : ''}`,
  );
  const source = block(prose(provenance(report)));
  const order = teardownAdvice(report);
  const teardown = order
    ? block(`### ${TEARDOWN_TITLE}`) +
      block(prose(order.advice)) +
      block(codeBlock('sh', order.commands.map((command) => shellText(command, route)).join('\n')))
    : '';
  const graph = report.causes.length > 0 ? block(codeBlock('mermaid', mermaid(report))) : '';
  const causes = report.causes.map((cause, index) => causeMarkdown(cause, index, sectionsOf(cause), route));
  const gaps = notes('Not read', report.coverage.gaps.map(gapSentence));
  const changes = notes(
    'Temporary changes still in the cluster',
    report.temporaryChanges.map(changeSentence),
  );
  const { disksAtRisk } = report;
  const rescue = rescueScript(report);
  const disks = [
    notes(disksVerdict(disksAtRisk), disksAtRisk.map(diskSentence), Infinity),
    ...disksAdvice(disksAtRisk).map((advice) => block(prose(advice))),
    rescue ? block(RESCUE_OFFER) + block(codeBlock('sh', shellText(rescue, route))) : '',
  ].join('');
  const whole = [heading, source, teardown, disks, graph, ...causes, gaps, changes].join('');
  if (Buffer.byteLength(whole) <= maxBytes) return whole.slice(0, -1);

  const notice = (missing: number): string =>
    `This report was cut to fit${missing > 0 ? `, and leaves out ${count(missing, 'cause')}` : ''}. ` +
    'For all of it, use `--report markdown=FILE`.\n';
  let room = maxBytes - Buffer.byteLength(heading + notice(causes.length));
  if (room < 0) return '';
  const take = (section: string): string => {
    const size = Buffer.byteLength(section);
    if (size > room) return '';
    room -= size;
    return section;
  };
  const [worst = '', ...others] = causes;
  const kept = {
    source: take(source),
    disks: take(disks),
    teardown: take(teardown),
    worst: take(worst),
    gaps: take(gaps),
    changes: take(changes),
    graph: take(graph),
    others: others.map(take),
  };
  const shown = [kept.worst, ...kept.others].filter((section) => section !== '');
  const missing = causes.length - shown.length;
  return [
    heading,
    kept.source,
    kept.teardown,
    kept.disks,
    kept.graph,
    ...shown,
    kept.gaps,
    kept.changes,
    notice(missing),
  ].join('');
}

function causeMarkdown(cause: Cause, index: number, sections: Section[], route: Route): string {
  return [
    block(`### ${index + 1}. ${cause.code}: ${code(label(cause.subject))}`),
    block(prose(cause.summary)),
    block(prose(causeFacts(cause))),
    sectionMarkdown(sections, route, (title) => `**${title}**`),
  ].join('');
}

function block(text: string | readonly string[]): string {
  return `${[text].flat().join('\n')}\n\n`;
}
