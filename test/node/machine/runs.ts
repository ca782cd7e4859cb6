import {
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { createCgroup, hierarchies, removeCgroups } from './cgroups.ts';

const pidNamespace = () => statSync('/proc/self/ns/pid').ino;

/** Returns undefined once the process has exited. The name includes the start time, because PIDs are reused. */
function nameOfRun(pid) {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    return fields[0] === 'Z' ? undefined : `stuckctl-node-${pid}-${fields[19]}-${pidNamespace()}`;
  } catch (error) {
    if (error.code === 'ENOENT' || error.code === 'ESRCH') return undefined;
    throw error;
  }
}

/** Creates everything that a run has on the host: one directory, and one child in each of this process's cgroups. */
export async function createRun() {
  const name = nameOfRun(process.pid);
  const directory = join(tmpdir(), name);
  const cgroups = hierarchies().map((each) => ({ ...each, directory: join(each.directory, name) }));
  mkdirSync(directory, { mode: 0o700 });
  try {
    // Write the list first, because the run that cleans up after this one may be in other cgroups.
    writeFileSync(join(directory, 'cgroups'), cgroups.map((each) => each.directory).join('\n'));
    for (const each of cgroups) createCgroup(each.directory);
  } catch (error) {
    await removeRun(directory);
    throw new Error(`The node needs cgroups of its own: ${error.message}`);
  }
  return { directory, cgroups };
}

export async function removeRun(directory) {
  const list = join(directory, 'cgroups');
  const cgroups = existsSync(list) ? readFileSync(list, 'utf8').split('\n') : [];
  await removeCgroups(cgroups.filter((path) => basename(path) === basename(directory)));
  rmSync(directory, { recursive: true, force: true, maxRetries: 3 });
}

/** Removes the directories and cgroups of killed runs. */
export async function removeDeadRuns() {
  for (const name of readdirSync(tmpdir())) {
    const [, pid, namespace] = name.match(/^stuckctl-node-(\d+)-\d+-(\d+)$/) ?? [];
    // Skip runs in another PID namespace: this process cannot see whether they are alive.
    if (Number(namespace) !== pidNamespace() || nameOfRun(pid) === name) continue;
    const directory = join(tmpdir(), name);
    const found = lstatSync(directory, { throwIfNoEntry: false });
    // Check the owner. Any user can write to the temporary directory, and could list cgroups for root to empty.
    if (found?.isDirectory() && found.uid === process.getuid()) await removeRun(directory);
  }
}
