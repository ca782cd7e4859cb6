import { expect, test } from 'vitest';
import { diagnosisOf, object, operator, rule, snapshotOf, terminating } from '../snapshot/build.ts';

const causesOf = (...manifests) =>
  diagnosisOf(snapshotOf(manifests.flat())).report.causes.map(({ code, summary }) => `${code}: ${summary}`);

test.for([
  [true, 'its Fleet is paused', /^paused: .*Fleet shop\/main/],
  [true, 'deletion protection is on', /^unknown/],
  [true, 'draining', /^unknown/],
  [false, 'its Fleet is paused', /^unknown/],
])('a parent with paused: %s, and a child that says "%s"', ([paused, message, verdict]) => {
  const status = { conditions: [{ type: 'Ready', status: 'True', message }] };
  const child = terminating(object('acme.io/v1', 'Ship', 'shop/s', { spec: { fleetName: 'main' }, status }), [
    'acme.io/dock',
  ]);
  const controller = operator('ops/op', [rule('acme.io', ['*'], ['*'])]);
  expect(
    causesOf(child, controller, object('acme.io/v1', 'Fleet', 'shop/main', { spec: { paused } })),
  ).toEqual([expect.stringMatching(verdict)]);
});
