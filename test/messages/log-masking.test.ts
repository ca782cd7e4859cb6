import { expect, test } from 'vitest';
import { evidenceLines } from '../../src/messages/log-evidence.ts';
import { mask } from '../../src/snapshot/mask.ts';
import { ago } from '../snapshot/build.ts';

const stamped = (seconds, ...lines) => lines.map((line) => `${ago(seconds)} ${line}`).join('\n');
const klog = (rest) => stamped(10, `I0101 11:59:50.000000       1 cleanup.go:88] ${rest}`);

const json = (fields) =>
  JSON.stringify({ level: 'error', controllerKind: 'Widget', namespace: 'shop', name: 'w-1', ...fields });
test.each([
  [
    'a passphrase in JSON',
    json({ msg: 'failed to unlock with passphrase', passphrase: 'correct horse battery staple' }),
    'horse',
  ],
  [
    'a password in klog',
    klog('"Failed to reset password" widget="shop/w-1" password="correct horse battery"'),
    'horse',
  ],
  [
    'a body',
    json({ msg: 'failed to send request body', body: '{"user":"admin","pw":"x","answer":"hunter2"}' }),
    'hunter2',
  ],
  [
    'indented YAML',
    stamped(
      10,
      'ERROR cleanup of shop/w-1 failed with values:',
      '  user: admin',
      '  password: correct horse battery',
    ),
    'horse',
  ],
  [
    'an indented Secret',
    stamped(10, 'ERROR cannot apply for shop/w-1:', '  kind: Secret', '  data:', '    db: aHVudGVyMg=='),
    'aHVudGVyMg',
  ],
])('log evidence omits %s', (_, log, secret) => {
  const text = evidenceLines(log, new Set(['w-1']), ago(0), false)
    .map((line) => mask(line.text))
    .join('\n');
  expect(text).not.toContain(secret);
});
test.each([
  ['+ vault login s.4fGh7kLm2n', '4fGh7'],
  ['+ mc alias set s3 http://minio:9000 admin hunter2', 'hunter2'],
])("log evidence omits a crashed container's last line if it is not an error: %s", (line, secret) => {
  const text = evidenceLines(stamped(10, line), new Set(['w-1']), ago(0), true)
    .map((line) => mask(line.text))
    .join('\n');
  expect(text).not.toContain(secret);
});
