import { CommanderError } from 'commander';
import { messageOf, UserError } from '../model/errors.ts';
import { printable } from '../text/terminal.ts';
import { Exit, type ExitCode, type Io } from './io.ts';
import { createProgram } from './program.ts';

export async function main(argv: string[], given: Io): Promise<ExitCode> {
  let answered = false;
  const { stdout } = given;
  const watched: Io['stdout'] = Object.create(stdout, {
    write: {
      value(text: string) {
        answered = true;
        return stdout.write(text);
      },
    },
  });
  const io: Io = Object.create(given, { stdout: { value: watched } });
  // With -o json, stdout has exactly one document: the result, or the error if there is no result.
  const tell = async (error: string, hint?: string): Promise<void> => {
    if (answered || !WANTS_JSON.test(argv.join('\0'))) return;
    stdout.write((await import('../report/formats.ts')).json({ schemaVersion: 1, error, hint }));
  };
  let code: ExitCode = Exit.clean;
  const program = createProgram(io, (result) => {
    code = result;
  });
  try {
    await program.parseAsync(
      asKubectlReads(
        argv,
        program.commands.map((command) => command.name()),
      ),
      { from: 'user' },
    );
    return code;
  } catch (error) {
    // Commander has printed its own message.
    if (error instanceof CommanderError) {
      if (error.exitCode === 0) return Exit.clean;
      await tell(error.message.replace(/^error: /, ''));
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
    await tell(messageOf(error), hint);
    return Exit.couldNotRun;
  }
}

/** Matched against the raw arguments, because the error may be that they could not be parsed. */
const WANTS_JSON = /(^|\0)(-o[=\0]?|--output[=\0])json(\0|$)/;

const VALUED_FLAG =
  /^(-[nol]|--(kubeconfig|contexts?|cluster|user|namespace|as|as-group|as-uid|request-timeout|output|selector|release|cause))$/;

/** kubectl takes `-n=x`, and flags before the command. Commander takes neither. */
function asKubectlReads(argv: string[], commands: string[]): string[] {
  const end = argv.includes('--') ? argv.indexOf('--') : argv.length;
  const words = argv.flatMap((word, index) =>
    index < end && /^-[nolf]=/.test(word) ? [word.slice(0, 2), word.slice(3)] : word,
  );
  const at = words.findIndex(
    (word, index) => !word.startsWith('-') && !VALUED_FLAG.test(words[index - 1] ?? ''),
  );
  const command = words[at];
  return at > 0 && command && commands.includes(command) ? [command, ...words.toSpliced(at, 1)] : words;
}
