import { writableClusterAt } from '../apply/cluster.ts';
import { deleteClusterAt } from '../apply/delete/cluster.ts';
import { findHelm } from '../apply/delete/helm.ts';
import { deleteDryRun, runDelete } from '../apply/delete/run.ts';
import { journalDirectory } from '../apply/journal.ts';
import { type Scope, scopeOf } from '../diagnosis/scope.ts';
import { readPlan, writePlan } from '../files/plan.ts';
import type { Connection } from '../kube/connection.ts';
import { UserError } from '../model/errors.ts';
import type { Outcome } from '../plan/outcome.ts';
import type { Policy } from '../plan/policy.ts';
import { type SavedPlan, SavedSteps } from '../plan/saved.ts';
import type { Propagation } from '../safety/cascade.ts';
import { listOf } from '../text/phrases.ts';
import { createDialogue } from './dialogue.ts';
import { checkSelector } from './explicit-scope.ts';
import { withFailureReport } from './failed-run.ts';
import { handleInterrupts } from './interruptions.ts';
import { Exit, type ExitCode, type Io } from './io.ts';
import type { Progress } from './progress.ts';
import { endingFor, printOutcome, withReports } from './run-reports.ts';
import { checkCluster, checkSavePlan, planToSave, savedNote, withPlan } from './saved-plan.ts';
import { catalogFor, inContext, styleFor, withCluster } from './session.ts';
import { type RawUnblockFlags, type UnblockFlags, withDefaults } from './unblock-flags.ts';

interface TargetFlags {
  filename?: string[];
  recursive?: boolean;
  cascade?: Propagation;
  includeStranded?: boolean;
  failOnLeftovers?: boolean;
}

export function runDeleteCommand(
  typed: string[],
  given: RawUnblockFlags & TargetFlags,
  io: Io,
): Promise<ExitCode> {
  return withReports('delete', given, io, (keep) => deleteAndPrint(typed, given, io, keep));
}

async function deleteAndPrint(
  typed: string[],
  given: RawUnblockFlags & TargetFlags,
  io: Io,
  keep: (outcome: Outcome) => void,
): Promise<ExitCode> {
  const saved = given.plan === undefined ? undefined : await readPlan(given.plan);
  const { words, flags } = saved
    ? withPlan('delete', typed, given, saved)
    : { words: typed, flags: withDefaults(given, io) };
  const options = saved?.delete ?? (await deleteOptionsFrom(words, given, io));
  const named = scopeFor(words, flags, given, options);
  const policy: Policy = {
    maxRisk: flags.maxRisk,
    force: [],
    retainVolumes: !!flags.retainVolumes,
    grants: !flags.yes || !!flags.allowGrants,
    actOnGuesses: true,
    saved: saved && new SavedSteps(saved),
  };
  const catalog = await catalogFor(flags);
  const journals = journalDirectory(io.env);

  const onCluster = async (
    connection: Connection,
    progress: Progress,
    reportAborted: (outcome: Outcome) => void,
  ): Promise<Outcome> => {
    const here = inContext(named, flags, connection);
    const scope = saved ? { ...here, defaultNamespace: saved.scope.defaultNamespace } : here;
    // The current context may be switched while the stages run.
    const route = styleFor(
      { ...flags, context: connection.inCluster ? undefined : connection.context },
      io,
      undefined,
    );
    const helm = scope.release ? await findHelm(io.env, route.connection) : undefined;
    const writable = writableClusterAt(connection, journals, {
      command: 'delete',
      scope: scope.arguments,
      reason: flags.reason,
    });
    if (saved) await checkCluster(saved, connection, writable.reader);
    const query = { scope, stuckAfter: flags.stuckAfter };
    const order = {
      ...options,
      propagation: options.cascade,
      query,
      helm,
      selector: flags.selector,
      failOnLeftovers: !!given.failOnLeftovers,
    };
    const site = deleteClusterAt(connection, writable, order, { catalog, policy, journals });
    const start = await site.begin(progress.update);
    progress.stop();
    if (flags.dryRun) {
      const { outcome, steps } = await deleteDryRun(start, policy, site, io.clock);
      if (flags.savePlan !== undefined)
        await writePlan(flags.savePlan, {
          ...planToSave(words, flags, scope, start.first.view, steps),
          delete: options,
        });
      return outcome;
    }
    const { interrupt, abandon } = handleInterrupts(io);
    return runDelete(start, policy, flags.timeout, {
      cluster: site,
      clock: io.clock,
      dialogue: createDialogue(flags, io, progress, interrupt, start.first.report.source),
      signal: interrupt.signal,
      abandon,
      reportAborted(outcome) {
        progress.stop();
        reportAborted(outcome);
      },
    });
  };
  const result = await withFailureReport(
    flags,
    io,
    endingFor(flags),
    (reportAborted) =>
      withCluster(flags, io, (connection, progress) => onCluster(connection, progress, reportAborted)),
    keep,
  );

  const outcome = { ...result, reason: flags.reason };
  keep(outcome);
  printOutcome('delete', outcome, flags, io);
  if (flags.savePlan !== undefined)
    io.stderr.write(savedNote(flags.savePlan, outcome, styleFor(flags, io, io.stderr)));
  if (outcome.ended === 'unconfirmed')
    throw new UserError(
      'cannot ask for confirmation without a terminal',
      'Add --yes to confirm the steps, or --dry-run to see them.',
    );
  return exitCodeOf(outcome, { ...given, ...flags });
}

