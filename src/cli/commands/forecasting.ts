import { type Command, Option } from 'commander';
import { addClusterFlags, addContextsFlags, collectRepeated, outputOption } from '../flags.ts';
import type { DeclarationContext } from './declaration-context.ts';

const EXIT_CODES =
  '\nExit codes: 0 no hazard, 1 could not run, 2 a hazard was found,\n3 no hazard found, but some resources could not be read.';

function addForecastFlags(command: Command): Command {
  return addClusterFlags(
    command
      .addOption(outputOption(['text', 'json']))
      .option('--no-probe', 'do not send dry-run requests')
      .option('--exit-zero', 'exit with 0 instead of 2 or 3'),
  );
}

/** Declares preflight and audit, which check deletes that have not started. */
export function declareForecasting({ program, io, examples, finish }: DeclarationContext): void {
  const preflight = program
    .command('preflight')
    .summary('check whether a delete would hang')
    .description(
      'Show which objects a delete would remove, which would hang, and a safe order to delete them in. Changes nothing.',
    )
    .argument('[target...]', 'TYPE/NAME, or TYPE and names, as for kubectl delete')
    .option('-f, --filename <path>', 'manifest file or directory; - for stdin (repeatable)', collectRepeated)
    .option('-R, --recursive', 'read the -f directories recursively')
    .addOption(
      // Helm has no --cluster or --user, so the printed helm command would use another cluster.
      new Option(
        '--release <name>',
        "check the uninstall of this Helm release (in -n, or the context's namespace)",
      ).conflicts(['filename', 'cluster', 'user']),
    )
    .addOption(
      new Option('--cascade <policy>', 'as for kubectl delete and helm uninstall')
        .choices(['background', 'foreground', 'orphan'])
        .default('background'),
    );
  addForecastFlags(preflight)
    .addHelpText(
      'after',
      examples(
        ['Check a namespace', '$0 preflight ns/shop'],
        ['Check a Helm release', '$0 preflight --release shop -n shop'],
        ['Check the objects in a manifest', '$0 preflight -f app.yaml'],
      ),
    )
    .addHelpText('after', EXIT_CODES)
    .action(async (words, flags) =>
      finish(await (await import('../preflight.ts')).runPreflight(words, flags, io)),
    );

  const audit = program
    .command('audit')
    .summary('find live objects that would hang if deleted')
    .description(
      'Show which live objects would hang if they were deleted now, and why. Changes nothing. With no -n, checks the whole cluster.',
    );
  addForecastFlags(addContextsFlags(audit))
    .addHelpText(
      'after',
      examples(
        ['Check the whole cluster', '$0 audit'],
        ['Check one namespace, and print JSON', '$0 audit -n shop -o json'],
      ),
    )
    .addHelpText('after', EXIT_CODES)
    .action(async (flags) => finish(await (await import('../audit.ts')).runAudit(flags, io)));
}
