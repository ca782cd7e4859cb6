import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { preferences } from '../../src/attribution/choice.ts';
import { clearingRules } from '../../src/attribution/clearing.ts';
import { objections } from '../../src/attribution/objections.ts';
import { verdictRules } from '../../src/attribution/verdict.ts';

test('the manual has the table of rules, in their order', () => {
  const page = readFileSync(new URL('../../docs/diagnosing.md', import.meta.url), 'utf8');
  const rows = [
    ...page
      .split('### The rules')[1]
      .split('###')[0]
      .matchAll(/^\| `([\w-]+)` \| (.*?) \|/gm),
  ];
  expect(rows.map(([, name, when]) => [name, when])).toEqual(
    verdictRules.map(({ name, when }) => [name, when]),
  );
});

test('the manual names the rules that pass over, prefer and clear, in their order', () => {
  const page = readFileSync(new URL('../../docs/diagnosing.md', import.meta.url), 'utf8');
  const section = (title) => page.split(`### ${title}`)[1].split('###')[0];
  const rowsOf = (title) => [...section(title).matchAll(/^\| `([\w-]+)` \|/gm)].map(([, name]) => name);
  expect(rowsOf('Choosing among workloads')).toEqual(objections.map(({ name }) => name));
  expect(rowsOf('What clears a workload')).toEqual(clearingRules.map(({ name }) => name));
  expect(section('Choosing among workloads').replaceAll('\n', ' ')).toContain(
    preferences.map(([name]) => `\`${name}\``).join(', '),
  );
});
