import { spawn } from 'node:child_process';
import { closeSync, mkdtempSync, openSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

// The kernel closes our end of the child's stdin however we die, SIGKILL included. A subshell waits
// for that and kills the program, or the process group that it shares with nothing but the program.
// The subshell survives a signal to our whole group, after which an API server would wait for etcd for ever.
const tethered = (victim) =>
  `exec 3<&0; (trap '' HUP INT TERM; read -r _ <&3; kill -9 ${victim}) & exec "$@" </dev/null 3<&-`;

/** Spawns a program that cannot outlive this process. `output` is a file descriptor or 'pipe'. */
export function spawnTethered(command, args, { output, env, hasChildren = true }) {
  return spawn('sh', ['-c', tethered(hasChildren ? '0' : '$$'), 'sh', command, ...args], {
    // Linux shares CPU among sessions first. With one for each server, all test workers together would get one share.
    detached: hasChildren,
    stdio: ['pipe', output, output],
    // No proxy variables, so every dial stays on loopback.
    env: { PATH: process.env.PATH, ...env },
  });
}

/** Starts a tethered program that logs to a file. */
export function startProcess(command, args, logFile, env, { hasChildren } = {}) {
  const log = openSync(logFile, 'a');
  const child = spawnTethered(command, args, { output: log, env, hasChildren });
  closeSync(log);
  const exited = new Promise((resolve) => child.once('exit', resolve));
  return {
    pid: child.pid,
    exited,
    assertRunning() {
      if (child.exitCode === null && child.signalCode === null) return;
      throw new Error(`${command} exited:\n${readFileSync(logFile, 'utf8').slice(-2000)}`);
    },
    async stop() {
      child.kill('SIGKILL');
      await exited;
    },
  };
}

/** A temporary directory that is removed even if this process is killed. */
export function scratchDirectory() {
  const path = mkdtempSync(join(tmpdir(), 'stuckctl-cluster-'));
  const sweeper = spawn('sh', ['-c', 'read -r _; sleep 1; rm -rf "$1"', 'sh', path], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  return {
    path,
    remove() {
      rmSync(path, { recursive: true, force: true, maxRetries: 3 });
      sweeper.kill('SIGKILL');
    },
  };
}
