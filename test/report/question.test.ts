import fc from 'fast-check';
import { expect, test } from 'vitest';
import { stepQuestion } from '../../src/report/question.ts';
import { styleOf } from '../../src/report/style.ts';

const text = fc.nat(150).map((words) => `x${' word'.repeat(words)}`);
const many = (item) => fc.array(item, { minLength: 1, maxLength: 20 });
const object = fc.record({
  kind: fc.constant('Pod'),
  name: fc.integer({ min: 1, max: 253 }).map((length) => 'a'.repeat(length)),
});
const step = fc.record({
  id: fc.constant(1),
  risk: fc.constantFrom('repair', 'data-loss'),
  summary: text,
  reason: text,
  loses: text,
  warning: text,
  safer: many(text),
  targets: many(object),
  frees: many(object.map((pod) => ({ ...pod, id: `pods/${pod.name}` }))),
  changes: many(fc.record({ description: text })),
  externalIds: many(fc.record({ object, path: text, value: text })),
});
const ask = (record, context = 'prod') =>
  stepQuestion(
    { goes: [], disks: [], unread: [], ...record },
    { context, server: 'https://a' },
    styleOf(false),
  );

test('a question fits 80 by 24 and keeps its context, change and risk, whatever the step contains', () => {
  fc.assert(
    fc.property(step, text, (record, context) => {
      const { card, prompt } = ask(record, context);
      const lines = (card + prompt).trim().split('\n');
      // A name is never split, so the terminal wraps one that is wider than the screen.
      const rows = lines.reduce((sum, line) => sum + Math.max(1, Math.ceil(line.length / 80)), 0);
      expect(rows).toBeLessThan(24);
      expect(lines.filter((line) => line.length > 80 && !/^ *(- )?\S+$/.test(line))).toEqual([]);
      expect(card).toMatch(/Context +x.*Change +(- )?x.*Risk +x.*External/s);
    }),
    { seed: 1, numRuns: 50, endOnFailure: true },
  );
});

test.for([
  ['db-0', 'db-0'],
  ['y', 'pod/y'],
  ['a\x1b', 'a\\x1b'],
])('data-loss on %j is confirmed by typing %s', ([name, typed]) => {
  const [record] = fc.sample(step, { seed: 1, numRuns: 1 });
  expect(ask({ ...record, risk: 'data-loss', targets: [{ kind: 'Pod', name }] }).name).toBe(typed);
});
