import { scanMetadata } from '../collect/collect.ts';
import { findInstalled } from '../collect/release.ts';
import { runRules } from '../collect/run-rules.ts';
import { scopeOf } from '../diagnosis/scope.ts';
import { UserError } from '../model/errors.ts';
import { type Forecast, forecast } from '../preflight/forecast.ts';
import { addDeleteCommand } from '../preflight/offer.ts';
import { type FoundTargets, findManifests, findTargets } from '../preflight/target.ts';
import { uninstallOf } from '../preflight/uninstall.ts';
import { connected } from '../report/connection.ts';
import { forecastText } from '../report/forecast.ts';
import { json } from '../report/formats.ts';
import type { Propagation } from '../safety/cascade.ts';
import { label, listOf } from '../text/phrases.ts';
import type { ClusterFlags } from './flags.ts';
import { Exit, type ExitCode, type Io } from './io.ts';
import { catalogFor, inContext, styleFor, withCluster } from './session.ts';

/** The flags of both preflight and audit. */
export interface ForecastFlags extends ClusterFlags {
  probe: boolean;
  output: 'text' | 'json';
  exitZero?: boolean;
}

export interface PreflightFlags extends ForecastFlags {
  release?: string;
  filename?: string[];
  recursive?: boolean;
  cascade: Propagation;
}

export async function runPreflight(words: string[], flags: PreflightFlags, io: Io): Promise<ExitCode> {
  const given = scopeOf(words, flags);
  const named = given.targets.length > 0 && given.targets.every(({ name }) => name);
  if (flags.filename ? words.length > 0 : !named && !given.release) {
    throw new UserError(
      'preflight takes named objects or -f, or --release',
      'For example: `ns/shop`, `-f app.yaml` or `--release shop -n shop`.',
    );
  }
  const manifests =
    flags.filename &&
    (await (
      await import('../dumps/manifests.ts')
    ).readManifests(flags.filename, io.stdin, !!flags.recursive));
  const catalog = await catalogFor(flags);
  const result = await withCluster(flags, io, async (connection, progress) => {
    const scope = inContext(given, flags, connection);
    const options = { scope, catalog, probe: flags.probe, progress: progress.update };
    const namespace = scope.namespace ?? connection.namespace ?? 'default';
    const collection = await scanMetadata(connection, options);
    if (scope.release) {
      const release = { name: scope.release, namespace };
      const installed = await findInstalled(collection, release);
      return runRules(collection, options, (view) => {
        const uninstall = uninstallOf(view, release, installed, flags.cascade);
        return forecast(view, uninstall.roots, [], flags.cascade, uninstall.kept, uninstall);
      });
    }
    return runRules(collection, options, (view) => {
      const found = manifests ? findManifests(view, manifests, namespace) : findTargets(view, scope);
      checkFound(found, !!manifests);
      return forecast(view, found.roots, found.absent, flags.cascade, found.kept);
    });
  });
  const style = styleFor(flags, io, io.stdout);
  const withDeleteCommand = addDeleteCommand(result, targetArguments(words, flags));
  io.stdout.write(
    flags.output === 'json'
      ? json(connected(withDeleteCommand, style))
      : forecastText(withDeleteCommand, style),
  );
  return hazardExitCode(result, flags);
}

/** Returns the arguments that named the target. Connection flags are added when a command is printed. */
function targetArguments(words: string[], flags: PreflightFlags): (string | undefined)[] {
  const each = (flag: string, values?: string | string[]): string[] =>
    [values ?? []].flat().flatMap((value) => [flag, value]);
  return [
    ...words,
    ...each('-f', flags.filename),
    flags.recursive ? '-R' : undefined,
    ...each('--release', flags.release),
    ...(flags.allNamespaces ? ['-A'] : each('-n', flags.namespace)),
    ...each('--catalog', flags.catalog),
  ];
}

export function hazardExitCode(
  { hazards, coverage }: Pick<Forecast, 'hazards' | 'coverage'>,
  { exitZero }: ForecastFlags,
): ExitCode {
  if (exitZero) return Exit.clean;
  return hazards.length > 0 ? Exit.stuck : coverage.complete ? Exit.clean : Exit.incomplete;
}

/** Throws if the target was not found. "No hazard" would mislead: the cluster or namespace is probably wrong. */
function checkFound({ roots, absent, kept = [] }: FoundTargets, fromManifests: boolean): void {
  const [missing] = absent;
  if (missing && !fromManifests)
    throw new UserError(`${label(missing)} was not found`, 'Check its name, and its namespace (-n).');
  if (roots.length + kept.length === 0)
    throw new UserError(
      `none of the manifests' objects was found: ${listOf(absent.map(label))}`,
      'Check the context. If the manifests have no namespace, add -n.',
    );
}
