import { existsSync, mkdirSync, readdirSync, readFileSync, rmdirSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { until } from '../../cluster/wait.ts';

const rows = (file) => readFileSync(file, 'utf8').split('\n').filter(Boolean);

/** Each cgroup v1 hierarchy: its `controllers`, and the `directory` of the cgroup that this process is in. */
export function hierarchies() {
  const mounts = rows('/proc/self/mountinfo')
    .map((row) => row.split(' '))
    .filter((fields) => fields.at(-3) === 'cgroup')
    .map((fields) => ({ root: fields[3], point: fields[4], options: fields.at(-1).split(',') }));
  return rows('/proc/self/cgroup').flatMap((row) => {
    const [, list, path] = row.match(/^\d+:([^:]*):(.*)$/);
    const controllers = list.split(',');
    const mount = mounts.find(({ options }) => options.includes(controllers[0]));
    return mount ? [{ controllers, directory: join(mount.point, relative(mount.root, path)) }] : [];
  });
}

export function createCgroup(path) {
  mkdirSync(path);
  // A new cpuset has no CPUs and no memory nodes, and accepts no process until it has both.
  for (const file of ['cpuset.cpus', 'cpuset.mems'].filter((name) => existsSync(join(path, name)))) {
    writeFileSync(join(path, file), readFileSync(join(dirname(path), file)));
  }
  // By default the whole cluster would get as much of a busy CPU as one process does.
  if (existsSync(join(path, 'cpu.shares'))) writeFileSync(join(path, 'cpu.shares'), '4096');
}

/** Returns a cgroup and its descendants, deepest first. */
function subtree(path) {
  if (!existsSync(path)) return [];
  const children = readdirSync(path, { withFileTypes: true }).filter((entry) => entry.isDirectory());
  return [...children.flatMap(({ name }) => subtree(join(path, name))), path];
}

/** Kills the processes in these cgroups, and removes the cgroups. */
export function removeCgroups(paths) {
  function attempt() {
    const all = paths.flatMap(subtree);
    for (const cgroup of all) {
      // A frozen process does not die.
      if (existsSync(join(cgroup, 'freezer.state'))) writeFileSync(join(cgroup, 'freezer.state'), 'THAWED');
    }
    for (const cgroup of all) {
      const pids = rows(join(cgroup, 'cgroup.procs')).map(Number);
      for (const pid of pids.filter((each) => each > 0)) process.kill(pid, 'SIGKILL');
    }
    for (const cgroup of all) rmdirSync(cgroup);
    return true;
  }
  return until(`the cgroups ${paths.join(', ')} to empty`, () => {
    try {
      return attempt();
    } catch (error) {
      // Processes are still exiting, or another run is removing the same cgroups.
      if (['EBUSY', 'ESRCH', 'ENOENT', 'ENODEV'].includes(error.code)) return false;
      throw error;
    }
  });
}
