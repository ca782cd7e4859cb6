import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { appendJobSummary } from '../../src/files/job-summary.ts';
import type { Report } from '../../src/model/report.ts';
import { clipped } from '../../src/report/document-text.ts';
import { annotations } from '../../src/report/github.ts';
import { markdown, markdownWithin } from '../../src/report/markdown.ts';
import { NO_ROUTE } from '../../src/text/command.ts';
import { expectInertInLogs, forHostileText, reportContaining } from './hostile.ts';
import { clean, manyCauses, shop } from './samples.ts';

const MIB = 1024 * 1024;

/** Reads the lines as the runner does: properties end at the first `::`, and are split at commas. */
function commands(report: Report): { level: string; title: string; message: string }[] {
  return annotations(report, NO_ROUTE)
    .split('\n')
    .slice(0, -1)
    .map((line) => {
      expect(line).toMatch(/^::(error|warning) title=[^:,]+::/);
      expectInertInLogs(line.slice(2));
      const [, level = '', title = '', message = ''] = /^::(\w+) title=(.*?)::(.*)$/.exec(line) ?? [];
      return { level, title: decodeURIComponent(title), message: decodeURIComponent(message) };
    });
}

async function summaryAfter(report: Report, before?: string): Promise<string> {
  const directory = await mkdtemp(join(tmpdir(), 'stuckctl-summary-'));
  onTestFinished(() => rm(directory, { recursive: true }));
  const path = join(directory, 'summary.md');
  if (before !== undefined) await writeFile(path, before);
  await appendJobSummary(path, (room) => markdownWithin(report, NO_ROUTE, room));
  return readFile(path, 'utf8');
}

test('root causes are errors; gaps and abandoned changes are warnings', () => {
  expect(commands(shop).map(({ level, title }) => `${level} ${title}`)).toEqual([
    'error stuckctl: Namespace shop is stuck (controller-missing)',
    'error stuckctl: Namespace shop is stuck (in-use)',
    'warning stuckctl: the scan is incomplete',
    'warning stuckctl: 1 temporary change left behind',
  ]);
  expect(annotations(clean, NO_ROUTE)).toBe('');
});

test('the tenth annotation counts the causes that GitHub would drop', () => {
  expect(commands(manyCauses(10)).at(-1)?.title).toContain('controller-missing');
  expect(commands(manyCauses(25))).toHaveLength(10);
  expect(commands(manyCauses(25)).at(-1)?.title).toBe('stuckctl: 16 more causes');
});

test('hostile text adds no command and no property', () =>
  forHostileText((text) => {
    const parsed = commands(reportContaining(text));
    expect(parsed.map(({ level }) => level)).toEqual(['error', 'warning', 'warning', 'warning']);
    expect(parsed[0]?.message.split('\n')[0]).toBe(clipped(text, 1000));
  }));

test('the Markdown report is appended to the job summary', async () => {
  expect(await summaryAfter(shop)).toBe(markdown(shop, NO_ROUTE));
  expect(await summaryAfter(shop, 'Earlier')).toBe(`Earlier\n\n${markdown(shop, NO_ROUTE)}`);
});

test.each([0, MIB - 5000])('the summary fits in 1 MiB after %i bytes', async (bytes) => {
  const summary = await summaryAfter(manyCauses(3000), 'é'.repeat(bytes / 2));
  expect(Buffer.byteLength(summary)).toBeLessThanOrEqual(MIB);
  expect(summary).toContain('### 1. controller-missing');
  expect(summary).toMatch(/leaves out [\d,]+ causes/);
});

test('a full summary is left as it is', async () => {
  expect(await summaryAfter(shop, 'x'.repeat(MIB - 10))).toHaveLength(MIB - 10);
});
