import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { provideProgram } from './programs.ts';

const actionlint = await provideProgram('actionlint');

const page = readFileSync(new URL('../../docs/automation.md', import.meta.url), 'utf8');
const recipes = [...page.matchAll(/^```yaml\n(.*?)^```$/gms)].map(([, yaml = '']) => yaml);
const workflows = recipes.filter((yaml) => parse(yaml).jobs);

/** Refers to action.yml as a local action, so that actionlint also checks its inputs and outputs. */
const lint = (workflow) =>
  spawnSync(actionlint ?? '', ['-stdin-filename', '.github/workflows/release.yml', '-'], {
    input: workflow.replaceAll(/uses: OWNER\/stuckctl@\S+/g, 'uses: ./'),
    cwd: new URL('../..', import.meta.url),
    encoding: 'utf8',
  });

test.skipIf(!actionlint)('actionlint accepts the GitHub workflows, and their use of the action', () => {
  expect(workflows).toHaveLength(2);
  for (const workflow of workflows) {
    const { status, stdout, stderr } = lint(workflow);
    expect(status, stdout + stderr).toBe(0);
    expect(lint(workflow.replace(' command:', ' comand:')).stdout).toContain('"comand" is not defined');
  }
});

test('docs/automation.md has every input and output of the action, and no step has an expression in its script', () => {
  const { inputs, outputs, runs } = parse(readFileSync(new URL('../../action.yml', import.meta.url), 'utf8'));
  for (const name of Object.keys({ ...inputs, ...outputs })) expect(page).toContain(`\`${name}\``);
  for (const { run } of runs.steps) expect(run).not.toContain('${{');
});

test('the GitLab job collects the files that it writes', () => {
  const { script, after_script, artifacts } = recipes
    .map((yaml) => parse(yaml))
    .find((recipe) => recipe.e2e).e2e;
  const written = [...script, ...after_script].join(' ').matchAll(/--report \w+=(\S+)/g);
  expect([...written].map(([, path]) => path).sort()).toEqual(
    [artifacts.reports.junit, ...artifacts.paths].flat().sort(),
  );
});
