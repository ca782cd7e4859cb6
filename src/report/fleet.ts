import { type Report, stuckIn } from '../model/report.ts';
import type { Audit } from '../preflight/audit.ts';
import type { Route } from '../text/command.ts';
import { count, listOf } from '../text/phrases.ts';
import { wrap } from '../text/terminal.ts';
import { connected } from './connection.ts';
import { countDisks } from './disks.ts';
import type { Style } from './style.ts';
import { aligned } from './table.ts';

/** The result of one context: either a report or an error. */
export interface ClusterResult<R> {
  context: string;
  report?: R;
  error?: string;
}

interface Row {
  objects: number;
  complete: boolean;
  details: (string | false)[];
}

/** The document of `-o json` with --contexts. Scripts depend on it: add fields, never rename or drop one. */
export function fleetDocument<R>(clusters: ClusterResult<R>[], routeTo: (context: string) => Route): object {
  return {
    schemaVersion: 1,
    clusters: clusters.map((cluster) => connected(cluster, routeTo(cluster.context))),
  };
}

const codesOf = (causes: { code: string }[]): string => listOf([...new Set(causes.map(({ code }) => code))]);

export function diagnosisRow(report: Report): Row {
  const { objects, causes, coverage, disksAtRisk } = report;
  const stuck = stuckIn(report).length;
  const ignored = objects.filter(({ state }) => state === 'stuck').length - stuck;
  return {
    objects: stuck,
    complete: coverage.complete,
    details: [
      disksAtRisk.length > 0 && `${countDisks(disksAtRisk)} at risk`,
      codesOf(causes.filter((cause) => !cause.ignored)),
      ignored > 0 && `${ignored} ignored`,
    ],
  };
}

export function auditRow({ hazards, doubts, coverage }: Audit): Row {
  return {
    objects: new Set(hazards.flatMap(({ objects }) => objects.map(({ id }) => id))).size,
    complete: coverage.complete,
    details: [codesOf(hazards), doubts.length > 0 && count(doubts.length, 'doubt')],
  };
}

const RESULT_WIDTH = 'incomplete'.length;
const GAPS = 6;

/** `counted` is the title of the count column. In lower case, it is also the result of a cluster with a count above 0. */
export function fleetTable<R>(
  clusters: ClusterResult<R>[],
  counted: string,
  rowOf: (report: R) => Row,
  { chalk, width }: Style,
): string {
  const nameWidth = Math.min(
    Math.floor(width * 0.4),
    Math.max('CONTEXT'.length, ...clusters.map(({ context }) => context.length)),
  );
  const detailWidth = Math.max(16, width - nameWidth - RESULT_WIDTH - counted.length - GAPS);
  const rows = clusters.map(({ context, report, error = '' }) => {
    const cells = (result: string, amount: string, details: Row['details']): string[] => [
      wrap(context, nameWidth).join('\n'),
      result,
      amount,
      wrap(details.filter(Boolean).join('; '), detailWidth).join('\n'),
    ];
    if (!report) return cells(chalk.red('error'), '?', [error]);
    const { objects, complete, details } = rowOf(report);
    const result =
      objects > 0
        ? chalk.red(counted.toLowerCase())
        : complete
          ? chalk.green('clean')
          : chalk.yellow('incomplete');
    return cells(result, String(objects), [...details, !complete && 'not everything could be read']);
  });
  const [head = '', ...lines] = aligned(['CONTEXT', 'RESULT', counted, 'DETAIL'], rows);
  return `${[chalk.dim(head), ...lines].join('\n')}\n`;
}
