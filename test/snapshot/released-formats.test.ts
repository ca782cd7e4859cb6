import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { readJournal } from '../../src/apply/journal.ts';
import { savedIn } from '../../src/apply/rescue/manifests.ts';
import { readPlan } from '../../src/files/plan.ts';
import { parseSnapshot } from '../../src/files/snapshot.ts';
import { run } from '../cli/run.ts';

// These fixtures stand for the files that users have on disk. Never record them again: a new version adds its own.
const snapshot = 'fixtures/formats/snapshot-v1.json.gz';
const journal = 'fixtures/formats/journal-v1.jsonl';

test('a version 1 snapshot opens whole', async () => {
  const { format, version, ...content } = JSON.parse(gunzipSync(readFileSync(snapshot)).toString());
  expect(await parseSnapshot({ format, version, ...content }, snapshot)).toEqual(content);
});

test('the stored answers of a version 1 snapshot are still found', async () => {
  const { causes } = JSON.parse(
    (await run(['diagnose', '--from', snapshot, '--stuck-after=0s', '-ojson'])).stdout,
  );
  const verdicts = causes.map(({ code, confidence }) => `${code} ${confidence}`);
  expect(verdicts).toEqual(
    expect.arrayContaining([
      'controller-missing likely',
      'rbac-gap confirmed',
      'webhook-unavailable confirmed',
      'admission-denied confirmed',
      'controller-error confirmed',
    ]),
  );
});

test('a version 1 journal opens whole, and one cut off in mid-line loses only that line', () => {
  const text = readFileSync(journal, 'utf8');
  const { header, entries } = readJournal(journal);
  expect([header, ...entries]).toEqual(
    text
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line)),
  );

  const directory = mkdtempSync(join(tmpdir(), 'stuckctl-journal-'));
  onTestFinished(() => rmSync(directory, { recursive: true }));
  writeFileSync(join(directory, 'cut.jsonl'), text.slice(0, -10));
  expect(readJournal(join(directory, 'cut.jsonl')).entries).toEqual(entries.slice(0, -1));
});

test('a version 1 saved plan opens whole', async () => {
  const plan = 'fixtures/formats/plan-v1.json';
  const { checksum: _, ...content } = JSON.parse(readFileSync(plan, 'utf8'));
  expect(await readPlan(plan)).toEqual(content);
});

test('the version 1 index of a folder of manifests opens whole', () => {
  const folder = 'fixtures/formats/manifests-v1';
  const { items, ...rest } = JSON.parse(readFileSync(join(folder, 'index'), 'utf8'));
  const listed = items.map((item) => ({ ...item, file: join(folder, item.file) }));
  expect(savedIn(folder)).toMatchObject({ ...rest, folder, items: listed });
});
