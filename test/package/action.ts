import { mkdirSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { copyCheckout, userEnvironment } from './installation.ts';

/** A job that runs the real steps of action.yml, as GitHub's runner does. An expression in `run` is not filled in. */
export function jobIn(directory, cluster) {
  const [actionPath, temp, workspace] = ['the action', 'temp files', 'workspace'].map((name) =>
    join(directory, name),
  );
  for (const path of [actionPath, temp, workspace]) mkdirSync(path, { recursive: true });
  copyCheckout(actionPath);
  const action = parse(readFileSync(join(actionPath, 'action.yml'), 'utf8'));
  const npm = Object.entries(userEnvironment(directory)).filter(([name]) => /^(PATH$|npm_)/.test(name));

  /** `whileRunning` receives the process of the last step. */
  async function use(given, { env: jobEnv = {}, whileRunning } = {}) {
    const files = mkdtempSync(join(directory, 'files-'));
    const file = (name) => {
      writeFileSync(join(files, name), '', { flag: 'a' });
      return join(files, name);
    };
    const inputs = Object.entries(action.inputs).map(([name, input]) => [name, given[name] ?? input.default]);
    const context = { inputs: Object.fromEntries(inputs), steps: {} };
    const filled = (texts = {}, textOf = (text) => text) =>
      Object.fromEntries(
        Object.entries(texts).map(([name, text]) => [
          name,
          textOf(text).replace(
            /\$\{\{ (\S+) \}\}/g,
            (_, path) => path.split('.').reduce((at, key) => at?.[key], context) ?? '',
          ),
        ]),
      );
    let result = { code: 0 };
    for (const step of action.runs.steps) {
      if (result.code !== 0) break;
      writeFileSync(file('script'), step.run);
      const env = {
        ...Object.fromEntries(npm),
        GITHUB_ACTIONS: 'true',
        GITHUB_ACTION_PATH: actionPath,
        GITHUB_OUTPUT: file(step.id),
        GITHUB_STEP_SUMMARY: file('summary'),
        RUNNER_TEMP: temp,
        RUNNER_TOOL_CACHE: join(directory, 'tools'),
        NODE_ENV: 'production',
        ...jobEnv,
        ...filled(step.env),
      };
      const flags = ['--noprofile', '--norc', '-eo', 'pipefail'];
      const running = cluster.spawn(step.shell, [...flags, file('script')], { env, cwd: workspace });
      running.child.stdin.end();
      if (step === action.runs.steps.at(-1)) await whileRunning?.(running);
      result = await running.done;
      const outputs = [...readFileSync(file(step.id), 'utf8').matchAll(/^([^=]+)=(.*)\n/gm)];
      context.steps[step.id] = {
        outputs: Object.fromEntries(outputs.map(([, name, value]) => [name, value])),
      };
    }
    const outputs = filled(action.outputs, ({ value }) => value);
    const report = (name) => readFileSync(join(outputs.reports, name), 'utf8');
    return { ...result, outputs, report, summary: readFileSync(file('summary'), 'utf8') };
  }
  return { use, actionPath, workspace, directory };
}
