import { describe, expect, test } from 'vitest';
import { denialsIn } from '../../src/messages/denial.ts';
import { evidenceLines } from '../../src/messages/log-evidence.ts';
import { parseLog } from '../../src/messages/log-line.ts';
import { maskTexts } from '../../src/snapshot/mask.ts';
import { denied, message, observedAt, shapes } from './samples.ts';

const time = '2025-01-02T03:04:05.000Z';
const parse = (log) => parseLog(log, observedAt);
const evidence = (log, crashed = false) => evidenceLines(log, new Set(['w1']), observedAt, crashed);

describe.each(Object.entries(shapes))('%s', (_, { log, subject, untimed }) => {
  test('is one error, with its time, its object and its denial', () => {
    const [line, ...others] = parse(log);
    expect(others).toEqual([]);
    expect(line.error).toBe(true);
    expect(line.time?.slice(0, 19)).toBe(untimed ? undefined : time.slice(0, 19));
    if (subject) expect(line.subject).toMatchObject({ namespace: 'shop', name: 'w1' });
    expect(denialsIn(line.text)).toEqual([denied]);
  });

  test("keeps its denial as evidence, and uses the kubelet's timestamp if there is one", () => {
    const stamped = log.replace(/^/gm, '2025-01-02T09:00:00.123456789Z ').replaceAll('\n', '\r\n');
    const [line] = evidence(`${stamped}\r\n`);
    expect(line.time).toBe('2025-01-02T09:00:00.123Z');
    expect(denialsIn(line.text)).toEqual([denied]);
  });
});

test.each([
  [
    'at the cluster scope',
    message.replace(/in the namespace.*/, 'at the cluster scope'),
    { namespace: undefined },
  ],
  [
    'without a name',
    message.replace('"w1" ', '').replace('patch', 'list'),
    { name: undefined, verb: 'list' },
  ],
  ['of a subresource', message.replace('"widgets"', '"widgets/status"'), { resource: 'widgets/status' }],
  ['in the core group', message.replace('"example.io"', '""'), { group: '' }],
  ['under seven backslashes', message.replaceAll('"', `${'\\'.repeat(7)}"`), {}],
])('a denial %s', (_, text, difference) => {
  expect(denialsIn(text)).toEqual([{ ...denied, ...difference }]);
});

test.each([
  'pods "p" is forbidden: unable to create new content in namespace shop because it is being terminated',
  'pods "p" is forbidden: exceeded quota: compute',
  'pods "p" is forbidden: User "tenant" cannot get resource "pods" in API group "" in the',
  'AccessDenied: User: arn:aws:iam::1:user/ctl is not authorized to perform: s3:DeleteBucket, status code: 403',
  'Widget.example.io "w1" is invalid: metadata.finalizers: Forbidden: no new finalizers can be added',
])('%s is not an RBAC denial', (text) => {
  expect(denialsIn(text)).toEqual([]);
});

test.each([
  '{"level":"info","ts":1735787045,"msg":"cannot hurry"}',
  '2025-01-02T03:04:05Z\tINFO\tcannot hurry\t{"name": "w1"}',
  'I0102 03:04:05.000006       1 sync.go:42] cannot hurry',
  'time="2025-01-02T03:04:05Z" level=info msg="cannot hurry"',
  '[2025-01-02 03:04:05,000] kopf.objects         [INFO    ] [shop/w1] cannot hurry',
  '2025-01-02 03:04:05.000006 I | widget-controller: cannot hurry',
])('the level outranks the wording of %s', (log) => {
  expect(parse(log)).toMatchObject([{ time, error: false }]);
});

test("klog's December line, read in January, is last year's", () => {
  expect(parse('E1231 23:59:00.000000       1 sync.go:42] failed')[0].time).toBe('2024-12-31T23:59:00.000Z');
});

test('a denial is found at the end of a very long line', () => {
  const [line] = evidence(`E0102 03:04:05.000006       1 sync.go:42] ${'detail '.repeat(20_000)}${message}`);
  expect(denialsIn(line.text)).toEqual([denied]);
});

test("an informer's denial names no object, and only its latest repeat is evidence", () => {
  const failure = message.replace('"w1" ', '').replace('patch', 'list');
  const log = ['01', '02'].map((second) => `W0102 03:04:${second}.000000       1 reflector.go:1] ${failure}`);
  expect(evidence(log.join('\n'))).toMatchObject([{ time: '2025-01-02T03:04:02.000Z' }]);
});

test('evidence is masked, and leaves out other lines and other fields', () => {
  const log = [
    '{"level":"info","msg":"synced","name":"w2"}',
    '{"level":"error","msg":"login failed: password=hunter2","name":"w1","spec":{"dsn":"private"}}',
    'panic: out of luck',
  ].join('\n');
  expect(JSON.stringify(maskTexts(evidence(log)))).not.toMatch(/hunter2|private|synced|luck/);
  expect(maskTexts(evidence(log, true)).map(({ text }) => text)).toEqual([
    'login failed: password=***',
    'out of luck',
  ]);
});

test('a stack trace ends at the next log header, and a plain line after an error is not part of it', () => {
  const next = 'E0102 03:04:06.000000       1 sync.go:42] w2 is late';
  const lines = parse([shapes['kopf with a traceback'].log, next, 'w3 is fine'].join('\n'));
  expect(lines.map(({ text }) => /w[23]/.exec(text)?.[0])).toEqual([undefined, 'w2', 'w3']);
});

test("a logger's own name is not the object", () => {
  expect(parse(shapes.pino.log)[0].subject).toBeUndefined();
});
