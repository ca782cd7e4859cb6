import { expect, test } from 'vitest';
import type { Report } from '../../src/model/report.ts';
import { documentText } from '../../src/report/document-text.ts';
import { junit } from '../../src/report/junit.ts';
import { NO_ROUTE } from '../../src/text/command.ts';
import { expectInertInLogs, forHostileText, reportContaining, withoutBlanks } from './hostile.ts';
import { clean, incomplete, manyCauses, shop, wide } from './samples.ts';
import { parseXml } from './xml.ts';

function outcomes(report: Report): [string | undefined, string][] {
  return parseXml(junit(report, NO_ROUTE))
    .filter((element) => element.name === 'testcase')
    .map(({ attributes, descendants }) => [attributes.name, descendants[0]?.name ?? 'pass']);
}

test('each cause fails and each gap is skipped', async () => {
  expect(outcomes(shop)).toEqual([
    ['controller-missing: ServiceAccount ops/widget-operator', 'failure'],
    ['in-use: Pod shop/db-0', 'failure'],
    ['read secrets', 'skipped'],
  ]);
  expect(parseXml(junit(shop, NO_ROUTE))[1]?.attributes).toMatchObject({
    tests: '3',
    failures: '2',
    skipped: '1',
  });
  await expect(junit(shop, NO_ROUTE)).toMatchFileSnapshot('golden/shop.xml');
});

test('a clean scan is one pass, and an incomplete one has none', () => {
  expect(outcomes(clean)).toEqual([['nothing is stuck', 'pass']]);
  expect(outcomes(incomplete)).toEqual([['read secrets', 'skipped']]);
  expect(outcomes({ ...clean, coverage: { ...incomplete.coverage, gaps: [] } })).toEqual([
    ['read everything', 'skipped'],
  ]);
});

test('causes with one subject get different names', () => {
  expect(new Set(outcomes(manyCauses(2000)).map(([name]) => name)).size).toBe(2000);
});

test('10,000 objects with one cause make a short file', () => {
  const xml = junit(wide(10_000), NO_ROUTE);
  expect(xml).toContain('And 9,980 more');
  expect(xml.length).toBeLessThan(3000);
});

test('hostile text stays text', async () => {
  const shape = (xml: string): unknown =>
    parseXml(xml).map(({ name, attributes }) => [name, Object.keys(attributes)]);
  const harmless = shape(junit(reportContaining('word'), NO_ROUTE));
  await forHostileText((text) => {
    const xml = junit(reportContaining(text), NO_ROUTE);
    expectInertInLogs(xml);
    expect(xml).not.toContain('[[ATTACHMENT|');
    expect(shape(xml)).toEqual(harmless);
    const message = parseXml(xml).find((element) => element.name === 'failure')?.attributes.message ?? '';
    expect(withoutBlanks(message)).toBe(withoutBlanks(documentText(text)));
  });
});
