export type Program = 'kubectl' | 'helm' | 'stuckctl' | 'jq' | 'grep' | 'paste' | 'date';

/** A shell word. The parts of an array are joined into one word. */
export type ShellWord = string | readonly (string | { outputOf: Command['lines'] })[];

export interface ProgramCall {
  program: Program;
  args: readonly ShellWord[];
}

/** A comment, or a pipeline that usually has one call. */
export interface ShellLine {
  calls: readonly ProgramCall[];
  comment?: string;
}

/** A command for the user to paste into a shell. Printing it needs a `Route`, which adds the connection flags. */
export class Command {
  readonly lines: readonly ShellLine[];

  constructor(lines: readonly ShellLine[]) {
    this.lines = lines;
  }

  toString(): never {
    throw new Error('a command was printed without its connection flags');
  }

  toJSON(): never {
    return this.toString();
  }
}

type Arguments = (ShellWord | undefined)[];

const definedWords = (args: Arguments): ShellWord[] => args.filter((word) => word !== undefined);

export const invoke = (program: Program, ...args: Arguments): Command =>
  new Command([{ calls: [{ program, args: definedWords(args) }] }]);

export const comment = (text: string): Command => new Command([{ calls: [], comment: text }]);

export const callsOf = ({ lines }: Command): ProgramCall[] => lines.flatMap(({ calls }) => calls);

export const pipe = (...commands: Command[]): Command => new Command([{ calls: commands.flatMap(callsOf) }]);

/** Returns the word `PREFIX"$(COMMAND)"`. */
export const outputOf = ({ lines }: Command, ...prefix: string[]): ShellWord => [
  ...prefix,
  { outputOf: lines },
];

/** Appends arguments to a command that has a single call. */
export const withArguments = (command: Command, ...more: Arguments): Command =>
  pipe(...callsOf(command).map(({ program, args }) => invoke(program, ...args, ...more)));

/** Joins commands into one that runs them in order. */
export function script(commands: [Command, ...Command[]] | [...Command[], Command]): Command;
export function script(commands: Command[]): Command | undefined;
export function script(commands: Command[]): Command | undefined {
  return commands.length > 0 ? new Command(commands.flatMap(({ lines }) => lines)) : undefined;
}

/** Returns a key that is equal for identical commands. */
export const commandKey = ({ lines }: Command): string => JSON.stringify(lines);

export const distinctCommands = (commands: Command[]): Command[] => [
  ...new Map(commands.map((command) => [commandKey(command), command])).values(),
];

/** A text and a command to send to someone else. They have their own kubeconfig, so no connection flags are added. */
export class Message {
  readonly text: readonly string[];
  readonly command: Command;

  constructor(text: readonly string[], command: Command) {
    this.text = text;
    this.command = command;
  }
}
