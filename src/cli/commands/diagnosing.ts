import { Option } from 'commander';
import { formats } from '../../report/formats.ts';
import {
  addClusterFlags,
  addContextsFlags,
  addScopeFlags,
  collectRepeated,
  listenAddress,
  outputOption,
  positiveDurationArgument,
  stuckAfterOption,
  timeoutArgument,
} from '../flags.ts';
import type { DeclarationContext } from './declaration-context.ts';

/** Declares diagnose and monitor. */
export function declareDiagnosing({ program, io, examples, finish }: DeclarationContext): void {
  const diagnose = addScopeFlags(program.command('diagnose'))
    .summary('show which objects are stuck, and why')
    .description(
      'Show which objects are stuck in Terminating, and why. Changes nothing. With no target and no -n, checks the whole cluster.',
    )
    .addOption(outputOption(formats))
    .option('--no-probe', 'do not send dry-run requests')
    .option(
      '--why',
      'show every cause in full: all evidence, what was ruled out, every fix, and how the controller was identified',
    )
    .addOption(
      new Option('--wait <duration>', 'wait this long for deletions to finish, then diagnose the rest')
        .argParser(timeoutArgument)
        .conflicts(['from', 'demo']),
    )
    .option(
      '--report <format=file>',
      'also write a report in any -o format, or a snapshot with snapshot=FILE (repeatable)',
      collectRepeated,
    )
    .option('--exit-zero', 'exit with 0 instead of 2 or 3');
  addClusterFlags(addContextsFlags(diagnose))
    .addHelpText(
      'after',
      examples(
        ['Check the whole cluster', '$0 diagnose'],
        ['Print one line per cause, worst first', '$0 diagnose -o table'],
        ['Show one cause, by its key', '$0 diagnose --cause 7f3a9c'],
        ['Show the deletions that a node or an operator blocks', '$0 diagnose node/rack7'],
        ['Check one namespace and the objects that block it', '$0 diagnose ns/shop'],
        [
          'Write a report in a pipeline, after a failed teardown',
          '$0 diagnose --wait 2m --exit-zero --report junit=stuck.xml',
        ],
        ['Check several clusters', "$0 diagnose --contexts 'prod-*'"],
        ['Read a support bundle', '$0 diagnose --from support-bundle.tar.gz'],
      ),
    )
    .addHelpText(
      'after',
      '\nExit codes: 0 nothing is stuck, 1 could not run, 2 something is stuck,\n3 no stuck objects found, but some resources could not be read.',
    )
    .action(async (words, flags) =>
      finish(await (await import('../diagnose.ts')).runDiagnose(words, flags, io)),
    );

  const monitor = program
    .command('monitor')
    .summary('scan periodically and serve Prometheus metrics')
    .description(
      'Scan the cluster periodically. Serve the results as Prometheus metrics at /metrics, and a health check at /healthz. Changes nothing.',
    )
    .addOption(
      new Option('--listen <host:port>', 'address to listen on; use :9464 for all interfaces')
        .argParser(listenAddress)
        .default(listenAddress('127.0.0.1:9464'), '127.0.0.1:9464'),
    )
    .addOption(
      new Option('--interval <duration>', 'time between scans')
        .argParser(positiveDurationArgument)
        .default(300_000, '5m'),
    )
    .addOption(
      new Option('--timeout <duration>', 'time limit for each scan')
        .argParser(positiveDurationArgument)
        .default(240_000, '4m'),
    )
    .addOption(stuckAfterOption())
    .option('-l, --selector <labels>', 'only objects with these labels')
    .option('--probe', 'send dry-run requests, as diagnose does');
  addClusterFlags(monitor)
    .addHelpText('after', examples(['Serve metrics to a Prometheus on this machine', '$0 monitor']))
    .action(async (flags) => finish(await (await import('../monitor.ts')).runMonitor(flags, io)));
}
