import { commandLine } from '../../src/text/shell.ts';
import { stuckctlBin } from '../cluster/command.ts';
import { until } from '../cluster/wait.ts';

const PROMPT = /q\s+to\s+quit\)(?::|\s+\[y\/N\]) /;

/** Runs stuckctl on a real pseudo-terminal, made by script(1). */
export function atTerminal(cluster, args, { kubeconfig, env } = {}) {
  const command = [process.execPath, stuckctlBin, ...args];
  const script =
    process.platform === 'darwin'
      ? ['-q', '/dev/null', ...command]
      : ['-qefc', `exec ${commandLine(...command)}`, '/dev/null'];
  const { child, output, done } = cluster.spawn('script', script, {
    kubeconfig,
    env: { NO_COLOR: '1', SHELL: '/bin/sh', ...env },
  });
  let answered = 0;
  const prompted = () =>
    until(`prompt ${answered + 1}`, () => output.stdout.split(PROMPT).length > answered + 1, 90_000);
  const type = (keys) => child.stdin.write(keys);
  return {
    output,
    done,
    prompted,
    type,
    /** Returns the text on an 80 by 24 screen, with its white space collapsed. */
    screen() {
      const rows = output.stdout.split(/\r*\n/).flatMap((line) => line.match(/.{1,80}/g) ?? '');
      return rows.slice(-24).join(' ').replace(/\s+/g, ' ');
    },
    async answer(keys) {
      await prompted();
      answered++;
      type(keys);
    },
  };
}
