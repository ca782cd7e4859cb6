import { spawnSync } from 'node:child_process';
import { constants } from 'node:os';
import { createInterface } from 'node:readline';
import { spawnTethered } from '../control-plane/process.ts';

// Frameworks put the host name into Leases and Events, and in a pod that is the pod's name. A UTS
// namespace gives the process a name of its own, with no privilege and no effect on the machine.
const named = ['--map-root-user', '--uts', 'sh', '-c', 'hostname "$0" && exec "$@"'];

/** Throws on a system that allows no user namespaces, where every program would merely seem to crash. */
export function assertHostNamesWork() {
  const { status, error, stderr } = spawnSync('unshare', [...named, 'probe', 'true'], { encoding: 'utf8' });
  if (status !== 0) throw new Error(`Cannot give a process its own host name: ${error?.message ?? stderr}`);
}

/** Runs a real program under this host name. */
export function runOnHost(hostname, command, { env, log }) {
  return runProcess(['unshare', ...named, hostname, ...command], {
    env: { HOSTNAME: hostname, ...env },
    log,
  });
}

/** Runs a real program with no environment but `env`, and logs each line of its output. */
export function runProcess([command, ...args], { env, log }) {
  const child = spawnTethered(command, args, { output: 'pipe', env });
  for (const input of [child.stdout, child.stderr]) createInterface({ input }).on('line', log);

  /** The exit code, as a container runtime reports it. */
  const exited = new Promise((resolve) => {
    child.once('close', (code, signal) => resolve(code ?? 128 + constants.signals[signal]));
  });

  function kill(signal) {
    child.kill(signal);
    return exited;
  }

  async function terminate(graceSeconds) {
    const timer = setTimeout(kill, graceSeconds * 1000, 'SIGKILL');
    await kill('SIGTERM');
    clearTimeout(timer);
  }

  return { pid: child.pid, exited, kill, terminate };
}
