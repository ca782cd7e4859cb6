import { spawn } from 'node:child_process';
import { addAbortListener, once } from 'node:events';
import { confined } from './confine.ts';
import { provideNodePrograms } from './packages.ts';
import { checkKernel, checkMachine } from './requirements.ts';
import { createRun, removeDeadRuns, removeRun } from './runs.ts';

export class CannotRun extends Error {
  constructor({ message }) {
    super(`A real node cannot run here. ${message}`);
  }
}

async function prepare(interruption) {
  checkMachine();
  await removeDeadRuns();
  provideNodePrograms();
  // From here on, an interruption must clean up.
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => interruption.abort());
  const run = await createRun();
  try {
    checkKernel(run);
  } catch (error) {
    await removeRun(run.directory);
    throw error;
  }
  return run;
}

/** Runs a command where it can start a real node, cleans up, and returns the exit code: 130 if interrupted. */
export async function launch(command) {
  const interruption = new AbortController();
  const run = await prepare(interruption).catch((error) => Promise.reject(new CannotRun(error)));
  try {
    const [program, ...args] = confined(run, command);
    // In a session of its own, so that Ctrl-C reaches only this process.
    const child = spawn(program, args, { stdio: ['ignore', 'inherit', 'inherit'], detached: true });
    addAbortListener(interruption.signal, () => child.kill('SIGKILL'));
    const [code] = await once(child, 'exit');
    return code ?? 130;
  } finally {
    await removeRun(run.directory);
  }
}