type DeleteOptions = NonNullable<SavedPlan['delete']>;

async function deleteOptionsFrom(
  words: string[],
  flags: RawUnblockFlags & TargetFlags,
  io: Io,
): Promise<DeleteOptions> {
  const { filename, recursive, cascade = 'background', includeStranded = false } = flags;
  if (filename ? words.length > 0 : words.length === 0 && !flags.release)
    throw new UserError(
      'delete takes named objects or -f, or --release',
      'For example: `ns/shop`, `-f app.yaml` or `--release shop -n shop`.',
    );
  const manifests =
    filename &&
    (await (await import('../dumps/manifests.ts')).readManifests(filename, io.stdin, !!recursive));
  return { cascade, includeStranded, manifests };
}

function scopeFor(
  words: string[],
  flags: UnblockFlags,
  { filename = [] }: TargetFlags,
  options: DeleteOptions,
): Scope {
  const scope = scopeOf(words, flags, true);
  const bare = scope.targets.find(({ name }) => !name);
  if (bare && flags.selector === undefined)
    throw new UserError(
      `"${bare.type}" names no object`,
      `Name one, as in ${bare.type}/NAME, or select some with -l.`,
    );
  if (flags.allNamespaces && !bare)
    throw new UserError('-A needs a type and -l', 'Give the namespace of the objects with -n.');
  checkSelector(flags.selector, 'delete');
  checkSavePlan(flags);
  const files =
    options.manifests &&
    (listOf(filename.map((path) => (path === '-' ? 'standard input' : path))) || 'the plan');
  return {
    ...scope,
    description: files ? `the manifests in ${files}` : scope.description,
    arguments: [
      ...filename.flatMap((path) => ['-f', path]),
      ...scope.arguments,
      ...(options.cascade === 'background' ? [] : [`--cascade=${options.cascade}`]),
    ],
  };
}

function exitCodeOf(outcome: Outcome, flags: UnblockFlags & TargetFlags): ExitCode {
  const { ended, steps, manual, refusals, takenBack, coverage, leftovers = [] } = outcome;
  if (ended === 'interrupted') return Exit.interrupted;
  if (takenBack.some(({ failure }) => failure)) return Exit.couldNotRun;
  if (ended === 'progressing') return Exit.incomplete;
  const isDone =
    ended === 'dry-run'
      ? manual.length + refusals.length === 0 &&
        steps.every(({ status }) => status !== 'held-back' && status !== 'refused')
      : ended === 'cleared' || ended === 'nothing-to-do';
  if (!isDone || (flags.failOnLeftovers && leftovers.length > 0)) return Exit.stuck;
  // Named objects were read one by one. Leftovers are found by lists.
  return coverage.complete || !flags.failOnLeftovers ? Exit.clean : Exit.incomplete;
}
