import { expect, test } from 'vitest';
import { ago, diagnosisOf, object, operator, rule, snapshotOf, terminating } from '../snapshot/build.ts';

const causesOf = (...manifests) =>
  diagnosisOf(snapshotOf(manifests.flat())).report.causes.map(({ code, summary }) => `${code}: ${summary}`);

const node = terminating(object('v1', 'Node', 'n1'), ['karpenter.sh/termination']);
const drainer = operator('kube-system/karpenter', [rule('', ['nodes'], ['watch', 'patch'])]);
const pod = (ready, metadata = {}) =>
  object('v1', 'Pod', 'shop/web', {
    metadata: { labels: { app: 'web' }, ...metadata },
    spec: { nodeName: 'n1' },
    status: { phase: 'Running', conditions: [{ type: 'Ready', status: ready }] },
  });
const budget = (name, status, spec = {}) =>
  object('policy/v1', 'PodDisruptionBudget', `shop/${name}`, {
    spec: { selector: { matchLabels: { app: 'web' } }, ...spec },
    status,
  });
const broken = { disruptionsAllowed: 0, currentHealthy: 1, desiredHealthy: 2 };
const generous = { disruptionsAllowed: 1 };

test.for([
  [
    'two PodDisruptionBudgets, even if both allow a disruption',
    [pod('True'), budget('a', generous), budget('b', generous)],
    /^drain-blocked: .*shop\/a and .*shop\/b/,
  ],
  ['one PodDisruptionBudget that allows a disruption', [pod('True'), budget('a', generous)], /^unknown/],
  [
    'an unready pod under a budget that is not met',
    [pod('False'), budget('a', broken)],
    /^drain-blocked: .*shop\/a/,
  ],
  [
    'an unready pod under AlwaysAllow',
    [pod('False'), budget('a', broken, { unhealthyPodEvictionPolicy: 'AlwaysAllow' })],
    /^unknown/,
  ],
  [
    'an unready pod under a budget that is met',
    [pod('False'), budget('a', { ...broken, currentHealthy: 2 })],
    /^unknown/,
  ],
  [
    'a pod with the do-not-disrupt annotation',
    [pod('True', { annotations: { 'karpenter.sh/do-not-disrupt': 'true' } })],
    /^drain-blocked: Pod shop\/web/,
  ],
])('a drain with %s', ([, manifests, verdict]) => {
  expect(causesOf(node, drainer, manifests)).toEqual([expect.stringMatching(verdict)]);
});

test.for([
  [30, 1],
  [600, 0],
])('a pod that is %i s overdue is waited for by %i drains', ([seconds, edges]) => {
  const overdue = pod('True', { deletionTimestamp: ago(seconds), deletionGracePeriodSeconds: 30 });
  expect(diagnosisOf(snapshotOf([node, ...drainer, overdue])).report.edges).toHaveLength(edges);
});
