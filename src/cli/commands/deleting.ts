import { Option } from 'commander';
import { risks } from '../../model/risk.ts';
import {
  addClusterFlags,
  addReportFlags,
  collectRepeated,
  outputOption,
  reasonOption,
  stuckAfterOption,
  timeoutOption,
  whyOption,
} from '../flags.ts';
import type { DeclarationContext } from './declaration-context.ts';

export function declareDeleting({ program, io, examples, finish }: DeclarationContext): void {
  const command = program
    .command('delete')
    .summary('delete objects in an order that does not hang')
    .description(
      "Delete objects in stages: first the objects with an operator's finalizer, then webhook configurations and APIServices, then the rest. Wait for each stage, fix stuck objects, and list the leftovers. If a run is interrupted, run the same command again to finish it.",
    )
    .argument('[target...]', 'TYPE/NAME, or TYPE and names, as for kubectl delete')
    .addOption(
      new Option('-f, --filename <path>', 'manifest file or directory; - for stdin (repeatable)')
        .argParser(collectRepeated)
        .conflicts('plan'),
    )
    .option('-R, --recursive', 'read the -f directories recursively')
    .addOption(
      new Option('-l, --selector <labels>', 'delete the objects of TYPE that have these labels').conflicts([
        'filename',
        'release',
      ]),
    )
    .addOption(
      // Helm has no --cluster, --user or --as-uid, so it would use another cluster or identity.
      new Option(
        '--release <name>',
        "uninstall this Helm release (in -n, or the context's namespace)",
      ).conflicts(['filename', 'cluster', 'user', 'asUid']),
    )
    .addOption(
      new Option('--cascade <policy>', 'as for kubectl delete (default: background)').choices([
        'background',
        'foreground',
        'orphan',
      ]),
    )
    .addOption(outputOption(['text', 'json', 'markdown']))
    .option('--dry-run', 'print the stages and check them with a server-side dry run; change nothing')
    .addOption(whyOption())
    .option('-y, --yes', 'do not prompt; run the stages, and fixes up to --max-risk')
    .addOption(
      new Option(
        '--max-risk <level>',
        'highest risk to allow for steps other than the delete itself (default: repair, or any when prompting)',
      ).choices(risks),
    )
    .option(
      '--include-stranded',
      'first delete the objects outside the target that would lose their controller (risk: data-loss)',
    )
    .option('--fail-on-leftovers', 'exit with 2 if the delete leaves objects behind')
    .option('--retain-volumes', 'first set reclaim policy Retain on each PV whose disk would be destroyed')
    .option('--allow-grants', 'with --yes, also allow temporary RBAC grants')
    .option('--save-plan <file>', 'with --dry-run, save the plan for review')
    .option('--plan <file>', 'apply only the steps in this saved plan')
    .addOption(stuckAfterOption())
    .addOption(reasonOption())
    .addOption(timeoutOption('how long to wait for the target to be deleted', 5));
  addClusterFlags(addReportFlags(command))
    .addHelpText(
      'after',
      examples(
        ['Delete a preview namespace in a pipeline', '$0 delete ns/pr-42 --yes --report junit=teardown.xml'],
        ['Uninstall a Helm release, confirming each stage', '$0 delete --release db -n db'],
        ['Check that an operator uninstalls cleanly', '$0 delete -f operator.yaml --yes --fail-on-leftovers'],
      ),
    )
    .addHelpText(
      'after',
      '\nExit codes: 0 the target is deleted, 1 could not run, 2 it still exists,\n3 some resources could not be read.',
    )
    .action(async (words, flags) => {
      const stuckAfterGiven = command.getOptionValueSource('stuckAfter') === 'cli';
      finish(await (await import('../delete.ts')).runDeleteCommand(words, { ...flags, stuckAfterGiven }, io));
    });
}
