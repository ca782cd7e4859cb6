import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseDuration } from '../../src/cli/duration.ts';
import { parseTargets, resolveType } from '../../src/diagnosis/targets.ts';
import { pathOf } from '../../src/kube/resource.ts';
import { UserError } from '../../src/model/errors.ts';
import { parseSelector, selects } from '../../src/snapshot/selector.ts';
import { runs } from './runs.ts';

const assertProperty = (...parts) => fc.assert(fc.property(...parts), runs);
const madeOf = (...units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 8 });
const some = (arbitrary) => fc.array(arbitrary, { minLength: 1, maxLength: 4 });

function unlessRefused(parse) {
  try {
    return parse();
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
  }
}

const type = (group, resource, kind, ...shortNames) => {
  return { group, version: 'v1', resource, singular: kind.toLowerCase(), kind, shortNames };
};
const types = [
  type('', 'pods', 'Pod', 'po'),
  type('example.com', 'widgets', 'Widget', 'wd'),
  type('example.com.au', 'widgets', 'Widget', 'wd'),
];

test("kubectl's two forms name the same targets", () => {
  const name = fc.stringMatching(/^[a-z0-9][a-z0-9.:-]{0,20}$/);
  assertProperty(fc.constantFrom('po', 'Widget', 'widgets.v1.example.com'), some(name), (word, names) => {
    const targets = names.map((each) => ({ type: word, name: each }));
    expect(parseTargets([word, ...names])).toEqual(targets);
    expect(parseTargets(names.map((each) => `${word}/${each}`))).toEqual(targets);
  });
});

test('any words are refused, or give targets whose paths stay in their collection', () => {
  assertProperty(
    some(madeOf('pods', 'pods/', 'wd', 'a', '/', '.', '..', ',', '%2f', '?', '#', '\\', ' ', 'é')),
    (words) => {
      for (const { type: word, name } of unlessRefused(() => parseTargets(words)) ?? []) {
        unlessRefused(() => resolveType(types, word));
        if (name === undefined) continue;
        const { pathname } = new URL(pathOf({ ...types[0], name }), 'https://127.0.0.1');
        expect(pathname.split('/').map(decodeURIComponent)).toEqual(['', 'api', 'v1', 'pods', name]);
      }
    },
  );
});

test('every spelling with the group finds exactly that type', () => {
  assertProperty(
    fc.constantFrom(...types.slice(1)),
    fc.nat(3),
    fc.constantFrom('', '.v1'),
    (wanted, form, version) => {
      const word = [wanted.resource, wanted.singular, wanted.kind, ...wanted.shortNames][form];
      expect(resolveType(types, `${word}${version}.${wanted.group}`)).toBe(wanted);
    },
  );
});

test('a selector matches the labels that meet all of its requirements', () => {
  const key = fc.constantFrom('app', 'in', 'example.com/tier', 'constructor');
  const value = fc.constantFrom('web', 'in', 'v1.2', '7');
  const requirement = fc
    .tuple(key, some(value), fc.constantFrom('', ' '), fc.nat(6))
    .map(([name, values, gap, form]) => {
      const [first] = values;
      const list = `${gap}(${values.join(`,${gap}`)})`;
      const [text, accepts] = [
        [name, (found) => found !== undefined],
        [`!${name}`, (found) => found === undefined],
        [`${name}${gap}=${gap}${first}`, (found) => found === first],
        [`${name}${gap}==${gap}${first}`, (found) => found === first],
        [`${name}${gap}!=${gap}${first}`, (found) => found !== first],
        [`${name} in${list}`, (found) => values.includes(found)],
        [`${name} notin${list}`, (found) => !values.includes(found)],
      ][form];
      return { name, text: gap + text, accepts };
    });
  assertProperty(some(requirement), fc.array(fc.tuple(key, value)), (requirements, labels) => {
    const selector = parseSelector(requirements.map(({ text }) => text).join(','));
    expect(selects(selector, Object.fromEntries(labels))).toBe(
      requirements.every(({ name, accepts }) => accepts(new Map(labels).get(name))),
    );
  });
});

test('any text is refused, or is a selector that requires something', () => {
  assertProperty(madeOf('a', ' in ', '(', ')', ',', '=', '!', '>', ' ', '1'), (text) => {
    expect(unlessRefused(() => parseSelector(text))?.matchExpressions).not.toEqual([]);
  });
});

test('a duration is the sum of its parts', () => {
  const unit = fc.constantFrom(['ms', 1], ['s', 1e3], ['m', 6e4], ['h', 36e5], ['d', 864e5]);
  assertProperty(some(fc.tuple(fc.nat(4000), unit)), (parts) => {
    const text = parts.map(([quarters, [suffix]]) => `${quarters / 4}${suffix}`).join('');
    const total = parts.reduce((sum, [quarters, [, size]]) => sum + (quarters / 4) * size, 0);
    expect(parseDuration(text)).toBe(total);
  });
});

test('any text is refused, or is a finite duration that is not negative', () => {
  assertProperty(madeOf('0', '9', '9'.repeat(200), '.', '-', 'e', 's', 'm', 'd', ' ', '\n'), (text) => {
    const duration = parseDuration(text) ?? 0;
    expect(Number.isFinite(duration) && duration >= 0).toBe(true);
  });
});

// An argument can be 128 KB long.
test.each(['a', '(', 'a,', ' ', '1', '1s', 'a.', 'a in ('])('a very long argument of %j is quick', (unit) => {
  const text = `${unit.repeat(2 ** 17 / unit.length)}?`;
  const started = performance.now();
  parseDuration(text);
  unlessRefused(() => parseSelector(text));
  unlessRefused(() => parseTargets([text]));
  unlessRefused(() => resolveType(types, text));
  expect(performance.now() - started).toBeLessThan(10_000);
});
