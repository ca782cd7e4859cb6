import { join } from 'node:path';
import { run } from '../cli/run.ts';
import { directory } from './samples.ts';

export const deletionTimestamp = '2024-05-01T08:00:00Z';
export const later = '2024-05-01T08:00:09Z';
export const stuck = (apiVersion, kind, metadata, rest = {}) => ({
  apiVersion,
  kind,
  metadata: { uid: `${kind}-1`, deletionTimestamp, ...metadata },
  ...rest,
});
export const loom = (status, metadata = {}) =>
  stuck(
    'mill.example.org/v1',
    'Loom',
    { name: 'jacquard', namespace: 'mill', finalizers: ['mill.example.org/unthread'], ...metadata },
    { status },
  );

/** Runs a command, by default `diagnose`, on the text of one file or on a map of paths to contents. */
export async function runOnDump(files, ...args) {
  const root = directory(typeof files === 'string' ? { 'paste.yaml': files } : files);
  const from = typeof files === 'string' ? join(root, 'paste.yaml') : root;
  const { code, stdout, stderr } = await run([
    ...(args.length > 0 ? args : ['diagnose']),
    '--from',
    from,
    '--stuck-after=0s',
    '-ojson',
  ]);
  return { code, stderr, ...(code !== 1 && JSON.parse(stdout)) };
}
