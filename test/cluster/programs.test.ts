import { expect, test } from 'vitest';
import { expand } from './node/environment.ts';
import { repositoryOf } from './node/image.ts';
import { downwardValue } from './node/pod-data.ts';
import { parsePrograms } from './programs.ts';

test.each([
  [['manager'], 'takes IMAGE=PATH'],
  [['manager=/no/such/file'], 'not an executable file'],
  [['manager=/'], 'not an executable file'],
  [['manager=/bin/sh', 'manager=/bin/sh'], 'twice'],
])('--program refuses %j', (pairs, message) => {
  expect(() => parsePrograms(pairs)).toThrow(message);
});

test.each(['', ':v1', '@sha256:0a1b', ':v1@sha256:0a1b'])(
  'the repository of an image that ends in "%s"',
  (end) => {
    expect(repositoryOf(`registry.example:5000/manager${end}`)).toBe('registry.example:5000/manager');
  },
);

test('a reference to a variable is expanded unless it is escaped or unknown', () => {
  expect(expand('$(A) $$(A) $(B)', { A: 'a' })).toBe('a $(A) $(B)');
});

test.each([
  [{ fieldRef: { fieldPath: "metadata.labels['example.com/tier']" } }, 'gold'],
  [{ fieldRef: { fieldPath: 'metadata.labels' } }, 'example.com/tier="gold"'],
  [{ resourceFieldRef: { resource: 'limits.cpu', divisor: '0' } }, '1'],
  [{ resourceFieldRef: { resource: 'limits.memory', divisor: '1Mi' } }, '1024'],
  [{ resourceFieldRef: { resource: 'requests.memory' } }, '0'],
])('the downward API gives %j as %s', (source, value) => {
  const pod = { metadata: { labels: { 'example.com/tier': 'gold' } } };
  expect(downwardValue(pod, { resources: { limits: { cpu: '500m', memory: '1Gi' } } }, source)).toBe(value);
});
