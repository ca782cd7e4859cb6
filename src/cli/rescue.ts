import { writableClusterAt } from '../apply/cluster.ts';
import { journalDirectory } from '../apply/journal.ts';
import { rescueClusterAt } from '../apply/rescue/cluster.ts';
import { rescue, rescueDryRun } from '../apply/rescue/run.ts';
import { scopeOf } from '../diagnosis/scope.ts';
import { UserError } from '../model/errors.ts';
import type { RescueOutcome } from '../plan/rescue/task.ts';
import { connected } from '../report/connection.ts';
import { json } from '../report/formats.ts';
import { clusterLine, stepsText } from '../report/plan.ts';
import { isGood, rescueText } from '../report/rescue.ts';
import { createDialogue, isAsked } from './dialogue.ts';
import { withFailureReport } from './failed-run.ts';
import type { ClusterFlags } from './flags.ts';
import { handleInterrupts } from './interruptions.ts';
import { Exit, type ExitCode, type Io } from './io.ts';
import { catalogFor, inContext, styleFor, withCluster } from './session.ts';

export interface RescueFlags extends ClusterFlags {
  output: 'text' | 'json';
  dryRun?: boolean;
  yes?: boolean;
  controllerStopped?: boolean;
  stopOperators?: boolean;
  reason?: string;
  timeout: number;
}

export async function runRescue(words: string[], flags: RescueFlags, io: Io): Promise<ExitCode> {
  const given = scopeOf(words, flags);
  const bare = given.targets.find(({ name }) => !name);
  if (bare)
    throw new UserError(
      `rescue needs a name, and "${bare.type}" has none`,
      `Name the object, as in ${bare.type}/NAME.`,
    );
  if (flags.allNamespaces)
    throw new UserError('a name cannot be combined with -A', 'Give the namespace of the object with -n.');
  const catalog = await catalogFor(flags);
  const journals = journalDirectory(io.env);
  const { reason, controllerStopped } = flags;
  const asks = isAsked(flags, io);

  const result = await withFailureReport(flags, io, rescueText, (reportAborted) =>
    withCluster(flags, io, async (connection, progress) => {
      const scope = inContext(given, flags, connection);
      const writable = writableClusterAt(connection, journals, {
        command: 'rescue',
        scope: scope.arguments,
        reason,
        controllerStopped,
      });
      const site = rescueClusterAt(connection, writable, scope, catalog, journals, {
        asks,
        controllerStopped,
        mayStopOperators: asks || flags.stopOperators,
      });
      if (flags.dryRun) return rescueDryRun(site, io.clock, await site.scan(progress.update));
      const first = (await site.partialScan()) ?? (await site.scan(progress.update));
      const { interrupt, abandon } = handleInterrupts(io);
      return rescue(first, flags.timeout, {
        cluster: site,
        clock: io.clock,
        dialogue: createDialogue(
          { ...flags, allChanges: true },
          io,
          progress,
          interrupt,
          first.view.snapshot.source,
        ),
        signal: interrupt.signal,
        abandon,
        reportAborted(outcome) {
          progress.stop();
          reportAborted(outcome);
        },
      });
    }),
  );

  const outcome = { ...result, reason };
  const style = styleFor(flags, io, io.stdout);
  const plan = outcome.dryRun
    ? clusterLine(outcome, style) + stepsText(outcome.steps, style, true)
    : outcome.steps.length > 0
      ? '\n'
      : '';
  io.stdout.write(
    flags.output === 'json' ? json(connected(outcome, style)) : plan + rescueText(outcome, style),
  );
  if (outcome.ended === 'unconfirmed')
    throw new UserError(
      'cannot ask for confirmation without a terminal',
      'Add --yes to confirm the steps, or --dry-run to see them.',
    );
  return exitCodeOf(outcome);
}

function exitCodeOf({ ended, objects, coverage }: RescueOutcome): ExitCode {
  if (ended === 'interrupted') return Exit.interrupted;
  if (ended === 'stopped' || !objects.every(({ result }) => isGood(result))) return Exit.stuck;
  // A type that could not be listed may have objects that were not saved.
  return !coverage.complete && objects.some(({ result }) => result === 'saved')
    ? Exit.incomplete
    : Exit.clean;
}
