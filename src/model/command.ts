export type Program = 'kubectl' | 'helm' | 'stuckctl' | 'jq' | 'grep' | 'paste' | 'date';

/** The parts of an array make one word. */
export type Word = string | readonly (string | { outputOf: Command['lines'] })[];

export interface Call {
  program: Program;
  args: readonly Word[];
}

/** A pipeline, most often of one call, or else a comment. */
export interface Line {
  calls: readonly Call[];
  comment?: string;
}

/** What a person may paste into a shell. It has no text until a route says which cluster it is for. */
export class Command {
  readonly lines: readonly Line[];

  constructor(lines: readonly Line[]) {
    this.lines = lines;
  }

  toString(): never {
    throw new Error('a command was printed without its connection flags');
  }

  toJSON(): never {
    return this.toString();
  }
}

type Arguments = (Word | undefined)[];

const given = (args: Arguments): Word[] => args.filter((word) => word !== undefined);

export const invoke = (program: Program, ...args: Arguments): Command =>
  new Command([{ calls: [{ program, args: given(args) }] }]);

export const comment = (text: string): Command => new Command([{ calls: [], comment: text }]);

export const callsOf = ({ lines }: Command): Call[] => lines.flatMap(({ calls }) => calls);

export const pipe = (...commands: Command[]): Command => new Command([{ calls: commands.flatMap(callsOf) }]);

/** `PREFIX"$(COMMAND)"` */
export const outputOf = ({ lines }: Command, ...prefix: string[]): Word => [...prefix, { outputOf: lines }];

/** For a command of one call. */
export const withArguments = (command: Command, ...more: Arguments): Command =>
  pipe(...callsOf(command).map(({ program, args }) => invoke(program, ...args, ...more)));

/** One after the other. */
export function script(commands: [Command, ...Command[]] | [...Command[], Command]): Command;
export function script(commands: Command[]): Command | undefined;
export function script(commands: Command[]): Command | undefined {
  return commands.length > 0 ? new Command(commands.flatMap(({ lines }) => lines)) : undefined;
}

/** The same for commands that do the same. */
export const keyOf = ({ lines }: Command): string => JSON.stringify(lines);

export const distinctCommands = (commands: Command[]): Command[] => [
  ...new Map(commands.map((command) => [keyOf(command), command])).values(),
];

/** A text to send to someone else, and a command for them. Their kubeconfig is another, so it takes no route. */
export class Message {
  readonly text: readonly string[];
  readonly command: Command;

  constructor(text: readonly string[], command: Command) {
    this.text = text;
    this.command = command;
  }
}
