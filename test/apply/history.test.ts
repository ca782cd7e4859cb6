import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import MarkdownIt from 'markdown-it';
import { describe, expect, onTestFinished, test } from 'vitest';
import { run } from '../faults/run.ts';

const released = readFileSync('fixtures/formats/journal-v1.jsonl', 'utf8');
const [header] = released.split('\n', 1).map((line) => JSON.parse(line));
const journalOf = (own, ...entries) =>
  [{ ...header, ...own }, ...entries].map((entry) => `${JSON.stringify(entry)}\n`).join('');

/** `journals` maps each run ID to the text of its journal. */
function machineWith(journals) {
  const home = mkdtempSync(join(tmpdir(), 'stuckctl-history-'));
  onTestFinished(() => rmSync(home, { recursive: true }));
  const directory = join(home, 'stuckctl', 'journal');
  for (const [id, text] of Object.entries(journals)) {
    mkdirSync(directory, { recursive: true });
    writeFileSync(join(directory, `20261225T064950Z-${id}.jsonl`), text);
  }
  const history = (...args) => run('', ['history', ...args], { XDG_STATE_HOME: home });
  return { history, runs: async (...args) => JSON.parse((await history('-ojson', ...args)).stdout).runs };
}

const target = { type: 'buckets.example.com', kind: 'Bucket', namespace: 'shop', name: 'b', uid: '1' };
const removal = {
  type: 'write',
  step: 'Remove the finalizer.',
  action: { do: 'remove-finalizer', target, finalizer: 'example.com/f', list: 'metadata' },
  backup: '/backups/bucket.json',
  prior: { body: { externalIds: [{ path: 'status.arn', value: 'arn:aws:s3:::b' }] } },
};

describe('a journal of the first release', () => {
  test('lists every step, change and revert', async () => {
    const [entry] = await machineWith({ fef0fa18: released }).runs();
    expect(entry).toMatchObject({ run: 'fef0fa18', context: 'lab', user: null, backups: [], complete: true });
    expect(entry.steps.map(({ status, changes }) => [status, changes.length])).toEqual(
      Array(3).fill(['applied', 2]),
    );
    expect(entry.steps[2].changes[0].description).toContain('clusterroles.rbac');
    expect(entry.takenBack).toHaveLength(6);
  });

  test('lists possibly orphaned resources, though its end entry does not', async () => {
    const end = { type: 'end', steps: [{ id: 1, summary: removal.step, status: 'applied' }] };
    const [{ leaks }] = await machineWith({ a: journalOf({}, removal, removal, end) }).runs();
    expect(leaks).toMatchObject([{ objects: [{ name: 'b' }], externalIds: [{ value: 'arn:aws:s3:::b' }] }]);
    expect(leaks[0].uncertain).toBeUndefined();
  });

  test('is read the same after a Windows editor adds a BOM and CRLF', async () => {
    const [plain, edited] = await machineWith({
      a: released,
      b: `\ufeff${released.trim().replaceAll('\n', '\r\n')}`,
    }).runs();
    expect({ ...edited, journal: '' }).toEqual({ ...plain, journal: '' });
  });
});

test('a killed run lists its writes as uncertain, and lists its backups', async () => {
  const { history, runs } = machineWith({ a: `${journalOf({}, removal)}{"type":"wri` });
  expect(await runs()).toMatchObject([
    {
      complete: false,
      steps: [{ status: 'uncertain' }],
      leaks: [{ uncertain: true }],
      backups: [removal.backup],
    },
  ]);
  expect((await history('a')).stdout.replace(/\s+/g, ' ')).toMatch(
    /was killed.*\(may have been applied\).*arn:aws/,
  );
});

test('the incident note of a killed run has the deletion time, if a journalled write has it', async () => {
  const write = {
    ...removal,
    at: '2027-01-01T03:00:00.000Z',
    prior: { deletionTimestamp: '2027-01-01T00:00:00Z' },
  };
  const noteOf = async (entry) =>
    (await machineWith({ a: journalOf({}, entry) }).history('-omarkdown')).stdout;
  expect(await noteOf(write)).toMatch(
    /Deleted:.* Bucket shop\/b, .*2027-01-01.*00:00:00.*\n.* 3h, when it was last seen/,
  );
  expect(await noteOf(removal)).not.toContain('Deleted:');
});

test('JSON has the newest run first, and text has it last', async () => {
  const { history, runs } = machineWith({
    a: journalOf({ run: 'newer', startedAt: '2027-01-02T00:00:00.000Z' }),
    b: journalOf({ run: 'older', startedAt: '2027-01-01T00:00:00.000Z' }),
  });
  expect((await runs()).map(({ run }) => run)).toEqual(['newer', 'older']);
  expect((await history()).stdout).toMatch(/^older.*\nnewer/s);
  expect((await runs('last')).map(({ run }) => run)).toEqual(['newer']);
});

test('a damaged line, an unknown action and an unreadable journal are reported, and hide nothing else', async () => {
  const unknown = {
    type: 'write',
    step: 'Later.',
    action: { do: 'teleport' },
    request: { method: 'PUT', path: '/x' },
  };
  const { history } = machineWith({
    a: `${journalOf({}, unknown)}\0\0\n${JSON.stringify(removal)}\n`,
    b: journalOf({ version: 2 }),
    c: 'not JSON\n',
  });
  const { code, stdout, stderr } = await history();
  expect(code).toBe(0);
  expect(stdout).toMatch(/1 line of the journal could not be read.*PUT \/x.*Bucket shop\/b/s);
  expect(stderr).toMatch(/-c\.jsonl is not a stuckctl journal.*format version 2/s);
  expect(await history('b')).toMatchObject({ code: 1, stdout: '' });
});

test('a run is selected by an unambiguous prefix of its ID', async () => {
  const { history, runs } = machineWith({ ab1: journalOf({ run: 'ab1' }), ac2: journalOf({ run: 'ac2' }) });
  expect(await runs('ac')).toMatchObject([{ run: 'ac2' }]);
  for (const word of ['a', 'zz', '', '../x'])
    expect(await history(word)).toMatchObject({ code: 1, stdout: '' });
});

test('a machine with no journal has an empty history', async () => {
  expect(await machineWith({}).runs()).toEqual([]);
});

test('hostile text in a journal is escaped, in a terminal and in Markdown', async () => {
  const hostile = '\x1b[2J<img src=x> [a](http://x) `\n# head';
  const { history } = machineWith({
    a: journalOf(
      {
        run: hostile,
        reason: hostile,
        user: hostile,
        context: hostile,
        scope: [hostile],
        startedAt: hostile,
      },
      {
        ...removal,
        step: hostile,
        risk: hostile,
        backup: hostile,
        action: { ...removal.action, finalizer: hostile },
      },
    ),
  });
  for (const args of [[], ['a'], ['-omarkdown'], ['-ojson']])
    expect((await history(...args)).stdout).not.toContain('\x1b');
  const html = new MarkdownIt({ html: true, linkify: true }).render((await history('-omarkdown')).stdout);
  expect(html).not.toMatch(/<(img|a|h1)\b/);
});
