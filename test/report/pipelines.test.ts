import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { provideProgram } from './programs.ts';

const actionlint = await provideProgram('actionlint');

const page = readFileSync(new URL('../../docs/pipelines.md', import.meta.url), 'utf8');
const recipes = [...page.matchAll(/^```yaml\n(.*?)^```$/gms)].map(([, yaml = '']) => yaml);
const workflows = recipes.filter((yaml) => parse(yaml).jobs);

test.skipIf(!actionlint)('actionlint accepts the GitHub workflows', () => {
  expect(workflows).toHaveLength(2);
  for (const input of workflows) {
    const { status, stdout, stderr } = spawnSync(actionlint ?? '', ['-'], { input, encoding: 'utf8' });
    expect(status, stdout + stderr).toBe(0);
  }
});

test('the GitLab job collects the files that it writes', () => {
  const { after_script, artifacts } = recipes.map((yaml) => parse(yaml)).find((recipe) => recipe.e2e).e2e;
  expect(after_script[0]).toContain(`--report junit=${artifacts.reports.junit}`);
  expect(after_script[0]).toContain(`--report snapshot=${artifacts.paths[0]}`);
});
