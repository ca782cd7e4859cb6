import manifest from '../../package.json' with { type: 'json' };
import { builtInCatalog, type Catalog } from '../catalog/catalog.ts';
import type { Scope } from '../diagnosis/scope.ts';
import type { Connection } from '../kube/connection.ts';
import { UserError } from '../model/errors.ts';
import { type Style, styleOf, WIDTH } from '../report/style.ts';
import { ObjectIndex } from '../snapshot/object-index.ts';
import type { Snapshot } from '../snapshot/schema/snapshot.ts';
import { View } from '../snapshot/view.ts';
import type { Route } from '../text/command.ts';
import { printable, wantsColour } from '../text/terminal.ts';
import { type ClusterFlags, DEFAULT_STUCK_AFTER, type SourceFlags } from './flags.ts';
import type { Io, Screen } from './io.ts';
import { createProgress, type Progress } from './progress.ts';

export async function catalogFor({ catalog }: Pick<ClusterFlags, 'catalog'>): Promise<Catalog> {
  return catalog ? (await import('../files/catalog.ts')).loadCatalog(catalog) : builtInCatalog;
}

/** A narrower line leaves no room beside the titles, and a wider one is hard to read. */
const WIDTHS = { least: 40, most: 120 };

/** Printed commands repeat the connection flags, or pasting one would reach another cluster. */
function routeFor(flags: ClusterFlags, { program }: Io): Route {
  const given = (['kubeconfig', 'context', 'cluster', 'user', 'as'] as const).flatMap((name) =>
    flags[name] ? [[name, flags[name]] as const] : [],
  );
  const groups = (flags.asGroup ?? []).map((group) => ['as-group', group] as const);
  return { program, connection: [...given, ...groups] };
}

export function styleFor(flags: ClusterFlags & { why?: boolean }, io: Io, stream: Screen | undefined): Style {
  // A terminal that nobody has sized reports 0.
  const columns = (stream && (stream.columns || Number.parseInt(io.env.COLUMNS ?? '', 10))) || WIDTH;
  const style = styleOf(
    stream !== undefined && wantsColour(io.env, !!stream.isTTY),
    routeFor(flags, io),
    Math.max(WIDTHS.least, Math.min(WIDTHS.most, columns)),
  );
  return { ...style, height: stream?.rows || undefined, why: flags.why };
}

/** Runs `work` with a connection and a spinner, and closes both whatever happens. */
export async function withCluster<T>(
  flags: ClusterFlags,
  io: Io,
  work: (connection: Connection, progress: Progress) => Promise<T>,
): Promise<T> {
  const { connect } = await import('../kube/connection.ts');
  const { unattended } = flags;
  const ended = new AbortController();
  const progress = await createProgress(io, flags.verbose || !!unattended);
  const connection = await connect({
    ...flags,
    signal: ended.signal,
    asGroups: flags.asGroup,
    requestTimeoutMs: flags.requestTimeout,
    env: io.env,
    userAgent: `stuckctl/${manifest.version} (${process.platform}/${process.arch})`,
    trace: flags.verbose ? (line) => void io.stderr.write(`${printable(line)}\n`) : undefined,
    warn(text) {
      progress.stop();
      io.stderr.write(`warning: ${printable(text)}\n`);
    },
  });
  let timer: NodeJS.Timeout | undefined;
  unattended?.signal?.addEventListener('abort', connection.close);
  try {
    if (unattended) {
      // Start the deadline after the login, which a person may take long to complete.
      await connection.logIn();
      const late = new UserError(
        `${connection.server} was not scanned within ${unattended.deadline / 1000}s.`,
      );
      timer = setTimeout(() => ended.abort(late), unattended.deadline);
    }
    return await work(connection, progress);
  } catch (error) {
    throw (await import('../kube/failure.ts')).explainFailure(error, connection, routeFor(flags, io));
  } finally {
    clearTimeout(timer);
    unattended?.signal?.removeEventListener('abort', connection.close);
    progress.stop();
    connection.close();
  }
}

/** As in kubectl, a target without -n is in the context's namespace. */
export function inContext(scope: Scope, flags: ClusterFlags, connection: Connection): Scope {
  return {
    ...scope,
    defaultNamespace: flags.allNamespaces ? undefined : (connection.namespace ?? 'default'),
  };
}

/** Returns the flags that select a file as the source. Returns none for a live cluster. */
export function originOf({ demo, from }: SourceFlags): string[] {
  return demo ? ['--demo'] : from ? ['--from', from] : [];
}

/** Returns the flags, besides scope and connection, that give another command the same diagnosis. */
export function originFor(
  flags: ClusterFlags & SourceFlags & { stuckAfter: number; wait?: number },
): string[] {
  const stuckAfter = flags.wait === undefined ? flags.stuckAfter : 0;
  return [
    ...originOf(flags),
    ...(flags.catalog ?? []).map((path) => `--catalog=${path}`),
    ...(stuckAfter === DEFAULT_STUCK_AFTER ? [] : [`--stuck-after=${stuckAfter / 1000}s`]),
  ];
}

export async function loadSnapshot({ from }: SourceFlags, io: Io, catalog: Catalog): Promise<Snapshot> {
  if (from) return (await import('../dumps/read.ts')).readSource(from, io.stdin, catalog);
  const { parseSnapshot } = await import('../files/snapshot.ts');
  const { default: demo } = await import('../../fixtures/demo.json', { with: { type: 'json' } });
  return parseSnapshot(demo, 'the demo');
}

export function viewOf(snapshot: Snapshot, catalog: Catalog): View {
  return new View(snapshot, new ObjectIndex(snapshot.objects), catalog);
}
