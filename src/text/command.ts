import type { Command, Message, ProgramCall, ShellLine, ShellWord } from '../model/command.ts';
import { quote } from './shell.ts';

/** The program name and flags that make a printed command reach the same cluster. */
export interface Route {
  /** `stuckctl`, or `kubectl stuck`. */
  program: string;
  /** The connection flags that were given, by kubectl's names. */
  connection: readonly (readonly [name: string, value: string])[];
}

/** The route of a command that someone else will run, or that needs no cluster. */
export const NO_ROUTE: Route = { program: 'stuckctl', connection: [] };

/** Helm's names for kubectl's flags. Helm has no --cluster or --user, and rightly refuses to run with them. */
const HELM_FLAGS: Record<string, string> = {
  context: 'kube-context',
  as: 'kube-as-user',
  'as-group': 'kube-as-group',
};

export const helmFlagsOf = (connection: Route['connection']): string[] =>
  connection.map(([name, value]) => `--${HELM_FLAGS[name] ?? name}=${value}`);

function wordText(word: ShellWord, route: Route): string {
  if (typeof word === 'string') return quote(word);
  return word
    .map((part) =>
      typeof part === 'string' ? quote(part) : `"$(${shellText({ lines: part.outputOf }, route)})"`,
    )
    .join('');
}

function callWords({ program, args }: ProgramCall, route: Route): string[] {
  const words = args.map((word) => wordText(word, route));
  const { connection } = route;
  const flags = (
    program === 'helm' ? helmFlagsOf(connection) : connection.map(([name, value]) => `--${name}=${value}`)
  ).map(quote);
  if (program === 'kubectl') return [program, ...flags, ...words];
  if (program === 'stuckctl') return [route.program, ...words, ...flags];
  return [program, ...words, ...(program === 'helm' ? flags : [])];
}

/** Returns the quoted words of a line, with the connection flags of the diagnosed cluster. */
export function shellWords({ calls, comment }: ShellLine, route: Route): string[] {
  if (comment !== undefined) return [`# ${comment}`];
  return calls.flatMap((call, index) => [...(index > 0 ? ['|'] : []), ...callWords(call, route)]);
}

export function shellText({ lines }: Pick<Command, 'lines'>, route: Route): string {
  return lines.map((line) => shellWords(line, route).join(' ')).join('\n');
}

export const messageText = ({ text, command }: Message): string =>
  [...text, shellText(command, NO_ROUTE)].join('\n');
