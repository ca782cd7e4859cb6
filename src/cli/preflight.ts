import { inquire, takeCensus } from '../collect/collect.ts';
import { findInstalled } from '../collect/release.ts';
import { resolveTargets, type Scope, scopeOf } from '../diagnosis/scope.ts';
import type { Manifest } from '../dumps/manifests.ts';
import { UserError } from '../model/errors.ts';
import type { ObjectName } from '../model/report.ts';
import { type Forecast, forecast } from '../preflight/forecast.ts';
import { keptAmong, saysKeep } from '../preflight/kept.ts';
import { offeringDelete } from '../preflight/offer.ts';
import { uninstallOf } from '../preflight/uninstall.ts';
import { connected } from '../report/connection.ts';
import { forecastText } from '../report/forecast.ts';
import { json } from '../report/formats.ts';
import type { Propagation } from '../safety/cascade.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { groupOf, typeKey } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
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
    const collection = await takeCensus(connection, options);
    if (scope.release) {
      const release = { name: scope.release, namespace };
      const installed = await findInstalled(collection, release);
      return inquire(collection, options, (view) => {
        const uninstall = uninstallOf(view, release, installed, flags.cascade);
        return forecast(view, uninstall.roots, [], flags.cascade, uninstall.kept, uninstall);
      });
    }
    return inquire(collection, options, (view) => {
      const { roots, absent, kept } = manifests
        ? findManifests(view, manifests, namespace)
        : findTargets(view, scope);
      return forecast(view, roots, absent, flags.cascade, kept);
    });
  });
  const style = styleFor(flags, io, io.stdout);
  const offered = offeringDelete(result, targetWords(words, flags));
  io.stdout.write(flags.output === 'json' ? json(connected(offered, style)) : forecastText(offered, style));
  return exitCodeOf(result, flags);
}

/** The target as it was given. The connection flags are added when a command is printed. */
function targetWords(words: string[], flags: PreflightFlags): (string | undefined)[] {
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

export function exitCodeOf(
  { hazards, coverage }: Pick<Forecast, 'hazards' | 'coverage'>,
  { exitZero }: ForecastFlags,
): ExitCode {
  if (exitZero) return Exit.clean;
  return hazards.length > 0 ? Exit.stuck : coverage.complete ? Exit.clean : Exit.incomplete;
}

interface Found {
  roots: KubeObject[];
  absent: ObjectName[];
  kept: KubeObject[];
}

function findTargets(view: View, scope: Scope): Found {
  const roots = resolveTargets(scope, view.snapshot.types).flatMap(({ type, namespace, name = '' }) => {
    const found = view.objects.select(type, namespace, (object) => object.name === name);
    if (found.length === 0)
      throw new UserError(
        `${view.label({ type, namespace, name })} was not found`,
        'Check its name, and its namespace (-n).',
      );
    return found;
  });
  return { roots, absent: [], kept: [] };
}

function findManifests(view: View, manifests: Manifest[], defaultNamespace: string): Found {
  const found: Found = { roots: [], absent: [], kept: [] };
  for (const { apiVersion, kind, name, namespace: stated, resourcePolicy } of manifests) {
    const [type] = view.typesNamed(kind, groupOf(apiVersion));
    const namespace = type?.namespaced === false ? undefined : (stated ?? defaultNamespace);
    const object = type && view.objects.get({ type: typeKey(type), namespace, name });
    if (object) found.roots.push(object);
    else found.absent.push({ kind, namespace, name });
    if (object && saysKeep(resourcePolicy)) found.kept.push(object);
  }
  // "No hazard" would be false comfort for what is most likely the wrong cluster or namespace.
  if (found.roots.length === 0) {
    throw new UserError(
      `none of the manifests' objects was found: ${listOf(found.absent.map(label))}`,
      'Check the context, and give -n for manifests that name no namespace.',
    );
  }
  const kept = new Set([...found.kept, ...keptAmong(view, found.roots)]);
  return { ...found, roots: found.roots.filter((root) => !kept.has(root)), kept: [...kept] };
}
