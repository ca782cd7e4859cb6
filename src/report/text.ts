import Table from 'cli-table3';
import type { CauseCode } from '../causes/code.ts';
import type { Cause, Evidence, Remedy, Report } from '../diagnosis/report.ts';
import { groupBy } from '../group-by.ts';
import { exceeds, highest } from '../remedies/risk.ts';
import { chainsOf, type Link } from './chain.ts';
import { coverageLines } from './coverage.ts';
import { age, count, label, listOf, qualifiedName } from './phrases.ts';
import { commandLine } from './shell.ts';
import { block, bullets, commandLines, type Style, WIDTH } from './style.ts';
import { printable, wrap } from './terminal.ts';

const TITLES: Record<CauseCode, string> = {
  'controller-missing': 'Controller is missing',
  'controller-down': 'Controller is down',
  'rbac-gap': 'Controller lacks a right',
  'stale-cache': 'A cache is stale',
  'invalid-owner-reference': 'Owner reference is invalid',
  'ownership-cycle': 'Objects wait on each other',
  'in-use': 'Still in use',
  'node-unreachable': 'Node is unreachable',
  'kubelet-error': 'Kubelet cannot finish',
  'drain-blocked': 'Drain is blocked',
  'webhook-unavailable': 'Webhook is unavailable',
  'admission-denied': 'Admission refuses',
  'conversion-unavailable': 'Conversion is unavailable',
  'apiservice-unavailable': 'An API is unavailable',
  'prerequisite-missing': 'Cleanup lacks something',
  'cleanup-needs-create': 'Cleanup cannot create',
  'controller-error': 'Cleanup fails',
  'controller-ignoring': 'Controller ignores it',
  paused: 'Paused',
  'deletion-protected': 'Protected from deletion',
  'recreate-loop': 'Dependents keep returning',
  'namespace-gone': 'Namespace is gone',
  unknown: 'Cause is unknown',
};

const MOST_LINKS = 12;
const MOST_CAUSES = 99;

/** `origin` holds the flags that read the same file again, when the report is not of a live cluster. */
export function text(report: Report, style: Style, origin: string[] = []): string {
  const chainOf = chainsOf(report);
  const deletedAt = new Map(
    report.objects.map(({ id, deletionTimestamp }) => [id, Date.parse(deletionTimestamp ?? '')]),
  );
  const ageOf = (cause: Cause): string =>
    age(
      Date.parse(report.source.observedAt) -
        cause.blocks.reduce((oldest, id) => Math.min(oldest, deletedAt.get(id) ?? oldest), Infinity),
    );
  const { causes } = report;
  const sections = [
    heading(report, style),
    causes.length > 3 ? overview(causes, ageOf) : [],
    ...causes
      .slice(0, MOST_CAUSES)
      .map((cause, index) => describe(cause, index + 1, ageOf(cause), chainOf(cause), style)),
    causes.length > MOST_CAUSES
      ? [`${count(causes.length - MOST_CAUSES, 'more cause')} can be seen with a target, or with -o json.`]
      : [],
    asides(report),
    coverageLines(report, style),
    nextStep(report, style, origin),
  ];
  return `${sections
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join('\n'))
    .join('\n\n')}\n`;
}

function heading({ objects, causes, source, scope, coverage }: Report, { chalk }: Style): string[] {
  const stuck = objects.filter(({ state }) => state === 'stuck').length;
  const verdict =
    stuck > 0
      ? chalk.bold.red(
          `${count(stuck, 'object is', 'objects are')} stuck, from ${count(causes.length, 'cause')}.`,
        )
      : coverage.complete
        ? chalk.bold.green('Nothing is stuck.')
        : chalk.bold.yellow('Nothing stuck was seen, but not everything could be read.');
  const where =
    source.type === 'dump'
      ? `${source.layout ?? 'dump'} of ${source.observedAt.slice(0, 16).replace('T', ' ')} UTC`
      : `context ${source.context}`;
  const read =
    source.type === 'dump'
      ? `${count(coverage.typesRead, 'type')} read`
      : `${coverage.typesRead} of ${coverage.typesTotal} types read`;
  return [verdict, ...wrap(`${where}, ${scope.description}, ${read}`, WIDTH).map((line) => chalk.dim(line))];
}

function overview(causes: Cause[], ageOf: (cause: Cause) => string): string[] {
  const blank = Object.fromEntries(
    [
      'top',
      'top-mid',
      'top-left',
      'top-right',
      'bottom',
      'bottom-mid',
      'bottom-left',
      'bottom-right',
      'left',
      'left-mid',
      'mid',
      'mid-mid',
      'right',
      'right-mid',
      'middle',
    ].map((part) => [part, '']),
  );
  // Without these styles cli-table3 writes colour codes into pipes.
  const table = new Table({
    head: ['#', 'CAUSE', 'CONFIDENCE', 'STUCK', 'AGE', 'SUBJECT'],
    chars: blank,
    colWidths: [3, 24, 11, 6, 5, 31],
    style: { head: [], border: [], 'padding-left': 0, 'padding-right': 1 },
  });
  causes.slice(0, MOST_CAUSES).forEach((cause, index) => {
    table.push([
      index + 1,
      cause.code,
      cause.confidence,
      cause.blocks.length,
      ageOf(cause),
      printable(qualifiedName(cause.subject)),
    ]);
  });
  return table
    .toString()
    .split('\n')
    .map((line) => line.trimEnd());
}

