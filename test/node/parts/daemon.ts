import { join } from 'node:path';
import { startProcess } from '../../cluster/control-plane/process.ts';
import { until } from '../../cluster/wait.ts';

/** A program of the node that can be stopped and started again. It logs to /var/log/NAME.log. */
export function daemon(name, [program, ...args], { env, ready = () => true }) {
  let running = null;
  return {
    async start() {
      if (running) return;
      running = startProcess(program, args, join('/var/log', `${name}.log`), env);
      const { assertRunning } = running;
      await until(name, () => assertRunning() ?? ready(), 600_000);
    },
    async stop() {
      await running?.stop();
      running = null;
    },
  };
}
