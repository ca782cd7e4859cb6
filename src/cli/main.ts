import { type Command, CommanderError } from 'commander';
import { messageOf, UserError } from '../model/errors.ts';
import { printable } from '../text/terminal.ts';
import { Exit, type ExitCode, type Io } from './io.ts';
import { createProgram } from './program.ts';

export async function main(argv: string[], processIo: Io): Promise<ExitCode> {
  let hasWrittenStdout = false;
  const { stdout } = processIo;
  const trackedStdout: Io['stdout'] = Object.create(stdout, {
    write: {
      value(text: string) {
        hasWrittenStdout = true;
        return stdout.write(text);
      },
    },
  });
  const io: Io = Object.create(processIo, { stdout: { value: trackedStdout } });
  // With -o json, stdout has exactly one document: the result, or the error if there is no result.
  const printJsonError = async (error: string, hint?: string): Promise<void> => {
    if (hasWrittenStdout || !WANTS_JSON.test(argv.join('\0'))) return;
    stdout.write((await import('../report/formats.ts')).json({ schemaVersion: 1, error, hint }));
  };
  let code: ExitCode = Exit.clean;
  const program = createProgram(io, (result) => {
    code = result;
  });
  try {
    await program.parseAsync(normalizeArguments(argv, program.commands), { from: 'user' });
    return code;
  } catch (error) {
    // Commander has printed its own message.
    if (error instanceof CommanderError) {
      if (error.exitCode === 0) return Exit.clean;
      await printJsonError(error.message.replace(/^error: /, ''));
      return Exit.couldNotRun;
    }
    const hint =
      error instanceof UserError
        ? error.hint
        : 'This is a bug in stuckctl. Rerun with --verbose for a stack trace.';
    const trace =
      !(error instanceof UserError) && argv.includes('--verbose') && error instanceof Error
        ? error.stack
        : undefined;
    const lines = [`error: ${messageOf(error)}`, trace ?? hint].flatMap((text) => text?.split('\n') ?? []);
    io.stderr.write(`${lines.map(printable).join('\n')}\n`);
    await printJsonError(messageOf(error), hint);
    return Exit.couldNotRun;
  }
}

/** Matched against the raw arguments, because the error may be that they could not be parsed. */
const WANTS_JSON = /(^|\0)(-o[=\0]?|--output[=\0])json(\0|$)/;

const TYPE_AND_NAME = /^\w[\w.-]*\//;

/**
 * Rewrites the arguments into a form that commander accepts. Like kubectl, stuckctl takes `-n=x` and flags before the
 * command. TYPE/NAME with no command runs diagnose.
 */
function normalizeArguments(argv: string[], commands: readonly Command[]): string[] {
  const end = argv.includes('--') ? argv.indexOf('--') : argv.length;
  const words = argv.flatMap((word, index) =>
    index < end && /^-[nolf]=/.test(word) ? [word.slice(0, 2), word.slice(3)] : word,
  );
  const flagsWithValue = commands
    .flatMap(({ options }) => options.filter(({ required }) => required))
    .flatMap(({ short, long }) => [short, long]);
  let position = 0;
  while (words[position]?.startsWith('-')) position += flagsWithValue.includes(words[position]) ? 2 : 1;
  const first = words[position];
  if (first === undefined) return words;

  const isCommand = (word: string): boolean => commands.some((command) => command.name() === word);
  // The word is probably the value of a mistyped flag, which commander then reports.
  if (position > 0 && !isCommand(first) && words.slice(position).some(isCommand)) return words;
  // Require the slash. A bare word may be a mistyped command, which must not reach a cluster.
  return TYPE_AND_NAME.test(first) ? ['diagnose', ...words] : [first, ...words.toSpliced(position, 1)];
}
