import { expect, test } from 'vitest';
import { suspectsIn } from '../../src/diagnosis/culprits.ts';
import { diagnose } from '../../src/diagnosis/diagnose.ts';
import { scopeOf } from '../../src/diagnosis/scope.ts';
import { run } from '../cli/run.ts';
import { ago, diagnosisOf, object, operator, rule, snapshotOf, terminating } from '../snapshot/build.ts';

test('a culprit as the target gives the keys of its causes, and unblock plans no step for it', async () => {
  const target = ['--demo', 'deploy/hostpath-provisioner-operator'];
  const { causes } = JSON.parse((await run(['diagnose', ...target, '-ojson'])).stdout);
  expect(causes).toMatchObject([{ code: 'rbac-gap' }]);
  expect((await run(['diagnose', ...target])).stdout).toContain(`unblock --cause=${causes[0].key} --demo`);
  expect(JSON.parse((await run(['unblock', ...target, '--dry-run', '-ojson'])).stdout).steps).toEqual([]);
});

test('a deleted Deployment is the culprit where only its ServiceAccount is tied to the finalizer', () => {
  const rbac = operator('ops/manager', [rule('example.com', ['widgets', 'widgets/status'], ['*'])]).slice(
    0,
    3,
  );
  const event = object('v1', 'Event', 'ops/scaled', {
    involvedObject: { kind: 'Deployment', namespace: 'ops', name: 'manager' },
    reason: 'ScalingReplicaSet',
    lastTimestamp: ago(900),
  });
  const widget = terminating(object('example.com/v1', 'Widget', 'shop/w1'), ['example.com/cleanup']);
  const { view } = diagnosisOf(snapshotOf([...rbac, event, widget]));
  const scope = scopeOf(['deployment/manager'], { namespace: 'ops' });
  const { report } = diagnose(view, {
    scope: { ...scope, mayBeGone: true },
    stuckAfter: 0,
    suspects: suspectsIn(view, scope),
  });
  expect(report.causes).toMatchObject([{ code: 'controller-missing', subject: { kind: 'ServiceAccount' } }]);
});
