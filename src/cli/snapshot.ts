import { scanMetadata } from '../collect/collect.ts';
import { completeSnapshot } from '../collect/live.ts';
import { scopeOf } from '../diagnosis/scope.ts';
import { writeSnapshot } from '../files/snapshot.ts';
import { invoke } from '../model/command.ts';
import { UserError } from '../model/errors.ts';
import { json } from '../report/formats.ts';
import { NO_ROUTE, shellText } from '../text/command.ts';
import { count } from '../text/phrases.ts';
import { printable } from '../text/terminal.ts';
import type { ClusterFlags } from './flags.ts';
import { Exit, type ExitCode, type Io } from './io.ts';
import { catalogFor, withCluster } from './session.ts';

export async function runSnapshot(
  file: string,
  flags: ClusterFlags & { output: 'text' | 'json'; probe: boolean },
  io: Io,
): Promise<ExitCode> {
  if (file === '-' || file === '')
    throw new UserError('snapshot needs a file name', 'For example: stuck.json.gz.');
  const scope = scopeOf([], flags);
  const catalog = await catalogFor(flags);
  const snapshot = await withCluster(flags, io, async (connection, progress) => {
    const options = { scope, catalog, probe: flags.probe, progress: progress.update };
    return completeSnapshot(await scanMetadata(connection, options), options);
  });
  await writeSnapshot(file, snapshot);

  const { objects, gaps, source } = snapshot;
  const terminating = objects.filter((object) => object.deletionTimestamp).length;
  const lines = [
    `Saved ${count(objects.length, 'object')} (${terminating} terminating) from context ${source.context}.`,
    ...(gaps.length > 0 ? [`${count(gaps.length, 'type')} could not be read.`] : []),
    `Next: ${shellText(invoke('stuckctl', 'diagnose', '--from', file), { ...NO_ROUTE, program: io.program })}`,
  ];
  io.stdout.write(
    flags.output === 'json'
      ? json({ schemaVersion: 1, file, source, objects: objects.length, terminating, gaps })
      : `${lines.map(printable).join('\n')}\n`,
  );
  return Exit.clean;
}
