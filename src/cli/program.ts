import { Argument, Command } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { printable } from '../text/terminal.ts';
import { declareDeleting } from './commands/deleting.ts';
import { declareDiagnosing } from './commands/diagnosing.ts';
import { declareForecasting } from './commands/forecasting.ts';
import { declareReference } from './commands/reference.ts';
import { declareWriting } from './commands/writing.ts';
import { Exit, type ExitCode, type Io } from './io.ts';

/** Declares the commands. A command's code is loaded only when it runs, so that --help starts quickly. */
export function createProgram(io: Io, finish: (code: ExitCode) => void): Command {
  const examples = (...pairs: [comment: string, args: string][]): string =>
    `\nExamples:\n${pairs.map(([comment, args]) => `  # ${comment}\n  ${args.replace('$0', io.program)}`).join('\n\n')}`;

  const program = new Command(io.program)
    .description('Find out why Kubernetes objects are stuck in Terminating, and fix the cause.')
    .version(manifest.version)
    .exitOverride()
    .configureOutput({
      writeOut: (text) => io.stdout.write(text),
      writeErr: (text) => io.stderr.write(text),
      outputError: (text, write) => write(text.split('\n').map(printable).join('\n')),
    })
    .showHelpAfterError('Add --help to see the usage.')
    .addHelpText(
      'after',
      examples(
        ['See an example diagnosis, without a cluster', '$0 diagnose --demo'],
        ['Show which objects are stuck, and why', '$0 diagnose'],
        ['Diagnose one object (short for diagnose ns/shop)', '$0 ns/shop'],
        ['Fix a stuck namespace, confirming each step', '$0 unblock ns/shop'],
        ['Delete a namespace in an order that does not hang', '$0 delete ns/pr-42'],
      ),
    );

  for (const declare of [
    declareDiagnosing,
    declareDeleting,
    declareWriting,
    declareForecasting,
    declareReference,
  ])
    declare({ program, io, examples, finish });

  program
    .command('completion')
    .description('print a shell completion script')
    .addArgument(new Argument('<shell>').choices(['bash', 'zsh', 'fish']))
    .action(async (shell) => {
      io.stdout.write((await import('./completion.ts')).completionScript(shell, program));
      finish(Exit.clean);
    });
  return program;
}
