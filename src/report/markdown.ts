import type { Cause, Remedy, Report, ReportObject } from '../model/report.ts';
import { messageText, type Route, shellText } from '../text/command.ts';
import { age, count, label } from '../text/phrases.ts';
import { managerTexts } from './cause-text.ts';
import { diskSentence, disksAdvice, disksVerdict } from './disks.ts';
import { deletedAt } from './headline.ts';
import { code, codeBlock, prose } from './markdown-text.ts';
import { mermaid } from './mermaid.ts';
import { changeSentence, gapSentence, provenance, verdict } from './overview.ts';
import { RESCUE_OFFER, rescueScript } from './rescue-offer.ts';
import { TEARDOWN_TITLE, teardownTold } from './teardown.ts';

const MAX_OBJECTS = 10;
const MAX_NOTES = 30;

/** The report for a job summary, a ticket or a pull request. */
export function markdown(report: Report, route: Route): string {
  return markdownWithin(report, route, Number.POSITIVE_INFINITY);
}

/**
 * Leaves out whole sections until the report fits, and says so. The worst causes are the last to go.
 * Empty when not even the verdict fits.
 */
export function markdownWithin(report: Report, route: Route, maxBytes: number): string {
  const objects = new Map(report.objects.map((object) => [object.id, object]));
  const heading = block(
    `## stuckctl: ${verdict(report)}${report.disksAtRisk.length > 0 ? `; ${disksVerdict(report.disksAtRisk)}` : ''}`,
  );
  const source = block(prose(provenance(report)));
  const told = teardownTold(report);
  const teardown = told
    ? block(`### ${TEARDOWN_TITLE}`) +
      block(prose(told.advice)) +
      block(codeBlock('sh', told.commands.map((command) => shellText(command, route)).join('\n')))
    : '';
  const graph = report.causes.length > 0 ? block(codeBlock('mermaid', mermaid(report))) : '';
  const causes = report.causes.map((cause, index) => causeSection(cause, index, objects, report, route));
  const gaps = notes('Not read', report.coverage.gaps.map(gapSentence));
  const changes = notes(
    'Temporary changes still in the cluster',
    report.temporaryChanges.map(changeSentence),
  );
  const { disksAtRisk } = report;
  const rescue = rescueScript(report);
  const disks = [
    list(`### ${disksVerdict(disksAtRisk)}`, disksAtRisk.map(diskSentence).map(prose)),
    ...disksAdvice(disksAtRisk).map((advice) => block(prose(advice))),
    rescue ? block(RESCUE_OFFER) + block(codeBlock('sh', shellText(rescue, route))) : '',
  ].join('');
  const whole = [heading, source, teardown, disks, graph, ...causes, gaps, changes].join('');
  if (Buffer.byteLength(whole) <= maxBytes) return whole.slice(0, -1);

  const apology = (missing: number): string =>
    `This report was cut to fit${missing > 0 ? `, and leaves out ${count(missing, 'cause')}` : ''}. ` +
    'For all of it, use `--report markdown=FILE`.\n';
  let room = maxBytes - Buffer.byteLength(heading + apology(causes.length));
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
    apology(missing),
  ].join('');
}

function causeSection(
  cause: Cause,
  index: number,
  objects: ReadonlyMap<string, ReportObject>,
  { source }: Report,
  route: Route,
): string {
  const held = cause.holds.flatMap((id) => objects.get(id) ?? []);
  const heldLine = (object: ReportObject): string => {
    const waited = Date.parse(source.observedAt) - deletedAt(object);
    return `${code(label(object))}${Number.isNaN(waited) ? '' : `, terminating for ${age(waited)}`}`;
  };
  const keeps = cause.finalizers.length > 0 ? ` Keeps ${cause.finalizers.map(code).join(', ')}.` : '';
  return [
    block(`### ${index + 1}. ${cause.code}: ${code(label(cause.subject))}`),
    block(prose(cause.summary)),
    block(
      `Confidence: **${cause.confidence}**. Blocks ${count(cause.blocks.length, 'object')}.${keeps} Key: ${code(cause.key)}.`,
    ),
    list('**Holds**', firstOf(held, MAX_OBJECTS, heldLine)),
    list(
      '**Managed by**',
      managerTexts(
        cause,
        cause.blocks.flatMap((id) => objects.get(id) ?? []),
      ).map(prose),
    ),
    list(
      '**Why**',
      cause.evidence.map(({ text, source }) => prose(source ? `${text} (${source})` : text)),
    ),
    list('**Ruled out**', cause.ruledOut.map(prose)),
    ...cause.remedies.map((remedy, place) => remedySection(remedy, place, route)),
  ].join('');
}

function remedySection(
  { summary, risk, loses, command, message, automatic }: Remedy,
  index: number,
  route: Route,
): string {
  const how = automatic ? `${risk}, \`stuckctl unblock\` can apply it` : risk;
  return [
    block(`**${index === 0 ? 'Best fix' : 'Otherwise'}** (${how}): ${prose(summary)}`),
    loses ? block(`What is lost: ${prose(loses)}`) : '',
    message ? block(codeBlock('text', messageText(message))) : '',
    command ? block(codeBlock('sh', shellText(command, route))) : '',
  ].join('');
}

function notes(title: string, sentences: readonly string[]): string {
  return list(`### ${title}`, firstOf(sentences, MAX_NOTES, prose));
}

function firstOf<T>(items: readonly T[], limit: number, line: (item: T) => string): string[] {
  const rest = items.length > limit ? [`and ${count(items.length - limit, 'more', 'more')}`] : [];
  return [...items.slice(0, limit).map(line), ...rest];
}

function list(title: string, items: readonly string[]): string {
  return items.length > 0 ? block(title) + block(items.map((item) => `- ${item}`).join('\n')) : '';
}

function block(text: string | readonly string[]): string {
  return `${[text].flat().join('\n')}\n\n`;
}
