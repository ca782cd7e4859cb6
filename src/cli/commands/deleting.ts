import { Option } from 'commander';
import { risks } from '../../model/risk.ts';
import {
  addClusterFlags,
  addReportFlags,
  outputOption,
  reasonOption,
  repeated,
  stuckAfterOption,
  timeoutOption,
} from '../flags.ts';
import type { Wiring } from './wiring.ts';

export function declareDeleting({ program, io, examples, finish }: Wiring): void {
  const command = program
    .command('delete')
    .summary('delete, in an order that does not hang')
    .description(
      "Delete objects with an operator's finalizer first, then webhook configurations and APIServices, then the rest. Wait for each stage, repair what sticks, and list what was left behind. If a run is cut short, the same command finishes it.",
    )
    .argument('[target...]', 'TYPE/NAME, or TYPE and names, as for kubectl delete')
    .addOption(
      new Option('-f, --filename <path>', 'manifests, as for kubectl delete; - is stdin (repeats)')
        .argParser(repeated)
        .conflicts('plan'),
    )
    .option('-R, --recursive', 'read the directories of -f recursively')
    .addOption(
      new Option('-l, --selector <labels>', 'the objects of a TYPE with these labels').conflicts([
        'filename',
        'release',
      ]),
    )
    .addOption(
      // Helm has no flag for these, so it would reach another cluster, or act as someone else.
      new Option(
        '--release <name>',
        "helm uninstall of this release, in -n or the context's namespace",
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
    .option('--dry-run', 'print the stages, and have the server check them; change nothing')
    .option('-y, --yes', 'confirm the stages, and the fixes up to --max-risk')
    .addOption(
      new Option(
        '--max-risk <level>',
        'the riskiest steps to allow beyond the delete itself (default: repair; at a prompt, all)',
      ).choices(risks),
    )
    .option(
      '--include-stranded',
      'also delete, first, the objects elsewhere that would lose their controller; that is data-loss',
    )
    .option('--fail-on-leftovers', 'exit with 2 if the target leaves something behind')
    .option('--retain-volumes', 'first switch to Retain each volume whose disk would be destroyed')
    .option('--allow-grants', 'with --yes, also confirm temporary RBAC grants')
    .option('--save-plan <file>', 'with --dry-run, save the plan for someone to review')
    .option('--plan <file>', 'apply just that saved plan')
    .addOption(stuckAfterOption())
    .addOption(reasonOption())
    .addOption(timeoutOption('how long to wait for the target to go', 5));
  addClusterFlags(addReportFlags(command))
    .addHelpText(
      'after',
      examples(
        ['A preview namespace, in a pipeline', '$0 delete ns/pr-42 --yes --report junit=teardown.xml'],
        ['A Helm release, confirming each stage', '$0 delete --release db -n db'],
        ['Prove that an operator uninstalls cleanly', '$0 delete -f operator.yaml --yes --fail-on-leftovers'],
      ),
    )
    .addHelpText(
      'after',
      '\nExit codes: 0 the target is gone, 1 could not run, 2 it is still there,\n3 not everything could be read.',
    )
    .action(async (words, flags) => {
      const stuckAfterGiven = command.getOptionValueSource('stuckAfter') === 'cli';
      finish(await (await import('../delete.ts')).runDeleteCommand(words, { ...flags, stuckAfterGiven }, io));
    });
}
