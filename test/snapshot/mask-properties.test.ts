import { createHash } from 'node:crypto';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { denialsIn } from '../../src/messages/denial.ts';
import { mask } from '../../src/snapshot/mask.ts';
import { runs } from '../fuzz/runs.ts';
import { denied, message } from '../messages/samples.ts';

const capital = (word) => word[0].toUpperCase() + word.slice(1);
const spellings = [
  (words) => words.join('_').toUpperCase(),
  (words) => words.join('_'),
  (words) => words.join('-'),
  (words) => words.join('.'),
  (words) => words.map(capital).join(''),
  ([first, ...rest]) => first + rest.map(capital).join(''),
];
const padding = fc.array(fc.constantFrom('db', 'prod', 'admin', 'old', 'v2'), { maxLength: 2 });
const keyAround = (...words) =>
  fc
    .tuple(padding, fc.constantFrom(...words), padding, fc.constantFrom(...spellings))
    .map(([before, word, after, spell]) => spell([...before, ...word.split(' '), ...after]));
const secretKey = keyAround(
  ...['password', 'passwd', 'pwd', 'pass', 'token', 'secret', 'credentials', 'api key', 'encryption key'],
);

/** Every separator has a marker on both sides, so a partly masked value is detected. */
const MARK = 'qz';
const valueWith = (separators) =>
  fc
    .array(fc.constantFrom(...separators), { maxLength: 3 })
    .map((all) => MARK + all.map((s) => s + MARK).join(''));
const word = valueWith('&;,:=/@#%!)]}<>"\'\\');
const phrase = valueWith([...'&;,:=/@#%!()[]{}>"\'\\ ', '", ', '"]']);

const json = JSON.stringify;
const syntaxes = [
  [word, (key, value) => `${key}=${value}`],
  [word, (key, value) => `${key} = ${value}`],
  [word, (key, value) => `${key}: ${value}`],
  [word, (key, value) => `{User:app ${key}:${value} Host:db}`],
  [word, (key, value) => `Server=db;${key}=${value};Timeout=5`],
  [word, (key, value) => `https://db.example/?a=1&${key}=${value}`],
  [word, (key, value) => `--${key} ${value}`],
  [phrase, (key, value) => `${key}=${json(value)}`],
  [phrase, (key, value) => json({ [key]: value, user: 'app' })],
  [phrase, (key, value) => json({ [key]: [value, value] })],
  [phrase, (key, value) => json({ [key]: { current: value } })],
  [phrase, (key, value) => json({ name: key, value })],
  [phrase, (key, value) => json([`--${key}`, value])],
  [phrase, (key, value) => `{${json(key)}=>${json(value)}}`],
  [phrase, (key, value) => `{:${key} => ${json(value)}}`],
  [phrase, (key, value) => `map[string][]string{${json(key)}:[]string{${json(value)}}}`],
  [phrase, (key, value) => `<${key}>${value}</${key}>`],
  [phrase, (key, value) => `<db:${key} type="text">${value}</db:${key}>`],
  [phrase, (key, value) => `<add key="${key}" value=${json(value)} />`],
];

/** A key and value, escaped as a JSON string up to twice, as when one log quotes another. */
const pairOf = (keys) =>
  fc
    .tuple(keys, fc.constantFrom(...syntaxes), fc.nat(2))
    .chain(([key, [values, write], layers]) =>
      values.map((value) =>
        Array.from({ length: layers }).reduce((text) => json(text).slice(1, -1), write(key, value)),
      ),
    );
const many = { ...runs, numRuns: runs.numRuns * 20 };

test('no value of a secret-like key survives, and the denial after it does', () => {
  const property = fc.property(pairOf(secretKey), (pair) => {
    const masked = mask(`request ${pair} gave ${message}`);
    expect(masked).not.toContain(MARK);
    expect(mask(masked)).toBe(masked);
    expect(denialsIn(masked)).toEqual([denied]);
  });
  fc.assert(property, many);
});

test('the same pairs under other keys are left alone', () => {
  const otherKey = keyAround('region', 'bypass', 'design', 'monkey', 'author');
  const property = fc.property(pairOf(otherKey), (pair) => {
    // A value with an @ may be a login, whatever its key.
    fc.pre(!pair.includes('@'));
    expect(mask(pair)).toBe(pair);
  });
  fc.assert(property, many);
});

test('a login in a connection string is hidden', () => {
  const forms = fc.constantFrom(
    'jdbc:oracle:thin:app/%@db:1521:shop',
    'jdbc:oracle:oci:app/%@shop',
    'app/%@//db/shop',
    'app/%@(DESCRIPTION=(ADDRESS=(HOST=db)))',
    'app:%@tcp(db:3306)/shop',
    'app:%@db:5432',
  );
  const property = fc.property(forms, valueWith('&;,:=/@#!'), (form, password) => {
    expect(mask(`cannot open ${form.replace('%', password)}`)).toBe(
      `cannot open ${form.replace('%', '***')}`,
    );
  });
  fc.assert(property, runs);
});

test('nearly every random token is hidden, in any common alphabet', () => {
  const digests = Array.from({ length: 2000 }, (_, index) =>
    createHash('sha256').update(`${index}`).digest(),
  );
  for (const encoding of ['hex', 'base64', 'base64url']) {
    const tokens = digests.map((digest) => digest.toString(encoding));
    const missed = tokens.filter(
      (token) => mask(`rejected ${token} again`).length > 'rejected  again'.length + 20,
    );
    expect(missed.length, `${encoding}: ${missed.slice(0, 5)}`).toBeLessThan(20);
  }
});
