import { once } from 'node:events';
import { MessageChannel, Worker } from 'node:worker_threads';

let thread = null;

/**
 * Runs the built CLI in a thread that all runs share. Its code is warm, so a run takes a third of the CPU of a new
 * process, and the stand-in operators keep answering meanwhile. An error that escapes a run fails the test file.
 */
export async function runInThread(args, env, stdin) {
  thread ??= new Worker(new URL('thread.js', import.meta.url), { execArgv: [] });
  thread.unref();
  const { port1, port2: port } = new MessageChannel();
  thread.postMessage({ port, args, env, stdin }, [port]);
  const [result] = await once(port1, 'message');
  port1.close();
  return result;
}
