import pLimit from 'p-limit';
import { loadKubeconfig } from '../kube/kubeconfig-files.ts';
import { messageOf, UserError } from '../model/errors.ts';
import type { ClusterResult } from '../report/fleet.ts';
import { compareText } from '../snapshot/object-index.ts';
import { globMatcher } from '../text/glob.ts';
import { listOf } from '../text/phrases.ts';
import { printable } from '../text/terminal.ts';
import type { ClusterFlags } from './flags.ts';
import { Exit, type ExitCode, type Io } from './io.ts';
import { catalogFor } from './session.ts';

export interface ContextsFlags extends ClusterFlags {
  contexts?: string[];
  clusterTimeout: number;
  exitZero?: boolean;
}

/** Kept low, because each scan keeps a whole cluster's metadata in memory. */
const MAX_CONCURRENT_SCANS = 4;

function matcherFor(glob: string): (name: string) => boolean {
  try {
    return globMatcher(glob);
  } catch {
    throw new UserError(
      `"${glob}" is not a valid glob`,
      "Use *, ?, [a-z] or {a,b}, in quotes, as in --contexts 'prod-*'.",
    );
  }
}

function contextsMatching({ kubeconfig, contexts: globs = [] }: ContextsFlags, io: Io): string[] {
  const names = [...loadKubeconfig(kubeconfig, io.env).context.keys()].sort(compareText);
  const matched = globs.flatMap((glob) => {
    const matches = matcherFor(glob);
    const found = names.filter((name) => matches(name));
    // Fail on a mistyped glob. Otherwise the result would look clean while clusters were skipped.
    if (found.length === 0)
      throw new UserError(
        `no context matches "${glob}"`,
        names.length > 0
          ? `The kubeconfig has ${listOf(names, 8)}.`
          : 'Point --kubeconfig or KUBECONFIG at a file with contexts.',
      );
    return found;
  });
  return names.filter((name) => matched.includes(name));
}

/** Scans every matching context. A cluster that fails gets an error row, and does not stop the others. */
export async function scanContexts<F extends ContextsFlags, R>(
  flags: F,
  io: Io,
  scan: (contextFlags: F) => Promise<R>,
): Promise<ClusterResult<R>[]> {
  const contexts = contextsMatching(flags, io);
  await catalogFor(flags);
  // A spinner would draw over a credential plugin's prompt.
  if (io.stderr.isTTY) io.stderr.write(`Scanning ${printable(listOf(contexts))}\n`);
  return pLimit(MAX_CONCURRENT_SCANS).map(contexts, async (context) => {
    try {
      return {
        context,
        report: await scan({ ...flags, context, unattended: { deadline: flags.clusterTimeout } }),
      };
    } catch (error) {
      return { context, error: messageOf(error) };
    }
  });
}

export function fleetExitCode<R>(
  clusters: ClusterResult<R>[],
  codeOf: (report: R) => ExitCode,
  { exitZero }: ContextsFlags,
): ExitCode {
  const codes = clusters.map(({ report }) => (report ? codeOf(report) : Exit.couldNotRun));
  if (codes.every((code) => code === Exit.couldNotRun)) return Exit.couldNotRun;
  if (exitZero || codes.every((code) => code === Exit.clean)) return Exit.clean;
  return codes.includes(Exit.stuck) ? Exit.stuck : Exit.incomplete;
}
