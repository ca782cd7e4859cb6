import { Option } from 'commander';
import { risks } from '../../model/risk.ts';
import {
  addClusterFlags,
  addReportFlags,
  addScopeFlags,
  outputOption,
  reasonOption,
  repeated,
  timeoutOption,
  wholeNumber,
} from '../flags.ts';
import type { Wiring } from './wiring.ts';

/** The commands that change a cluster, and the record of what they did. */
export function declareWriting({ program, io, examples, finish }: Wiring): void {
  const unblock = addScopeFlags(program.command('unblock'))
    .summary('plan a fix, confirm it, apply it and verify it')
    .description(
      'Plan the smallest fix, confirm it, apply it, and wait until the objects are gone. Repairs come first, and a finalizer is removed last.',
    )
    .addOption(outputOption(['text', 'json', 'markdown']))
    .option('--dry-run', 'print the plan, and have the server check it; change nothing')
    .option(
      '-y, --yes',
      "confirm the steps up to --max-risk; needs a named target, a cause's key, --plan, --release, -n, -l or -A",
    )
    .addOption(
      new Option(
        '--max-risk <level>',
        'the riskiest steps to allow (default: repair; at a prompt, all)',
      ).choices(risks),
    )
    .option('--save-plan <file>', 'with --dry-run, save the plan for someone to review')
    .option('--plan <file>', 'apply just that saved plan')
    .option('--max-changes <count>', 'stop before the run would change more objects than this', wholeNumber)
    .option('--allow-grants', 'with --yes, also confirm temporary RBAC grants')
    .option('--force-finalizer <name>', 'force-remove this finalizer from the target and its chain', repeated)
    .option('--retain-volumes', 'first switch to Retain each volume whose disk would be destroyed')
    .addOption(reasonOption())
    .addOption(timeoutOption('how long to wait for the objects to go'));
  addClusterFlags(addReportFlags(unblock))
    .addHelpText(
      'after',
      examples(
        ['See the plan', '$0 unblock ns/shop --dry-run'],
        ['Confirm each step', '$0 unblock ns/shop'],
        ['Save a plan for review', '$0 unblock ns/shop --dry-run --save-plan plan.json'],
        [
          'Unattended, giving up on controllers that are gone',
          '$0 unblock ns -l ci=true --yes --max-risk skip-cleanup',
        ],
      ),
    )
    .action(async (words, flags) => {
      const stuckAfterGiven = unblock.getOptionValueSource('stuckAfter') === 'cli';
      finish(await (await import('../unblock.ts')).runUnblock(words, { ...flags, stuckAfterGiven }, io));
    });

  const rescue = program
    .command('rescue')
    .summary('keep what was deleted by accident')
    .description(
      'Keep a PVC, volume or custom resource that is still Terminating: back it up, let it go, and create it again with its disk and its dependents. Of a namespace or CRD, keep the disks and snapshots, copy the Secrets and save the manifests. If a run is cut short, the same command finishes it.',
    )
    .argument('<target...>', 'TYPE/NAME, or TYPE and names, as for kubectl')
    .addOption(outputOption(['text', 'json']))
    .option('--dry-run', 'print the plan, and have the server check it; change nothing')
    .option('-y, --yes', 'confirm the steps')
    .option(
      '--stop-operators',
      'with --yes, also scale to zero the operators that would clean up a namespace or CRD',
    )
    .option(
      '--controller-stopped',
      "your word that the object's controller is stopped, where that cannot be shown",
    )
    .addOption(reasonOption())
    .addOption(timeoutOption('how long to wait for a PVC to be bound again, or an operator to stop'));
  addClusterFlags(rescue)
    .addHelpText(
      'after',
      examples(
        ['Keep a PVC that a pod still uses', '$0 rescue pvc/data -n shop'],
        ['Keep the disks of a namespace, at once', '$0 rescue ns/shop --yes'],
      ),
    )
    .action(async (words, flags) => finish(await (await import('../rescue.ts')).runRescue(words, flags, io)));

  program
    .command('history')
    .summary('show what unblock, delete and rescue did')
    .description(
      'Show who changed what from this machine, when and why, what may have leaked, and where the backups are. It reads the journals, and no cluster.',
    )
    .argument('[run]', 'the ID of one run, its start, or "last"')
    .addOption(outputOption(['text', 'json', 'markdown']))
    .option('--verbose', 'show where an unexpected error arose')
    .addHelpText(
      'after',
      examples(
        ['List the runs', '$0 history'],
        ['One run, for an incident note', '$0 history 3f9a1c2e -o markdown'],
      ),
    )
    .action(async (run, flags) => finish((await import('../history.ts')).runHistory(run, flags, io)));
}
