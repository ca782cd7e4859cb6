import { describe, expect, test } from 'vitest';
import { endingText } from '../../src/report/ending.ts';
import { styleOf } from '../../src/report/style.ts';
import { run } from '../cli/run.ts';

const LAB = ['--from', 'fixtures/lab.json.gz'];
const linesOf = async (...args) => (await run(args)).stdout.trimEnd().split('\n');
const jsonOf = async (...args) => JSON.parse((await run([...args, '-ojson'])).stdout);
const tooWide = (lines) => lines.filter((line) => line.length > 80);
const lab = await jsonOf('diagnose', ...LAB);

describe('diagnose of one cause', () => {
  test('with a chain of four fits 24 lines, and has no table', async () => {
    const lines = await linesOf('diagnose', '--demo', '-n', 'cnv');
    expect(lines.filter((line) => line.includes('└─'))).toHaveLength(3);
    expect(lines.length).toBeLessThanOrEqual(24);
    expect(tooWide(lines)).toEqual([]);
    expect(lines.join('\n')).not.toMatch(/^KEY|Ruled out/m);
    expect(lines.at(-1)).toMatch(/^Next: stuckctl unblock/);
  });

  test('shows the traces of the deleted controller before the facts that only identify it', async () => {
    const text = (await linesOf('diagnose', '--demo', '-n', 'cnv')).join(' ');
    expect(text).toContain('Deployment cnv/cdi-deployment used to run here');
    expect(text).not.toContain('has RBAC');
  });

  test('with --why has all the evidence and every fix that the JSON has', async () => {
    const [cause] = (await jsonOf('diagnose', '--demo', '-n', 'cnv')).causes;
    const text = (await linesOf('diagnose', '--demo', '-n', 'cnv', '--why')).join(' ').replace(/ +/g, ' ');
    const sentences = [
      ...cause.evidence.map((each) => each.text),
      ...cause.ruledOut,
      ...cause.remedies.map(({ summary }) => summary),
    ];
    expect(sentences.length).toBeGreaterThan(8);
    expect(sentences.filter((sentence) => !text.includes(sentence))).toEqual([]);
  });
});

describe('diagnose of twenty causes', () => {
  const twenties = [0, 20, 60, 100, 140].map((start) => [start, lab.causes.slice(start, start + 20)]);

  test.for(twenties)('from cause %d of the lab fits 120 lines, with a row for each', async ([, causes]) => {
    const lines = await linesOf('diagnose', ...LAB, ...causes.map(({ key }) => `--cause=${key}`));
    expect(lines.length).toBeLessThanOrEqual(120);
    expect(lines.filter((line) => /^1\. /.test(line))).toHaveLength(1);
    const keys = lines.flatMap((line) => /^([0-9a-f]{6}) {2}/.exec(line)?.[1] ?? []);
    expect(keys.toSorted()).toEqual(causes.map(({ key }) => key).toSorted());
    expect(lines.join('\n')).toMatch(/^Open one: stuckctl diagnose --cause=[0-9a-f]{6}/m);
  });
});

test('a table cuts names, and never kinds', async () => {
  const [, ...rows] = await linesOf('diagnose', ...LAB, '-o', 'table');
  const kinds = new Set(lab.objects.flatMap(({ kind, shortName }) => [kind, shortName]));
  expect(rows).toHaveLength(lab.causes.length);
  expect(rows.filter((row) => row.includes('…')).length).toBeGreaterThan(5);
  expect(rows.filter((row) => !kinds.has(/^\S+ {2}(?:! )?(\S+)/.exec(row)[1]))).toEqual([]);
  expect(tooWide(rows)).toEqual([]);
});

test("no object's name is split across lines", async () => {
  const text = (await run(['diagnose', ...LAB, '--why'], { COLUMNS: '40' })).stdout;
  const names = lab.causes.flatMap(({ summary, evidence }) =>
    [summary, ...evidence.map((each) => each.text)].flatMap((sentence) => sentence.match(/\S{25,}/g) ?? []),
  );
  expect(names.length).toBeGreaterThan(100);
  expect(names.filter((name) => !text.includes(name))).toEqual([]);
});

describe('a plan of three steps', () => {
  const plan = ['unblock', '--demo', '--dry-run', '--max-risk=skip-cleanup'];

  test('fits 40 lines, with no patch', async () => {
    const lines = await linesOf(...plan);
    expect(lines.filter((line) => /^Step \d/.test(line))).toHaveLength(3);
    expect(lines.length).toBeLessThanOrEqual(40);
    expect(tooWide(lines)).toEqual([]);
    expect(lines.join('\n')).not.toContain('"op"');
  });

  test('with --why has the patches, and each command keeps its indent', async () => {
    const lines = await linesOf(...plan, '--why');
    expect(lines.join('\n')).toContain('"op":"remove"');
    const indentOf = (line) => line.search(/\S/);
    let start = 0;
    const continued = lines.flatMap((line, index) => {
      if (/^ *kubectl /.test(line)) start = indentOf(line);
      return lines[index - 1]?.endsWith(' \\') ? indentOf(line) - start : [];
    });
    expect(new Set(continued)).toEqual(new Set([2]));
    expect(tooWide(lines)).toEqual([]);
  });
});

describe('unblock -A on the whole lab', () => {
  const args = ['unblock', '-A', ...LAB, '--dry-run'];

  test('ends a dry run on one screen of counts', async () => {
    const { steps, manual } = await jsonOf(...args);
    const screen = (await linesOf(...args)).slice(-23).join('\n');
    expect(screen).toContain('This was a dry run');
    expect(screen).toContain(`${steps.filter(({ status }) => status === 'held-back').length} held back`);
    expect(screen).toContain(`${manual.length} causes have no automatic step`);
  });

  test('ends a real run on one screen, however much is left', async () => {
    const planned = await jsonOf(...args);
    const steps = planned.steps.map((step) =>
      step.status === 'held-back'
        ? step
        : {
            ...step,
            status: 'applied',
            changes: step.changes.map((change) => ({ ...change, status: 'done' })),
          },
    );
    const outcome = { ...planned, steps, dryRun: false, ended: 'no-more-steps', journal: '/state/run.jsonl' };
    const lines = endingText(outcome, styleOf(false)).trimEnd().split('\n');
    expect(lines.length).toBeGreaterThan(200);
    const screen = lines.slice(-23).join('\n');
    expect(screen).toContain(`${planned.remaining.length} objects are still Terminating.`);
    expect(screen).toMatch(/Steps +\d+ applied, \d+ held back/);
    expect(screen).toContain('will be destroyed');
    expect(screen).toContain('--max-risk skip-cleanup');
  });
});

test('a step lists every permission that it grants, however many', async () => {
  const { steps } = await jsonOf('unblock', '-A', ...LAB, '--dry-run');
  const text = (await linesOf('unblock', '-A', ...LAB, '--dry-run')).join(' ').replace(/ +/g, ' ');
  const grants = steps.flatMap(({ changes }) => changes).filter(({ action }) => action === 'grant');
  expect(grants.length).toBeGreaterThan(10);
  expect(grants.filter(({ description }) => !text.includes(description))).toEqual([]);
});
