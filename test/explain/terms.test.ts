import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { preferences } from '../../src/attribution/choice.ts';
import { ruleOutRules } from '../../src/attribution/rule-out.ts';
import { unlikelyRules } from '../../src/attribution/unlikely.ts';
import { verdictRules } from '../../src/attribution/verdict.ts';
import { builtInCatalog } from '../../src/catalog/catalog.ts';
import { explain } from '../../src/explain/explain.ts';
import { glossary } from '../../src/explain/glossary.ts';
import { run } from '../cli/run.ts';

const json = (topic: string) => JSON.parse(explain(topic, builtInCatalog, 'json'));
const text = (topic?: string) => explain(topic, builtInCatalog, 'text');

/** Returns the first group of each match in a directory's source files. */
const literalsIn = (directory: string, pattern: RegExp): string[] =>
  readdirSync(directory)
    .filter((file) => file.endsWith('.ts'))
    .flatMap((file) => [...readFileSync(`${directory}/${file}`, 'utf8').matchAll(pattern)])
    .map(([, name]) => name);

describe('explain TERM', () => {
  test('prints the meaning', async () => {
    expect(await run(['explain', 'likely'])).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/^likely \(Confidence\)\n {2}stuckctl inferred the cause/),
    });
  });

  test.each([
    [['held', 'back'], 'held-back'],
    [['Held Back'], 'held-back'],
    [['SKIP-CLEANUP'], 'skip-cleanup'],
    [['hazards'], 'hazard'],
    [['leftover'], 'leftovers'],
    [['exit', 'codes'], 'exit-code'],
    [['exit', '2'], 'exit-code-2'],
    [['3'], 'exit-code-3'],
    [['stuckctl.io/hands-off'], 'hands-off'],
  ])('reads %j as %s', async (words, term) => {
    expect(JSON.parse((await run(['explain', ...words, '-o', 'json'])).stdout)).toEqual({
      schemaVersion: 1,
      type: 'term',
      term,
      meanings: [{ group: expect.any(String), meaning: expect.any(String) }],
    });
  });

  test('ignores case and spaces in a cause, but not in a finalizer', () => {
    expect(json('RBAC gap')).toMatchObject({ type: 'cause', code: 'rbac-gap' });
    expect(json('orphan').type).toBe('finalizer');
    expect(() => json('foregrounddeletion')).toThrow('is not a cause');
  });

  test('gives both meanings of a word that is also a rule', () => {
    expect(json('sign of life').meanings.map(({ group }) => group)).toEqual(['Diagnosis', 'Rules in --why']);
  });

  test('reaches and lists every term, within 80 columns', () => {
    const listed = text().split(/[\s,]+/);
    for (const { term, group, meaning } of glossary) {
      expect(json(term).meanings, term).toContainEqual({ group, meaning });
      expect(listed).toContain(term);
      expect(text(term)).not.toMatch(/.{81}/);
    }
    expect(json('').terms).toEqual(glossary);
  });

  test('knows exactly the rules that --why prints', () => {
    const rules = [
      ...[...verdictRules, ...ruleOutRules, ...unlikelyRules].map(({ name }) => name),
      ...preferences.map(([name]) => name),
      ...literalsIn('src/attribution', /(?:\{\s+rule:|\[rule =) '([\w-]+)'/g),
    ];
    const known = glossary.filter(({ group }) => group === 'Rules in --why').map(({ term }) => term);
    expect(known.sort()).toEqual(rules.sort());
  });

  test('knows every hazard code', () => {
    const [union = ''] = literalsIn('src/preflight', /type HazardCode =([^;]+);/g);
    const codes = union.match(/(?<=')[a-z-]+(?=')/g) ?? [];
    expect(codes).toContain('strands-objects');
    for (const code of codes) expect(json(code).type).toBe('term');
  });

  test.each([
    ['footprnt', 'Did you mean footprint?'],
    ['held bak', 'Did you mean held-back?'],
    ['__proto__', 'Run stuckctl explain'],
  ])('suggests a term for %s', async (topic, hint) => {
    expect(await run(['explain', topic])).toMatchObject({ code: 1, stderr: expect.stringContaining(hint) });
  });

  test.each([
    ['skip-', ['skip-cleanup']],
    ['rbac-', ['rbac-gap']],
    ['kubernetes.io/pvc', ['kubernetes.io/pvc-protection']],
  ])('is completed from "%s"', async (typed, offers) => {
    const { stdout: script } = await run(['completion', 'bash']);
    const input = `${script}\nCOMP_WORDS=(stuckctl explain ${typed}); COMP_CWORD=2; _stuckctl; echo "\${COMPREPLY[@]}"`;
    expect(execFileSync('bash', { input, encoding: 'utf8' }).trim().split(' ')).toEqual(offers);
  });
});

test('explain knows every rule, fact, class and status that the reports of the lab print', async () => {
  const documentOf = async (...args) =>
    JSON.parse((await run([...args, '--from', 'fixtures/lab.json.gz', '-ojson'])).stdout);
  const { causes, objects } = await documentOf('diagnose');
  const { steps } = await documentOf('unblock', '--dry-run');
  const attributions = causes.flatMap(({ attribution }) => attribution ?? []);
  const candidates = attributions.flatMap(({ candidates }) => candidates);
  const terms = new Set([
    ...causes.flatMap(({ code, confidence }) => [code, confidence]),
    ...objects.map(({ state }) => state),
    ...steps.flatMap(({ risk, status }) => [risk, status]),
    ...[...attributions, ...candidates].flatMap(({ rule }) => rule ?? []),
    ...candidates.flatMap(({ evidence }) => evidence.flatMap((each) => [each.class, each.fact])),
  ]);
  expect(terms.size).toBeGreaterThan(60);
  for (const term of terms) expect(() => text(term), term).not.toThrow();
});
