import fc from 'fast-check';
import { expect, test } from 'vitest';
import { builtInCatalog } from '../../src/catalog/catalog.ts';
import { viewOf } from '../../src/cli/session.ts';
import { denialsIn } from '../../src/messages/denial.ts';
import { evidenceLines } from '../../src/messages/log-evidence.ts';
import { parseLog } from '../../src/messages/log-line.ts';
import { mentionsIn } from '../../src/messages/mentions.ts';
import { mask, maskTexts } from '../../src/snapshot/mask.ts';
import { denied, message, observedAt, shapes } from '../messages/samples.ts';
import { runs } from './runs.ts';

const pods = { group: '', version: 'v1', resource: 'pods', singular: 'pod', kind: 'Pod', shortNames: [] };
const view = viewOf(
  { source: { observedAt }, types: [{ ...pods, namespaced: true }], reads: [], objects: [] },
  builtInCatalog,
);

/** Prefixes of the parsers' patterns, at which a regular expression could backtrack. */
const fragments = [
  ...' \t\\"\'a1A.-/:{[='.split(''),
  ...['\\"', 'a.', 'a-', 'a:', 'a ', 'pod/', 'pod ', 'pods.a', '://', '://a:', 'eyJ', '--', '\t{', '{"a":'],
  ...['token', 'token="', 'token: ', 'password ', 'Bearer ', 'authorization: ', 'name=', 'io.a.'],
  ...['<token>', '<token ', 'token=[', 'token=["', 'token=a;', 'a/a@', 'jdbc:a:', '--token ', '"token",'],
  ...['is forbidden: User "', '"a" is forbidden: User ', "ResourceID{name='", '2025-01-02T03:04:05Z '],
];
const logs = Object.values(shapes).map(({ log }) => log);
const noise = fc.string({ unit: fc.oneof(fc.constantFrom(...fragments), fc.string({ unit: 'binary' })) });

function readEveryWay(text) {
  mask(text);
  denialsIn(text);
  mentionsIn(view, text, ['shop']);
  return evidenceLines(text, new Set(['a', 'w1']), observedAt, true);
}

/** Measures CPU time, which does not grow on a busy machine. Quadratic work on 1 MB takes minutes. */
function expectQuick(text) {
  const before = process.cpuUsage();
  readEveryWay(text);
  expect(process.cpuUsage(before).user / 1e6).toBeLessThan(10);
}

const megabyteOf = (unit) => unit.repeat(Math.ceil(2 ** 20 / unit.length));

test.each(fragments)('a 1 MB line of %j is quick', (unit) => {
  expectQuick(`${megabyteOf(unit)} ${message}`);
});

test('a 1 MB line of any repeated fragments is quick', () => {
  const unit = fc.string({ unit: fc.constantFrom(...fragments), minLength: 2, maxLength: 4 });
  const property = fc.property(fc.constantFrom('', ...fragments), unit, (start, repeated) =>
    expectQuick(`${start}${megabyteOf(repeated)} ${message}`),
  );
  fc.assert(property, { ...runs, numRuns: Math.ceil(runs.numRuns / 20), endOnFailure: true });
});

test('a damaged log gives short lines with valid times', () => {
  const property = fc.property(
    fc.constantFrom(...logs),
    fc.nat(400),
    fc.nat(40),
    noise,
    (log, at, cut, put) => {
      const damaged = log.slice(0, at) + put + log.slice(at + cut);
      for (const { text, time } of [...parseLog(damaged, observedAt), ...readEveryWay(damaged)]) {
        expect(text.length).toBeLessThanOrEqual(1503);
        if (time !== undefined) expect(Date.parse(time)).not.toBeNaN();
      }
    },
  );
  fc.assert(property, runs);
});

test('JSON fields of any type are read', () => {
  const keys = fc.constantFrom(
    'level',
    'ts',
    'time',
    'msg',
    'error',
    'name',
    'object',
    'controllerKind',
    'key',
  );
  const property = fc.property(fc.dictionary(keys, fc.jsonValue()), (fields) => {
    expect(parseLog(JSON.stringify(fields), observedAt)).toMatchObject([
      { text: expect.any(String), error: expect.any(Boolean) },
    ]);
  });
  fc.assert(property, runs);
});

test('a denial survives any padding, escaping and masking, whatever its names', () => {
  const word = fc.constantFrom('ops', 'secret', 'token', 'sig', 'cookie', 'credentials', 'api-key', '7');
  const name = fc.array(word, { minLength: 1, maxLength: 3 }).map((words) => words.join('-'));
  const property = fc.property(name, name, fc.nat(4), fc.nat(3000), (space, account, slashes, padding) => {
    const user = `system:serviceaccount:${space}:${account}`;
    const quoted = message.replace(denied.user, user).replaceAll('"', `${'\\'.repeat(slashes)}"`);
    const [line] = readEveryWay(`${'detail '.repeat(padding)}${quoted}`);
    expect(denialsIn(line.text)).toEqual([{ ...denied, user }]);
  });
  fc.assert(property, runs);
});

test('a password never reaches the evidence, wherever a long line is cut', () => {
  const carrier = fc.constantFrom(
    'password=%',
    '"token": "%"',
    'https://app:%@db',
    'Bearer %',
    'password: %',
  );
  const before = fc.oneof(
    fc.nat(20_000),
    fc.integer({ min: 330, max: 420 }),
    fc.integer({ min: 1340, max: 1420 }),
  );
  const property = fc.property(carrier, before, fc.nat(1500), (form, lead, gap) => {
    const filler = (length) => 'x '.repeat(length).slice(0, length);
    const line = `w1 ${filler(lead)} ${form.replace('%', 'QZQZ9QZQZ9QZQZ')} ${filler(gap)} ${message}`;
    expect(JSON.stringify(maskTexts(readEveryWay(line)))).not.toContain('QZ');
  });
  fc.assert(property, { ...runs, numRuns: runs.numRuns * 5 });
});
