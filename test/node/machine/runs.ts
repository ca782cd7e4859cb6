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

/** A PID is used again, but not with the same start time. Undefined once the process is dead. */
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

/** All that a run has on the machine: one directory, and one child in each of this process's cgroups. */
export async function createRun() {
  const name = nameOfRun(process.pid);
  const directory = join(tmpdir(), name);
  const cgroups = hierarchies().map((each) => ({ ...each, directory: join(each.directory, name) }));
  mkdirSync(directory, { mode: 0o700 });
  try {
    // Written first, since the run that clears up after this one may be in other cgroups.
    writeFileSync(join(directory, 'cgroups'), cgroups.map((each) => each.directory).join('\n'));
    for (const each of cgroups) createCgroup(each.directory);
  } catch (error) {
    await removeRun(directory);
    throw new Error(`It needs cgroups of its own: ${error.message}`);
  }
  return { directory, cgroups };
}

export async function removeRun(directory) {
  const list = join(directory, 'cgroups');
  const cgroups = existsSync(list) ? readFileSync(list, 'utf8').split('\n') : [];
  await removeCgroups(cgroups.filter((path) => basename(path) === basename(directory)));
  rmSync(directory, { recursive: true, force: true, maxRetries: 3 });
}

/** Removes what killed runs have left. */
export async function removeDeadRuns() {
  for (const name of readdirSync(tmpdir())) {
    const [, pid, namespace] = name.match(/^stuckctl-node-(\d+)-\d+-(\d+)$/) ?? [];
    // Whether a run of another PID namespace is alive cannot be seen from this one.
    if (Number(namespace) !== pidNamespace() || nameOfRun(pid) === name) continue;
    const directory = join(tmpdir(), name);
    const found = lstatSync(directory, { throwIfNoEntry: false });
    // Anyone may write to the temporary directory, and so name cgroups for root to empty.
    if (found?.isDirectory() && found.uid === process.getuid()) await removeRun(directory);
  }
}
