// --save-plan and --plan.

import { hasStatus } from '../collect/gap.ts';
import { readStored } from '../collect/stored.ts';
import type { Scope } from '../diagnosis/scope.ts';
import type { Connection } from '../kube/connection.ts';
import type { Reader } from '../kube/reader.ts';
import { invoke } from '../model/command.ts';
import { UserError } from '../model/errors.ts';
import { at, canonicalJson, textAt } from '../model/json.ts';
import { exceeds } from '../model/risk.ts';
import type { Outcome } from '../plan/outcome.ts';
import type { SavedPlan } from '../plan/saved.ts';
import { clusterOf, isSameCluster, PLAN_FORMAT, PLAN_VERSION, savedStepsOf } from '../plan/saved.ts';
import type { Step } from '../plan/step.ts';
import { commandLines } from '../report/command-lines.ts';
import type { Style } from '../report/style.ts';
import { Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import { count } from '../text/phrases.ts';
import { wrap } from '../text/terminal.ts';
import { originOf } from './session.ts';
import type { RawUnblockFlags, UnblockFlags } from './unblock-flags.ts';

export function checkSavePlan(flags: UnblockFlags): void {
  if (flags.savePlan !== undefined && !flags.dryRun)
    throw new UserError(
      '--save-plan needs --dry-run',
      'Add --dry-run. Then apply the saved plan with --plan.',
    );
}

export function planToSave(
  words: string[],
  flags: UnblockFlags,
  scope: Scope,
  view: View,
  steps: readonly Step[],
): SavedPlan {
  const { namespace, allNamespaces, selector, release, cause } = flags;
  const cluster = clusterOf(view);
  if (!cluster.id && !cluster.server)
    throw new UserError(
      'this file does not identify its cluster',
      'Save the plan from the cluster itself, without --from.',
    );
  return {
    format: PLAN_FORMAT,
    version: PLAN_VERSION,
    createdAt: view.snapshot.source.observedAt,
    cluster,
    scope: {
      targets: words,
      namespace,
      allNamespaces,
      defaultNamespace: scope.defaultNamespace,
      selector,
      release,
      cause,
    },
    maxRisk: flags.maxRisk,
    stuckAfterSeconds: flags.stuckAfter / 1000,
    retainVolumes: !!flags.retainVolumes,
    forceFinalizers: flags.forceFinalizer ?? [],
    steps: savedStepsOf(view, steps),
  };
}

export function savedNote(file: string, { steps, command = 'unblock' }: Outcome, style: Style): string {
  const saved = steps.filter(({ status }) => status !== 'held-back').length;
  const skipped =
    saved < steps.length ? `, without the ${count(steps.length - saved, 'held-back step')}` : '';
  const lines = [
    ...wrap(
      `Saved a plan of ${count(saved, 'step')}${skipped}. Once it is reviewed, apply it with:`,
      style.width,
    ),
    ...commandLines(style, invoke('stuckctl', command, `--plan=${file}`), 3),
  ];
  return `${lines.join('\n')}\n`;
}

/** Takes the scope and limits from a saved plan. A flag can repeat or tighten them, but never widen them. */
export function withPlan(
  command: 'unblock' | 'delete',
  typed: string[],
  given: RawUnblockFlags,
  plan: SavedPlan,
): { words: string[]; flags: UnblockFlags } {
  const madeBy = plan.delete ? 'delete' : 'unblock';
  if (madeBy !== command)
    throw new UserError(
      `this plan was saved by ${madeBy}, not by ${command}`,
      `Apply it with ${madeBy} --plan.`,
    );
  const { targets, defaultNamespace: _, ...scope } = plan.scope;
  const own = { ...scope, retainVolumes: plan.retainVolumes, forceFinalizer: plan.forceFinalizers };
  const names = {
    ...{ namespace: '-n', allNamespaces: '-A', selector: '-l', release: '--release', cause: '--cause' },
    ...{ retainVolumes: '--retain-volumes', forceFinalizer: '--force-finalizer' },
    ...{ cascade: '--cascade', includeStranded: '--include-stranded' },
  };
  const differs = (a: unknown, b: unknown): boolean =>
    a !== undefined && canonicalJson(a) !== canonicalJson(b);
  const [, flag] =
    Object.entries(names).find(([key]) => differs(at(given, key), at({ ...own, ...plan.delete }, key))) ?? [];
  const conflict = flag ?? (typed.length > 0 && differs(typed, targets) ? 'this target' : undefined);
  if (conflict)
    throw new UserError(
      `the plan was not saved with ${conflict}`,
      'A saved plan has its own scope and options. Remove that argument, or save a new plan.',
    );
  if (originOf(given).length > 0 || given.savePlan !== undefined)
    throw new UserError(
      '--plan cannot be combined with --from, --demo or --save-plan',
      '--plan applies a plan to the cluster that it was saved for.',
    );
  const maxRisk = given.maxRisk && exceeds(plan.maxRisk, given.maxRisk) ? given.maxRisk : plan.maxRisk;
  const stuckAfter = Math.max(plan.stuckAfterSeconds * 1000, given.stuckAfterGiven ? given.stuckAfter : 0);
  return { words: targets, flags: { ...given, ...own, maxRisk, stuckAfter } };
}

/** Checks the cluster before the scan. In the wrong cluster, the plan's targets would look already deleted. */
export async function checkCluster(
  { cluster }: SavedPlan,
  { server, context }: Connection,
  reader: Reader,
): Promise<void> {
  const raw = await readStored(reader, {
    group: '',
    version: 'v1',
    resource: Types.namespace,
    name: 'kube-system',
  }).catch((error: unknown) => (hasStatus(error, 403) ? undefined : Promise.reject(error)));
  if (!isSameCluster(cluster, { id: textAt(raw, 'metadata', 'uid'), server }))
    throw new UserError(
      `the plan is for another cluster: it was saved in context ${cluster.context ?? 'unknown'} (${cluster.server ?? 'no server'}), and this is context ${context} (${server})`,
      'Pick that cluster with --context, or save a new plan here with --dry-run --save-plan.',
    );
}
