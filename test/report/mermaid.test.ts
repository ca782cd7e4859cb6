import { flowchart } from '@mermaid-js/diagram-flowchart';
import renderer from '@mermaid-js/mermaid-base';
import { expect, test } from 'vitest';
import type { Report } from '../../src/model/report.ts';
import { diagram } from '../../src/report/diagram.ts';
import { mermaid } from '../../src/report/mermaid.ts';
import { expectInertInLogs, forHostileText, reportContaining, withoutBlanks } from './hostile.ts';
import { cause, clean, large, shop, tangle } from './samples.ts';
import { parseXml, withClass } from './xml.ts';

await renderer.registerPlugins([flowchart]);

async function expectDrawnAsWritten(report: Report): Promise<void> {
  const source = mermaid(report);
  expectInertInLogs(source);
  const { svg, warnings } = await renderer.render('graph', source);
  expect(warnings).toEqual([]);
  const elements = parseXml(svg);
  const { boxes, links } = diagram(report);
  expect(withClass(elements, 'node').map((node) => withoutBlanks(node.text))).toEqual(
    boxes.map((box) => withoutBlanks(box.lines.join(''))),
  );
  expect(withClass(elements, 'edge')).toHaveLength(links.length);
}

test('Mermaid draws a report, clean or not', async () => {
  await expectDrawnAsWritten(shop);
  await expectDrawnAsWritten(clean);
  await expect(mermaid(shop)).toMatchFileSnapshot('golden/shop.mmd');
});

test.each(Object.entries(large))('Mermaid draws %s', (_name, make) => expectDrawnAsWritten(make()));

test('hostile text is drawn as text', () =>
  forHostileText((text) => expectDrawnAsWritten(reportContaining(text))));

test('syntax that Mermaid 11 would interpret after decoding entities is broken up', () => {
  const source = mermaid(reportContaining('$$x$$ fa:fa-car \\n \ufb02\u00b0\u00b060\u00b6\u00df'));
  const decoded = source.replace(/#(\d+);/g, (_entity, code) => String.fromCodePoint(Number(code)));
  expect(decoded).not.toMatch(/\$\$|fa:fa-|\\n|\ufb02\u00b0|\u00b6\u00df/);
});

test('the largest graph is within the size that Mermaid accepts by default', () => {
  const long = '$'.repeat(300);
  const { objects, edges } = tangle(40);
  const source = mermaid({
    ...shop,
    objects: objects.map((object) => ({ ...object, kind: object.kind + long, name: long })),
    edges,
    causes: objects.map(({ id }) => cause([id], { subject: { kind: long, name: long }, finalizers: [long] })),
  });
  expect(source.length).toBeLessThan(50_000);
});
