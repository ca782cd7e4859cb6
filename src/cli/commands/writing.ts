import { Option } from 'commander';
import { risks } from '../../model/risk.ts';
import {
  addClusterFlags,
  addReportFlags,
  addScopeFlags,
  collectRepeated,
  outputOption,
  reasonOption,
  timeoutOption,
  wholeNumber,
  whyOption,
} from '../flags.ts';
import type { DeclarationContext } from './declaration-context.ts';

/** Declares unblock, rescue and history. */
export function declareWriting({ program, io, examples, finish }: DeclarationContext): void {
  const unblock = addScopeFlags(program.command('unblock'))
    .summary('fix stuck objects, confirming each step')
    .description(
      'Plan the smallest fix, ask for confirmation, apply it, and wait until the objects are deleted. Repairs come first. Removing a finalizer is the last resort.',
    )
    .addOption(outputOption(['text', 'json', 'markdown']))
    .option('--dry-run', 'print the plan and check it with a server-side dry run; change nothing')
    .addOption(whyOption())
    .option(
      '-y, --yes',
      'do not prompt; run the steps up to --max-risk. Needs TYPE/NAME, --cause KEY, --plan, --release, -n, -l or -A',
    )
    .addOption(
      new Option(
        '--max-risk <level>',
        'highest risk to allow (default: repair, or any when prompting)',
      ).choices(risks),
    )
    .option('--save-plan <file>', 'with --dry-run, save the plan for review')
    .option('--plan <file>', 'apply only the steps in this saved plan')
    .option('--max-changes <count>', 'stop before changing more than this many objects', wholeNumber)
    .option('--allow-grants', 'with --yes, also allow temporary RBAC grants')
    .option(
      '--force-finalizer <name>',
      'force-remove this finalizer from the target and the objects that block it (repeatable)',
      collectRepeated,
    )
    .option('--retain-volumes', 'first set reclaim policy Retain on each PV whose disk would be destroyed')
    .addOption(reasonOption())
    .addOption(timeoutOption('how long to wait for the objects to be deleted'));
  addClusterFlags(addReportFlags(unblock))
    .addHelpText(
      'after',
      examples(
        ['See the plan', '$0 unblock ns/shop --dry-run'],
        ['Confirm each step', '$0 unblock ns/shop'],
        ['Save a plan for review', '$0 unblock ns/shop --dry-run --save-plan plan.json'],
        [
          'Run without prompts, and remove the finalizers of missing controllers',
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
    .summary('keep objects that were deleted by accident')
    .description(
      'Keep a PVC, PV or custom resource that is still Terminating: back it up, finish the deletion, and recreate it with its disk and dependents. For a namespace or CRD, keep the disks and VolumeSnapshots, copy the Secrets and save the manifests. If a run is interrupted, run the same command again to finish it.',
    )
    .argument('<target...>', 'TYPE/NAME, or TYPE and names, as for kubectl')
    .addOption(outputOption(['text', 'json']))
    .option('--dry-run', 'print the plan and check it with a server-side dry run; change nothing')
    .addOption(whyOption())
    .option('-y, --yes', 'do not prompt; run the steps')
    .option(
      '--stop-operators',
      'with --yes, also scale to zero the operators that would clean up a namespace or CRD',
    )
    .option(
      '--controller-stopped',
      "state that the object's controller is stopped, when stuckctl cannot verify it",
    )
    .addOption(reasonOption())
    .addOption(timeoutOption('how long to wait for a PVC to bind again, or for an operator to stop'));
  addClusterFlags(rescue)
    .addHelpText(
      'after',
      examples(
        ['Keep a PVC that a pod still uses', '$0 rescue pvc/data -n shop'],
        ['Keep the disks of a namespace, without prompts', '$0 rescue ns/shop --yes'],
      ),
    )
    .action(async (words, flags) => finish(await (await import('../rescue.ts')).runRescue(words, flags, io)));

  program
    .command('history')
    .summary('show what unblock, delete and rescue did')
    .description(
      'Show the runs made from this machine: who changed which objects, when and why, what may be orphaned, and where the backups are. Reads the local journals, not the cluster.',
    )
    .argument('[run]', 'a run ID, its first characters, or "last"')
    .addOption(outputOption(['text', 'json', 'markdown']))
    .option('--verbose', 'print a stack trace for unexpected errors')
    .addHelpText(
      'after',
      examples(
        ['List the runs', '$0 history'],
        ['Print one run as an incident note', '$0 history last -o markdown'],
      ),
    )
    .action(async (run, flags) => finish((await import('../history.ts')).runHistory(run, flags, io)));
}
