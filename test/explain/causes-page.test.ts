import { expect, test } from 'vitest';
import { causes } from '../../src/causes/registry.ts';
import { causesPage } from '../../src/explain/markdown.ts';
import { run } from '../cli/run.ts';

const page = causesPage();
const [opening = '', ...sections] = page.split(/^## /m);

test('the page of causes has at most 2,000 words', () => {
  expect(page.trim().split(/\s+/).length).toBeLessThanOrEqual(2000);
});

test('the page opens on an excerpt of real output', async () => {
  const [, command = '', sample = ''] = /```console\n\$ stuckctl (.*)\n([^`]*)```/.exec(opening) ?? [];
  const { stdout } = await run(command.split(' '));
  expect(sample).toContain('$ kubectl');
  for (const part of sample.split('...\n')) expect(stdout).toContain(part);
  expect(opening).toContain('(reference.md#risk-levels)');
});

test('each cause has its meaning and its fixes, and no code block', () => {
  expect(sections).toHaveLength(causes.length);
  for (const [index, { code, article }] of causes.entries()) {
    const section = sections[index];
    expect(section).toContain(`${code}\n\n${article.meaning}`);
    for (const { risk, text } of article.fixes) expect(section).toContain(`- \`${risk}\`: ${text}`);
    expect(section).not.toContain('```');
  }
});
