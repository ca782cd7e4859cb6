import { expect, test } from 'vitest';
import { MalformedBody } from '../../src/kube/body.ts';
import { gaugesSink } from '../../src/kube/metrics.ts';

const delimited = (...parts) => {
  const bytes = Buffer.concat(parts.map((part) => Buffer.from(part)));
  return Buffer.concat([Buffer.from([bytes.length]), bytes]);
};
const field = (number, ...parts) => Buffer.concat([Buffer.from([(number << 3) | 2]), delimited(...parts)]);
const gauge = (value) => field(2, [0x09], new Float64Array([value]).buffer);
const family = (name, ...metrics) => delimited(field(1, name), [0x18, 1], ...metrics);
const labels = [field(1, field(1, 'group'), field(2, '')), field(1, field(1, 'verb'), field(2, 'WATCH'))];

const PROTOBUF = Buffer.concat([
  family('other', field(4, gauge(9))),
  family('open', field(4, ...labels, gauge(2))),
  family('started', field(4, gauge(1798779771.25))),
]);
const TEXT = 'other 9\nopen{group="",verb="WATCH"} 2\nstarted 1798779771.25\n';

function read(contentType, body) {
  const sink = gaugesSink(contentType, ['open', 'started']);
  for (const byte of Buffer.from(body)) sink.write(Buffer.from([byte]));
  return sink.end();
}

test('protobuf and text give the same lines', () => {
  const wanted = TEXT.trim().split('\n').slice(1);
  expect(read('text/plain', TEXT)).toEqual(wanted);
  expect(read('application/vnd.google.protobuf', PROTOBUF)).toEqual(wanted);
});

test('truncated protobuf is an error', () => {
  expect(() => read('application/vnd.google.protobuf', PROTOBUF.subarray(0, -3))).toThrow(MalformedBody);
});
