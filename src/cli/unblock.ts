import { clusterAt } from '../apply/cluster.ts';
import { journalDirectory, observe } from '../apply/journal.ts';
import { dryRun, unblock } from '../apply/unblock.ts';
import { diagnose, type Query } from '../diagnosis/diagnose.ts';
import { picking } from '../diagnosis/picking.ts';
import { missingRelease, type Scope, scopeOf } from '../diagnosis/scope.ts';
import type { Connection } from '../kube/connection.ts';
import { UserError } from '../model/errors.ts';
import type { Risk } from '../model/report.ts';
import { checkForcedNames } from '../plan/force.ts';
import { disksLeft, type Outcome } from '../plan/outcome.ts';
import type { Policy } from '../plan/policy.ts';
import { connected } from '../report/connection.ts';
import { endingText } from '../report/ending.ts';
import { json } from '../report/formats.ts';
import { unblockNote } from '../report/incident-note.ts';
import { clusterLine, instructionsText, stepsText } from '../report/plan.ts';
import { createDialogue } from './dialogue.ts';
import { checkExplicitScope } from './explicit-scope.ts';
import type { ClusterFlags, SourceFlags } from './flags.ts';
import { interruptions } from './interruptions.ts';
import { Exit, type ExitCode, type Io } from './io.ts';
import type { Progress } from './progress.ts';
import { catalogFor, inContext, loadSnapshot, originOf, styleFor, viewOf, withCluster } from './session.ts';

export interface UnblockFlags extends ClusterFlags, SourceFlags {
  selector?: string;
  cause?: string[];
  stuckAfter: number;
  output: 'text' | 'json' | 'markdown';
  reason?: string;
  exitZero?: boolean;
  dryRun?: boolean;
  yes?: boolean;
  maxRisk: Risk;
  allowGrants?: boolean;
  forceFinalizer?: string[];
  retainVolumes?: boolean;
  maxChanges?: number;
  timeout: number;
}

export async function runUnblock(words: string[], flags: UnblockFlags, io: Io): Promise<ExitCode> {
  const query = {
    ...picking(validScope(words, flags), flags.cause),
    stuckAfter: flags.stuckAfter,
    heedsIgnore: true,
    forced: flags.forceFinalizer,
  };
  const policy: Policy = {
    maxRisk: flags.maxRisk,
    force: flags.forceFinalizer ?? [],
    retainVolumes: !!flags.retainVolumes,
    grants: !flags.yes || !!flags.allowGrants,
    maxChanges: flags.maxChanges,
    actOnGuesses: true,
  };
  const catalog = await catalogFor(flags);
  const journals = journalDirectory(io.env);
  // --cause matched nothing, while a named target is stuck for another cause.
  let missedNamed = false;
  const onCluster = async (connection: Connection, progress: Progress): Promise<Outcome> => {
    const scope = inContext(query.scope, flags, connection);
    const cluster = clusterAt(connection, { ...query, scope }, catalog, policy, journals, flags.reason);
    const first = await cluster.look(progress.update);
    if (flags.yes && !flags.dryRun) checkExplicitScope(scope, flags, first.view.snapshot.types);
    const missing = missingRelease(first.view, scope);
    if (missing) throw missing;
    checkForcedNames(first, policy);
    missedNamed = first.causes.length === 0 && first.unpicked.length > 0 && isNamed(scope);
    progress.stop();
    if (flags.dryRun) return dryRun(first, policy, { cluster, clock: io.clock });
    const { interrupt, abandon } = interruptions(io);
    const dialogue = createDialogue(flags, io, progress, interrupt, first.report.source);
    return unblock(first, policy, flags.timeout, {
      cluster,
      clock: io.clock,
      dialogue,
      signal: interrupt.signal,
      abandon,
    });
  };
  const result =
    originOf(flags).length > 0
      ? await dryRun(
          observe(diagnose(viewOf(await loadSnapshot(flags, io, catalog), catalog), query), journals),
          policy,
        )
      : await withCluster(flags, io, onCluster);
  const outcome = { ...result, reason: flags.reason };

  const style = styleFor(flags, io, io.stdout);
  const plan = outcome.dryRun
    ? clusterLine(outcome, style) + stepsText(outcome.steps, style)
    : outcome.steps.length > 0
      ? '\n'
      : '';
  io.stdout.write(
    flags.output === 'json'
      ? json(connected(outcome, style))
      : flags.output === 'markdown'
        ? unblockNote(outcome, style)
        : plan + instructionsText(outcome, style) + endingText(outcome, style),
  );
  if (outcome.ended === 'unconfirmed')
    throw new UserError(
      'there is no terminal to confirm at',
      'Add --yes and a scope to confirm the steps up to --max-risk, or --dry-run to see them.',
    );
  return flags.exitZero ? Exit.clean : missedNamed ? Exit.stuck : exitCodeOf(outcome, query);
}

const isNamed = ({ targets }: Scope): boolean => targets.length > 0 && targets.every(({ name }) => name);

function validScope(words: string[], flags: UnblockFlags): Scope {
  const offline = originOf(flags).length > 0;
  const scope = scopeOf(words, flags, !offline);
  const force = flags.forceFinalizer ?? [];
  if (offline && !flags.dryRun)
    throw new UserError('a file cannot be unblocked', 'Add --dry-run to see the plan for it.');
  // After real writes, a pipeline has to hear that something is still stuck.
  if (flags.exitZero && !flags.dryRun)
    throw new UserError('--exit-zero is for a dry run', 'Add --dry-run, or leave --exit-zero out.');
  if (flags.yes && !flags.dryRun) checkExplicitScope(scope, flags);
  if (force.length > 0 && (scope.targets.length === 0 || scope.targets.some(({ name }) => !name))) {
    throw new UserError(
      '--force-finalizer needs a named target',
      'Name the object, as in `pvc/data -n shop`.',
    );
  }
  if (flags.allNamespaces && scope.targets.some(({ name }) => name))
    throw new UserError('a name cannot be combined with -A', 'Give the namespace of the object with -n.');
  return scope;
}

function exitCodeOf(outcome: Outcome, { scope }: Query): ExitCode {
  const { ended, steps, manual, refusals, takenBack, coverage, retainVolumes } = outcome;
  if (ended === 'interrupted') return Exit.interrupted;
  if (takenBack.some(({ failure }) => failure)) return Exit.couldNotRun;
  // A script that goes on after 0 would lose the data that it asked to keep.
  if (retainVolumes && disksLeft(outcome).length > 0) return Exit.stuck;
  const wouldStay =
    manual.length + refusals.length > 0 ||
    steps.some(({ status }) => status === 'held-back' || status === 'refused');
  const done =
    ended === 'cleared' || ended === 'nothing-to-do' || (ended === 'progressing' && refusals.length === 0);
  if (ended === 'dry-run' ? wouldStay : !done) return Exit.stuck;
  // A named target was read directly, so no gap elsewhere can hide anything in scope.
  return coverage.complete || isNamed(scope) || (ended === 'dry-run' && steps.length > 0)
    ? Exit.clean
    : Exit.incomplete;
}
