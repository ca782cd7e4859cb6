// Turns the action's inputs into arguments, and runs stuckctl in this process.
import { appendFileSync, mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';

const { env } = process;
const output = (name, value) => appendFileSync(env.GITHUB_OUTPUT, `${name}=${value}\n`);
const input = (name) => (env[`INPUT_${name.toUpperCase().replaceAll('-', '_')}`] ?? '').trim();
const lines = (name) =>
  input(name)
    .split('\n')
    .flatMap((line) => line.trim() || []);
const valued = (name) => (input(name) ? [`--${name}=${input(name)}`] : []);

/** Returns the input, or exits if it is not one of the choices. `dry-run: yes` must not be read as false. */
function oneOf(name, choices) {
  if (choices.includes(input(name))) return input(name);
  console.error(`::error title=stuckctl::The input ${name} must be one of ${choices.join(', ')}.`);
  process.exit(1);
}
const isOn = (name) => oneOf(name, ['true', 'false']) === 'true';

let exitZero = false;
process.on('exit', (code) => {
  output('exit-code', code);
  if (exitZero && (code === 2 || code === 3)) process.exitCode = 0;
});
exitZero = isOn('exit-zero');

const command = oneOf('command', ['diagnose', 'unblock', 'delete']);
const reports = mkdtempSync(join(env.RUNNER_TEMP, 'stuckctl-reports-'));
const report = (format, file) => `--report=${format}=${join(reports, file)}`;
output('reports', reports);

process.argv.splice(
  2,
  Number.POSITIVE_INFINITY,
  command,
  ...(isOn('dry-run') ? ['--dry-run'] : command === 'diagnose' ? [] : ['--yes']),
  ...(command === 'diagnose'
    ? [`--wait=${input('timeout') || '2m'}`, report('snapshot', 'snapshot.json.gz')]
    : valued('timeout')),
  ...['namespace', 'release', 'max-risk'].flatMap((name) => valued(name)),
  ...lines('filename').map((path) => `--filename=${path}`),
  ...(isOn('fail-on-leftovers') ? ['--fail-on-leftovers'] : []),
  ...lines('args'),
  report('json', 'report.json'),
  report('markdown', 'report.md'),
  report('junit', 'junit.xml'),
  // Stop a target from being parsed as a flag.
  '--',
  ...lines('target'),
);
const { run } = await import(pathToFileURL(join(env.STUCKCTL_BUILD, 'dist', 'cli.js')).href);
await run('stuckctl');
