import { expect, test } from 'vitest';
import type { Report } from '../../src/model/report.ts';
import { diagram } from '../../src/report/diagram.ts';
import { fold } from '../../src/report/folding.ts';
import {
  chain,
  clean,
  edge,
  incomplete,
  large,
  manyCauses,
  object,
  report,
  ring,
  shop,
  tangle,
  wide,
} from './samples.ts';

const texts = (of: Report): string[] => diagram(of).boxes.map((box) => box.lines.join(' | '));
const arrows = (of: Report): string[] => diagram(of).links.map(({ from, to }) => `${from}>${to}`);

test('a small graph is drawn object by object', () => {
  expect(texts(shop)).toContain('Pod (live) | shop/db-0');
  expect(arrows(shop)).toEqual(['n1>n2', 'n1>n4', 'n2>n3', 'n4>n5', 'n3>c1', 'n4>c2']);
  expect(arrows(ring(2))).toEqual(['n1>n2', 'n2>n1', 'n1>c1', 'n2>c1']);
  expect(arrows(ring(1))).toEqual(['n1>n1', 'n1>c1']);
});

test('similar objects become one box', () => {
  expect(texts(wide(10_000)).slice(0, -1)).toEqual(['Namespace | shop', 'Widget | shop/w0 | and 9,999 more']);
  expect(arrows(wide(10_000))).toEqual(['n1>n2', 'n2>c1']);
});

test('a folded chain keeps both ends, and does not look like a cycle', () => {
  expect(texts(chain(10_000)).slice(0, -1)).toEqual([
    'Widget | w0',
    'Widget | w1 | and 9,997 more | that wait on one another',
    'Widget | w9999',
  ]);
  expect(arrows(chain(10_000))).toEqual(['n1>n2', 'n2>n3', 'n3>c1']);
});

test('a few namespaces stay apart, and many are folded', () => {
  const spread = (size: number): Report => {
    const widgets = Array.from({ length: 100 }, (_, n) =>
      object('Widget', `w${n}`, { namespace: `t${n % size}` }),
    );
    return report({
      objects: [...Array.from({ length: size }, (_, n) => object('Namespace', `t${n}`)), ...widgets],
      edges: widgets.map((widget) => edge(widget.namespace ?? '', widget.id, 'contains')),
    });
  };
  expect(arrows(spread(2))).toEqual(['n1>n3', 'n2>n4']);
  expect(texts(spread(50))).toContain('Widget | t0/w0 | and 99 more, in 50 namespaces');
});

test('when no objects are similar, those nearest to the cause are kept', () => {
  const boxes = texts(chain(10_000, (index) => `Kind${index}`));
  expect(boxes).toContain('Kind9999 | w9999');
  expect(boxes).toContain('9,971 other objects');
});

test('causes and links that are left out are counted', () => {
  expect(texts(manyCauses(25))).toContain('Not drawn: 15 causes');
  expect(texts(tangle(12))).toContain('Not drawn: 45 links');
  expect(arrows(tangle(12))).toContain('n12>c1');
});

test('an incomplete scan does not look clean', () => {
  expect(texts(clean)).toEqual(['Nothing is stuck']);
  expect(texts(incomplete)).toEqual(['Nothing stuck was seen, but not everything could be read']);
  expect(texts(shop)).toContain('Not everything could be read');
});

test.each(Object.entries(large))('%s: every object is in one of a few boxes', (_name, make) => {
  const big = make();
  const members = fold(big, big.causes.slice(0, 10)).flatMap((group) => group.members);
  expect(members).toHaveLength(big.objects.length);
  expect(new Set(members).size).toBe(big.objects.length);
  const { boxes, links } = diagram(big);
  expect(boxes.length).toBeLessThanOrEqual(41);
  expect(links.length).toBeLessThanOrEqual(100);
  expect(boxes.map((box) => box.id)).toEqual(
    expect.arrayContaining(links.flatMap(({ from, to }) => [from, to])),
  );
});
