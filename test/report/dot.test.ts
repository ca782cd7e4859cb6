import { spawnSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import type { Report } from '../../src/model/report.ts';
import { diagram } from '../../src/report/diagram.ts';
import { dot } from '../../src/report/dot.ts';
import { expectInertInLogs, forHostileText, reportContaining, withoutBlanks } from './hostile.ts';
import { provideProgram } from './programs.ts';
import { clean, large, shop } from './samples.ts';
import { parseXml, withClass } from './xml.ts';

const graphviz = await provideProgram('dot', 'graphviz');

/** One process draws all the reports, since starting Graphviz costs more than a small graph does. */
function expectDrawnAsWritten(reports: readonly Report[]): void {
  const input = reports.map(dot).join('');
  expectInertInLogs(input);
  const { status, stdout, stderr } = spawnSync(graphviz ?? '', ['-Tsvg'], {
    input,
    encoding: 'utf8',
    maxBuffer: 2 ** 26,
  });
  expect(status, stderr).toBe(0);
  const drawings = stdout.split(/^(?=<\?xml)/m).map(parseXml);
  expect(drawings).toHaveLength(reports.length);
  reports.map(diagram).forEach(({ boxes, links }, index) => {
    const elements = drawings[index] ?? [];
    // The text of an SVG node is its id followed by its label.
    expect(
      withClass(elements, 'node')
        .map((node) => withoutBlanks(node.text))
        .sort(),
    ).toEqual(boxes.map((box) => withoutBlanks(box.id + box.lines.join(''))).sort());
    expect(withClass(elements, 'edge')).toHaveLength(links.length);
  });
}

test('a report matches the golden file', () => expect(dot(shop)).toMatchFileSnapshot('golden/shop.dot'));

describe.skipIf(!graphviz)('Graphviz', () => {
  test('draws a report, clean or not', () => expectDrawnAsWritten([shop, clean]));

  test.each(Object.entries(large))('draws %s', (_name, make) => expectDrawnAsWritten([make()]));

  test('draws hostile text as text', async () => {
    const reports: Report[] = [];
    await forHostileText((text) => reports.push(reportContaining(text)));
    expectDrawnAsWritten(reports);
  });
});