function describe(cause: Cause, number: number, waited: string, chain: Link[], style: Style): string[] {
  const { chalk } = style;
  const title = `${number}. ${TITLES[cause.code]}`;
  const tag = `${cause.code}, ${cause.confidence}, ${waited}`;
  const links =
    chain.length > MOST_LINKS
      ? [...chain.slice(0, MOST_LINKS / 2), undefined, ...chain.slice(-MOST_LINKS / 2)]
      : chain;

  return [
    `${chalk.bold(title)}${' '.repeat(Math.max(1, WIDTH - title.length - tag.length))}${chalk.dim(tag)}`,
    ...wrap(cause.summary, WIDTH - 3).map((line) => `   ${line}`),
    '',
    ...links.flatMap((link) =>
      link ? linkLines(link, cause, style) : `   ... ${chain.length - MOST_LINKS} more levels`,
    ),
    '',
    ...bullets(style, 'Why', evidenceTexts(cause.evidence)),
    ...bullets(style, 'Ruled out', cause.ruledOut),
    ...cause.remedies.flatMap((remedy, index) =>
      remedyLines(remedy, index === 0 ? 'Best fix' : 'Otherwise', style),
    ),
  ];
}

/** A quotation is followed by where it was said. Any other evidence names its source itself. */
export function evidenceTexts(evidence: Evidence[]): string[] {
  return evidence.map(({ text: seen, source }) =>
    seen.startsWith('"') && seen.endsWith('"') ? `${seen} (${source})` : seen,
  );
}

function linkLines({ siblingsFollow, objects, via, held }: Link, cause: Cause, { chalk }: Style): string[] {
  const [first] = objects;
  if (!first) return [];
  const levels = siblingsFollow.slice(-8);
  const rails = levels.map((more) => (more ? '│  ' : '   ')).join('');
  const branch = levels.length === 0 ? '' : `${rails.slice(0, -3)}${levels.at(-1) ? '├─ ' : '└─ '}`;
  const width = WIDTH - 3 - rails.length;
  const finalizers = held ? cause.finalizers.filter((name) => first.finalizers.includes(name)) : [];
  const name = `${label(first)}${objects.length > 1 ? `, and ${count(objects.length - 1, 'more', 'more')}` : ''}`;
  const aside = [first.state === 'live' && 'not being deleted', via && `inferred from ${via}`]
    .filter(Boolean)
    .join(', ');
  const inline = aside && name.length + aside.length + 4 <= width;
  const notes = [
    aside && !inline ? `(${aside})` : '',
    finalizers.length > 0 ? `finalizer ${listOf(finalizers)}` : '',
  ].filter(Boolean);
  return [
    ...wrap(name, width).map(
      (line, index) =>
        `   ${index === 0 ? branch : rails}${held ? chalk.bold(line) : line}${inline ? chalk.dim(`  (${printable(aside)})`) : ''}`,
    ),
    ...notes.flatMap((note) => wrap(note, width)).map((line) => `   ${rails}${chalk.dim(line)}`),
  ];
}

export function remedyLines(
  { summary, risk, loses, command, automatic }: Remedy,
  heading: string,
  style: Style,
): string[] {
  // The commands of an automatic remedy are long and guarded, and `unblock --dry-run` shows them.
  const commands = command?.split('\n') ?? [];
  const shown =
    automatic && commands.some((line) => line.length > 140) ? [] : commands.slice(0, automatic ? 3 : 2);
  return [
    ...block(style, heading, [risk === 'repair' && !automatic ? summary : `${summary} [${risk}]`, loses]),
    ...shown.flatMap((line) => commandLines(style, line, 14)),
    ...(shown.length > 0 && shown.length < commands.length
      ? block(style, '', ['(-o json has the commands for the others)'])
      : []),
  ];
}

function asides({ objects, temporaryChanges, edges }: Report): string[] {
  const progressing = objects.filter(({ state, causes }) => state === 'progressing' && causes.length === 0);
  const awaited = new Set(edges.map(({ to }) => to));
  const live = objects.filter(({ state, id }) => state === 'live' && !awaited.has(id));
  const notes = [
    ...(progressing.length > 0
      ? [`Still being deleted, and not yet stuck: ${listOf(progressing.map(label))}.`]
      : []),
    ...(live.length > 0 ? [`Not being deleted: ${listOf(live.map(label))}.`] : []),
    ...[...groupBy(temporaryChanges, ({ run }) => run)].map(([run, changes]) => {
      const what = listOf(
        changes.map(({ object, summary }) => `${label(object)} (${summary})`),
        4,
      );
      return changes.every(({ abandoned }) => abandoned)
        ? `Left behind by unblock run ${run}: ${what}. The next unblock takes that back.`
        : `Temporary changes of unblock run ${run}, which is still going or has just died: ${what}. If it died, the next unblock takes them back.`;
    }),
  ];
  return notes.flatMap((note) => wrap(note, WIDTH));
}

function nextStep({ causes, scope }: Report, style: Style, origin: string[]): string[] {
  const risks = causes.flatMap(({ remedies }) => remedies.find(({ automatic }) => automatic)?.risk ?? []);
  const [first] = causes;
  if (!first) return [];
  // Nobody is nudged toward data-loss: the dry run lists such steps as held back.
  const risk = highest(risks.filter((each) => !exceeds(each, 'skip-cleanup')));
  const command =
    risks.length > 0
      ? commandLine(
          'stuckctl',
          'unblock',
          ...scope.arguments,
          ...origin,
          ...(risk === 'repair' ? [] : ['--max-risk', risk]),
          '--dry-run',
        )
      : commandLine('stuckctl', 'explain', first.code);
  const [line = '', ...rest] = commandLines(
    risks.length > 0 ? style : { ...style, connection: '' },
    command,
    6,
  );
  return [`${style.chalk.bold('Next:')}${line.replace(' '.repeat(5), '')}`, ...rest];
}
