import { runInThread } from '../cli/in-thread.ts';
import { printed } from '../report/printed.ts';

export const run = (kubeconfig, args, env = {}) => runInThread(args, { KUBECONFIG: kubeconfig, ...env });

/** Runs `diagnose` with --stuck-after=0s, unless `args` override it. `report` is absent if the command failed. */
export async function diagnose(kubeconfig, ...args) {
  const result = await run(kubeconfig, ['diagnose', '-ojson', '--stuck-after=0s', ...args]);
  const document = JSON.parse(result.stdout);
  return { ...result, report: document.error ? undefined : document };
}

export const stuckIn = (report) =>
  report.objects.filter(({ state }) => state === 'stuck').map(({ id }) => id);

/** Returns a report without the parts that change over time: ages, and the times of log lines. */
export function withoutTimes({ source, ...report }) {
  const text = JSON.stringify(printed(report)).replace(/\b\d+[smh]\b|\d{4}-\d\d-\d\dT[\d:.]+Z/g, '<time>');
  return { ...JSON.parse(text), serverVersion: source.serverVersion };
}
