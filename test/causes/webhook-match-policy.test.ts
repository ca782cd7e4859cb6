import { expect, test } from 'vitest';
import { diagnosisOf, object, operator, rule, snapshotOf, terminating } from '../snapshot/build.ts';

const causesOf = (...manifests) =>
  diagnosisOf(snapshotOf(manifests.flat())).report.causes.map(({ code, summary }) => `${code}: ${summary}`);

test.for([
  ['Exact', 'v2', /^unknown/],
  ['Exact', 'v1', /^webhook-unavailable/],
  ['Equivalent', 'v2', /^webhook-unavailable/],
])('an unavailable webhook with matchPolicy %s for %s, on a v1 object', ([matchPolicy, version, verdict]) => {
  const rules = [
    { operations: ['UPDATE'], apiGroups: ['acme.io'], apiVersions: [version], resources: ['ships'] },
  ];
  const webhooks = [
    { name: 'guard', matchPolicy, rules, clientConfig: { service: { namespace: 'ops', name: 'gone' } } },
  ];
  const configuration = object('admissionregistration.k8s.io/v1', 'ValidatingWebhookConfiguration', 'guard', {
    webhooks,
  });
  const ship = terminating(object('acme.io/v1', 'Ship', 'shop/s'), ['acme.io/dock']);
  expect(causesOf(ship, operator('ops/op', [rule('acme.io', ['*'], ['*'])]), configuration)).toEqual([
    expect.stringMatching(verdict),
  ]);
});
