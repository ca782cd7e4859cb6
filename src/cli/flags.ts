import { type Command, InvalidArgumentError, Option } from 'commander';
import type { ListenAddress } from '../monitor/server.ts';
import { mask } from '../snapshot/mask.ts';
import { parseDuration } from './duration.ts';

export interface ClusterFlags {
  kubeconfig?: string;
  context?: string;
  cluster?: string;
  user?: string;
  as?: string;
  asGroup?: string[];
  asUid?: string;
  requestTimeout?: number;
  namespace?: string;
  allNamespaces?: boolean;
  catalog?: string[];
  verbose?: boolean;
  /** Not a flag. Set for one scan of many: it shows no spinner, and stops after `deadline` ms or on `signal`. */
  unattended?: { deadline: number; signal?: AbortSignal };
}

export interface SourceFlags {
  from?: string;
  demo?: boolean;
}

/** The garbage collector can take 30 seconds to notice a new CRD. */
export const DEFAULT_STUCK_AFTER = 60_000;

/** Node's timers overflow above 2^31 milliseconds. */
const MAX_TIMEOUT_MS = 24 * 86_400_000;

export function durationArgument(text: string): number {
  const milliseconds = parseDuration(text);
  if (milliseconds === undefined)
    throw new InvalidArgumentError('Give a duration with a unit, such as 30s or 2m.');
  return milliseconds;
}

export function timeoutArgument(text: string): number {
  return Math.min(durationArgument(text), MAX_TIMEOUT_MS);
}

export function positiveDurationArgument(text: string): number {
  const milliseconds = timeoutArgument(text);
  if (milliseconds < 1) throw new InvalidArgumentError('It must be longer than 0s.');
  return milliseconds;
}

export function listenAddress(text: string): ListenAddress {
  const [, bracketed, plain, port] = /^(?:\[([\da-f:.]+)\]|([\w.-]*)):(\d{1,5})$/i.exec(text) ?? [];
  if (!(Number(port) <= 65_535))
    throw new InvalidArgumentError('Give a host and a port, such as 127.0.0.1:9464.');
  return { host: bracketed ?? (plain || undefined), port: Number(port) };
}

export function wholeNumber(text: string): number {
  if (!/^\d{1,15}$/.test(text)) throw new InvalidArgumentError('Give a whole number, such as 20.');
  return Number(text);
}

export function collectRepeated(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

/** Rejects an empty value: an unset shell variable would otherwise select the current cluster. */
function nonEmptyValue(value: string): string {
  if (value === '') throw new InvalidArgumentError('It must not be empty.');
  return value;
}

export function outputOption(formats: readonly string[]): Option {
  return new Option('-o, --output <format>', 'output format').choices(formats).default('text');
}

/** Adds the flags of the commands that run through `withReports`. */
export function addReportFlags(command: Command): Command {
  return command
    .option(
      '--report <format=file>',
      'also write a report: junit, markdown, json or text (repeatable)',
      collectRepeated,
    )
    .option('--exit-zero', 'exit with 0 instead of 2 or 3');
}

export function addCommonFlags(command: Command): Command {
  return command
    .option('--catalog <file>', 'YAML file that describes your own finalizers (repeatable)', collectRepeated)
    .option('--verbose', 'print each API request and its result on stderr');
}

export function addClusterFlags(command: Command): Command {
  return addCommonFlags(command)
    .optionsGroup('Connection, as in kubectl:')
    .option('-n, --namespace <name>', 'the namespace to use')
    .option('-A, --all-namespaces', 'all namespaces')
    .option('--kubeconfig <file>', 'the kubeconfig to use', nonEmptyValue)
    .option('--context <name>', 'the context to use', nonEmptyValue)
    .option('--cluster <name>', 'the cluster entry to use', nonEmptyValue)
    .option('--user <name>', 'the user entry to use', nonEmptyValue)
    .option('--as <user>', 'impersonate a user', nonEmptyValue)
    .option('--as-group <group>', 'impersonate a group (repeatable)', collectRepeated)
    .option('--as-uid <uid>', 'impersonate a UID', nonEmptyValue)
    .option('--request-timeout <duration>', 'time limit for each request (default: 30s)', (text) =>
      timeoutArgument(/^\d+$/.test(text) ? `${text}s` : text),
    );
}

export function addScopeFlags(command: Command): Command {
  return command
    .argument('[target...]', 'TYPE/NAME, or TYPE and names, as for kubectl')
    .option('-l, --selector <labels>', 'only objects with these labels')
    .option('--cause <key|code>', 'only causes with this key or code (repeatable)', collectRepeated)
    .option(
      '--release <name>',
      "only objects of this Helm release (in -n, or the context's namespace)",
      nonEmptyValue,
    )
    .addOption(stuckAfterOption())
    .option('--from <path>', 'read a snapshot or dump instead of a cluster; - for stdin', nonEmptyValue)
    .addOption(new Option('--demo', 'read a built-in example instead of a cluster').conflicts('from'));
}

export function stuckAfterOption(): Option {
  return new Option('--stuck-after <duration>', 'how long an object must be Terminating to count as stuck')
    .argParser(durationArgument)
    .default(DEFAULT_STUCK_AFTER, '60s');
}

/** The reason is masked like all other text in journals and incident notes, because people share them. */
export const reasonOption = (): Option =>
  new Option('--reason <text>', 'a note to record in the journal and history').argParser((text) => {
    if (text.trim() === '') throw new InvalidArgumentError('It must not be empty.');
    return mask(text);
  });

export const whyOption = (): Option =>
  new Option('--why', 'show each change as a kubectl command, and every object affected');

export const timeoutOption = (description: string, minutes = 2): Option =>
  new Option('--timeout <duration>', description)
    .argParser(timeoutArgument)
    .default(minutes * 60_000, `${minutes}m`);

export function addContextsFlags(command: Command): Command {
  return command
    .addOption(
      new Option('--contexts <glob>', 'check every kubeconfig context that matches (repeatable)')
        .argParser(collectRepeated)
        .conflicts(['context', 'cluster', 'from', 'demo']),
    )
    .addOption(
      new Option('--cluster-timeout <duration>', 'with --contexts, time limit for each cluster')
        .argParser(positiveDurationArgument)
        .default(120_000, '2m'),
    );
}
