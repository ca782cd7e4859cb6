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
  /** No flag: a scan among many has no spinner, and ends after `deadline` milliseconds or on the signal. */
  unattended?: { deadline: number; signal?: AbortSignal };
}

export interface SourceFlags {
  from?: string;
  demo?: boolean;
}

/** The garbage collector can take 30 seconds to notice a new CRD. */
export const DEFAULT_STUCK_AFTER = 60_000;

/** Timers overflow past 2^31 milliseconds. */
const LONGEST = 24 * 86_400_000;

export function duration(text: string): number {
  const milliseconds = parseDuration(text);
  if (milliseconds === undefined)
    throw new InvalidArgumentError('Give a duration with a unit, such as 30s or 2m.');
  return milliseconds;
}

export function timeout(text: string): number {
  return Math.min(duration(text), LONGEST);
}

export function period(text: string): number {
  const milliseconds = timeout(text);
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

export function repeated(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

/** An empty value, as from an unset shell variable, would silently mean the current cluster. */
function filled(value: string): string {
  if (value === '') throw new InvalidArgumentError('It must not be empty.');
  return value;
}

export function outputOption(formats: readonly string[]): Option {
  return new Option('-o, --output <format>', 'output format').choices(formats).default('text');
}

/** For the commands that `withReports` runs. */
export function addReportFlags(command: Command): Command {
  return command
    .option(
      '--report <format=file>',
      'also write a report: junit, markdown, json or text (repeats)',
      repeated,
    )
    .option('--exit-zero', 'exit with 0 instead of 2 or 3');
}

export function addCommonFlags(command: Command): Command {
  return command
    .option('--catalog <file>', 'add your own finalizers, from a YAML file (repeats)', repeated)
    .option('--verbose', 'print each request and its outcome on stderr');
}

export function addClusterFlags(command: Command): Command {
  return addCommonFlags(command)
    .optionsGroup('Connection, as in kubectl:')
    .option('-n, --namespace <name>', 'the namespace of the scope or the targets')
    .option('-A, --all-namespaces', 'all namespaces')
    .option('--kubeconfig <file>', 'the kubeconfig to use', filled)
    .option('--context <name>', 'the context to use', filled)
    .option('--cluster <name>', 'the cluster entry to use', filled)
    .option('--user <name>', 'the user entry to use', filled)
    .option('--as <user>', 'impersonate a user', filled)
    .option('--as-group <group>', 'impersonate a group (repeats)', repeated)
    .option('--as-uid <uid>', 'impersonate a UID', filled)
    .option('--request-timeout <duration>', 'the deadline of each request (default: 30s)', (text) =>
      timeout(/^\d+$/.test(text) ? `${text}s` : text),
    );
}

export function addScopeFlags(command: Command): Command {
  return command
    .argument('[target...]', 'TYPE/NAME, or TYPE and names, as for kubectl')
    .option('-l, --selector <labels>', 'narrow the scope by label')
    .option('--cause <key|code>', 'only this cause, or those with this code (repeats)', repeated)
    .option('--release <name>', "the objects of this Helm release, in -n or the context's namespace", filled)
    .addOption(stuckAfterOption())
    .option('--from <path>', 'read a snapshot or a dump instead of a cluster; - is stdin', filled)
    .addOption(new Option('--demo', 'read the bundled recording').conflicts('from'));
}

export function stuckAfterOption(): Option {
  return new Option('--stuck-after <duration>', 'what has been terminating for less is only progressing')
    .argParser(duration)
    .default(DEFAULT_STUCK_AFTER, '60s');
}

/** Journals and incident notes are passed around, so it is masked like any other text in them. */
export const reasonOption = (): Option =>
  new Option('--reason <text>', 'why, for the journal and history').argParser((text) => {
    if (text.trim() === '') throw new InvalidArgumentError('It must not be empty.');
    return mask(text);
  });

export const timeoutOption = (description: string, minutes = 2): Option =>
  new Option('--timeout <duration>', description).argParser(timeout).default(minutes * 60_000, `${minutes}m`);

export function addContextsFlags(command: Command): Command {
  return command
    .addOption(
      new Option('--contexts <glob>', 'every context of the kubeconfig that matches (repeats)')
        .argParser(repeated)
        .conflicts(['context', 'cluster', 'from', 'demo']),
    )
    .addOption(
      new Option('--cluster-timeout <duration>', 'with --contexts, the deadline of each cluster')
        .argParser(period)
        .default(120_000, '2m'),
    );
}
