import type { Clock } from '../apply/clock.ts';
import type { Cluster } from '../apply/cluster.ts';
import { clusterAt } from '../apply/cluster.ts';
import { journalDirectory, observe } from '../apply/journal.ts';
import { dryRun, unblock } from '../apply/unblock.ts';
import { diagnose, type Query } from '../diagnosis/diagnose.ts';
import { picking } from '../diagnosis/picking.ts';
import { missingRelease, objectsInScope, type Scope, scopeOf } from '../diagnosis/scope.ts';
import { readPlan, writePlan } from '../files/plan.ts';
import type { Connection } from '../kube/connection.ts';
import { UserError } from '../model/errors.ts';
import { stepsToConfirm } from '../plan/agenda.ts';
import { checkForcedNames } from '../plan/force.ts';
import { addWithinMaxChanges } from '../plan/limit.ts';
import { disksStillAtRisk, type Outcome } from '../plan/outcome.ts';
import type { Observation, Policy } from '../plan/policy.ts';
import { SavedSteps } from '../plan/saved.ts';
import { createDialogue } from './dialogue.ts';
import { checkExplicitScope } from './explicit-scope.ts';
import { withFailureReport } from './failed-run.ts';
import { handleInterrupts } from './interruptions.ts';
import { Exit, type ExitCode, type Io } from './io.ts';
import type { Progress } from './progress.ts';
import { endingFor, printOutcome, withReports } from './run-reports.ts';
import { checkCluster, checkSavePlan, planToSave, savedNote, withPlan } from './saved-plan.ts';
import { catalogFor, inContext, loadSnapshot, originOf, styleFor, viewOf, withCluster } from './session.ts';
import type { RawUnblockFlags, UnblockFlags } from './unblock-flags.ts';
import { withDefaults } from './unblock-flags.ts';

export function runUnblock(typed: string[], given: RawUnblockFlags, io: Io): Promise<ExitCode> {
  return withReports('unblock', given, io, (keep) => unblockAndPrint(typed, given, io, keep));
}

async function unblockAndPrint(
  typed: string[],
  given: RawUnblockFlags,
  io: Io,
  keep: (outcome: Outcome) => void,
): Promise<ExitCode> {
  const saved = given.plan === undefined ? undefined : await readPlan(given.plan);
  const { words, flags } = saved
    ? withPlan('unblock', typed, given, saved)
    : { words: typed, flags: withDefaults(given, io) };
  const query = {
    ...picking(validScope(words, flags), flags.cause),
    stuckAfter: flags.stuckAfter,
    heedsIgnore: true,
    // A user who names a finalizer has decided that it is stuck, however recent the deletion.
    followsYoung: !!flags.forceFinalizer?.length,
  };
  const policy: Policy = {
    maxRisk: flags.maxRisk,
    force: flags.forceFinalizer ?? [],
    retainVolumes: !!flags.retainVolumes,
    grants: !flags.yes || !!flags.allowGrants,
    maxChanges: flags.maxChanges,
    actOnGuesses: true,
    named: isNamed(query.scope),
    saved: saved && new SavedSteps(saved),
  };
  const catalog = await catalogFor(flags);
  const journals = journalDirectory(io.env);
  const preview = async (
    first: Observation,
    scope: Scope,
    live?: { cluster: Cluster; clock: Clock },
  ): Promise<Outcome> => {
    const outcome = await dryRun(first, policy, live);
    if (flags.savePlan !== undefined)
      await writePlan(
        flags.savePlan,
        planToSave(
          words,
          flags,
          scope,
          first.view,
          addWithinMaxChanges([], stepsToConfirm(first, policy), policy).map(({ step }) => step),
        ),
      );
    return outcome;
  };
  // True if --cause excluded a named target, which therefore stays Terminating.
  let missedNamed = false;

  const onCluster = async (
    connection: Connection,
    progress: Progress,
    reportAborted: (outcome: Outcome) => void,
  ): Promise<Outcome> => {
    const here = inContext(query.scope, flags, connection);
    const scope = saved ? { ...here, defaultNamespace: saved.scope.defaultNamespace } : here;
    const cluster = clusterAt(connection, { ...query, scope }, catalog, policy, journals, flags.reason);
    if (saved) await checkCluster(saved, connection, cluster.reader);
    const first = await cluster.scan(progress.update);
    if (flags.yes && !flags.dryRun && !saved) checkExplicitScope(scope, flags, first.view.snapshot.types);
    const missing = missingRelease(first.view, scope);
    if (missing) throw missing;
    if (!saved) checkForcedNames(first, policy);
    missedNamed =
      isNamed(scope) && objectsInScope(first.view, scope).some((each) => !first.inScope.includes(each));
    progress.stop();
    if (flags.dryRun) return preview(first, scope, { cluster, clock: io.clock });
    const { interrupt, abandon } = handleInterrupts(io);
    return unblock(first, policy, flags.timeout, {
      cluster,
      clock: io.clock,
      dialogue: createDialogue(flags, io, progress, interrupt, first.report.source),
      signal: interrupt.signal,
      abandon,
      reportAborted(outcome) {
        progress.stop();
        reportAborted(outcome);
      },
    });
  };
  const result =
    originOf(flags).length > 0
      ? await preview(
          observe(diagnose(viewOf(await loadSnapshot(flags, io, catalog), catalog), query), journals),
          query.scope,
        )
      : await withFailureReport(
          flags,
          io,
          endingFor(flags),
          (reportAborted) =>
            withCluster(flags, io, (connection, progress) => onCluster(connection, progress, reportAborted)),
          keep,
        );

  const outcome = { ...result, reason: flags.reason };
  keep(outcome);
  printOutcome('unblock', outcome, flags, io);
  if (flags.savePlan !== undefined)
    io.stderr.write(savedNote(flags.savePlan, outcome, styleFor(flags, io, io.stderr)));
  if (outcome.ended === 'unconfirmed')
    throw new UserError(
      'cannot ask for confirmation without a terminal',
      'Add --yes and a scope to confirm the steps up to --max-risk, or --dry-run to see them.',
    );
  const code = exitCodeOf(outcome, query);
  const skippedSaved =
    saved && code === Exit.clean && outcome.steps.some(({ status }) => status === 'held-back');
  return missedNamed || skippedSaved ? Exit.stuck : code;
}

const isNamed = ({ targets }: Scope): boolean => targets.length > 0 && targets.every(({ name }) => name);

function validScope(words: string[], flags: UnblockFlags): Scope {
  const offline = originOf(flags).length > 0;
  const scope = scopeOf(words, flags, !offline);
  const force = flags.forceFinalizer ?? [];
  if (offline && !flags.dryRun)
    throw new UserError('cannot unblock a snapshot or dump', 'Add --dry-run to see its plan.');
  checkSavePlan(flags);
  if (flags.yes && !flags.dryRun && flags.plan === undefined) checkExplicitScope(scope, flags);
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
  // Do not exit with 0: a script that continues would lose the data that it asked to keep.
  if (retainVolumes && disksStillAtRisk(outcome).length > 0) return Exit.stuck;
  const wouldStay =
    manual.length + refusals.length > 0 ||
    steps.some(({ status }) => status === 'held-back' || status === 'refused');
  const done = ['cleared', 'nothing-to-do', 'progressing'].includes(ended) && refusals.length === 0;
  if (ended === 'dry-run' ? wouldStay : !done) return Exit.stuck;
  // A named target was read directly, so no gap elsewhere can hide anything in scope.
  return coverage.complete || isNamed(scope) || (ended === 'dry-run' && steps.length > 0)
    ? Exit.clean
    : Exit.incomplete;
}
