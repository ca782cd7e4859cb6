import { runInThread } from '../cli/in-thread.ts';
import { printed } from '../report/printed.ts';

export const run = (kubeconfig, args, env = {}) => runInThread(args, { KUBECONFIG: kubeconfig, ...env });

/** However young a deletion is, unless `args` say otherwise. `report` is absent when it could not run. */
export async function diagnose(kubeconfig, ...args) {
  const result = await run(kubeconfig, ['diagnose', '-ojson', '--stuck-after=0s', ...args]);
  const document = JSON.parse(result.stdout);
  return { ...result, report: document.error ? undefined : document };
}

export const stuckIn = (report) =>
  report.objects.filter(({ state }) => state === 'stuck').map(({ id }) => id);

/** A report without what changes as time passes: ages, and the times of log lines. */
export function timeless({ source, ...report }) {
  const text = JSON.stringify(printed(report)).replace(/\b\d+[smh]\b|\d{4}-\d\d-\d\dT[\d:.]+Z/g, '<time>');
  return { ...JSON.parse(text), serverVersion: source.serverVersion };
}
