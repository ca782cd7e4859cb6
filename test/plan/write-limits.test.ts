import { describe, expect, test } from 'vitest';
import { scopeOf } from '../../src/diagnosis/scope.ts';
import { withResults } from '../../src/plan/ledger.ts';
import { addWithinMaxChanges } from '../../src/plan/limit.ts';
import { planFor } from '../../src/plan/plan.ts';
import { printed } from '../report/printed.ts';
import { ago, diagnosisOf, object, operator, rule, snapshotOf, terminating } from '../snapshot/build.ts';

const policy = { maxRisk: 'data-loss', force: [], retainVolumes: false, grants: true, actOnGuesses: true };
const handsOff = { metadata: { annotations: { 'stuckctl.io/hands-off': '' } } };
const manager = operator('ops/manager', [
  rule('acme.io', ['widgets', 'widgets/status'], ['watch', 'update']),
]);

function widget(path, message, status = {}) {
  const conditions = [{ type: 'Ready', status: 'False', message, lastTransitionTime: ago(10) }];
  return terminating(object('acme.io/v1', 'Widget', path, { status: { conditions, ...status } }), [
    'acme.io/hold',
  ]);
}

function usedClaim(namespace, podFields) {
  const spec = { nodeName: 'node', volumes: [{ persistentVolumeClaim: { claimName: 'data' } }] };
  return [
    terminating(object('v1', 'PersistentVolumeClaim', `${namespace}/data`), ['kubernetes.io/pvc-protection']),
    object('v1', 'Pod', `${namespace}/db`, { spec, status: { phase: 'Running' }, ...podFields }),
  ];
}

function plan(manifests, namespace, more = {}) {
  const diagnosis = diagnosisOf(snapshotOf([...manager, ...manifests]), scopeOf([], { namespace }));
  const { steps, manual, refusals } = planFor(diagnosis, { ...policy, ...more });
  const targets = steps.flatMap(({ actions }) => actions.map(({ target }) => target?.namespace));
  return {
    steps,
    targets,
    advice: JSON.stringify(printed([manual, refusals])),
    edges: diagnosis.report.edges,
  };
}

describe('a link that only a message shows', () => {
  const WAITS = 'waiting for PersistentVolumeClaim b/data to be deleted';
  const related = { relatedObjects: [{ kind: 'PersistentVolumeClaim', namespace: 'b', name: 'data' }] };

  test('leads to no write outside the scope', () => {
    const { targets, advice, edges } = plan([widget('a/w', WAITS), ...usedClaim('b')], 'a');
    expect(targets).toEqual([]);
    expect(advice).toContain('run unblock on persistentvolumeclaims/data -n b');
    expect(edges.filter(({ messageOnly }) => messageOnly)).toHaveLength(1);
  });

  test('leads to no write outside the scope, even if links by field follow it', () => {
    const chain = [widget('a/w', 'waiting for Widget c/next to be deleted'), widget('c/next', '', related)];
    const { targets, advice } = plan([...chain, ...usedClaim('b')], 'a');
    expect(targets).toEqual([]);
    expect(advice).toContain('run unblock on widgets.acme.io/next -n c');
  });

  test('leads to a write with a warning if a field confirms the link', () => {
    const { targets, steps } = plan([widget('a/w', WAITS, related), ...usedClaim('b')], 'a');
    expect(targets).toEqual(['b']);
    expect(steps[0].warning).toContain('Writes outside the scope: Pod b/db.');
  });

  test('is followed without a warning if the scope contains both objects', () => {
    const { targets, steps } = plan([widget('a/w', WAITS), ...usedClaim('b')], undefined);
    expect([targets, steps[0].writesOutside]).toEqual([['b'], undefined]);
  });
});

describe('hands-off', () => {
  test('exempts the annotated object from a step, and not similar objects', () => {
    const { targets, advice } = plan([...usedClaim('a', handsOff), ...usedClaim('b')]);
    expect(targets).toEqual(['b']);
    expect(advice).toContain('Pod a/db is marked stuckctl.io/hands-off');
  });

  test('prevents recreating a force-deleted namespace that contains an annotated object', () => {
    const recreates = (fields) => {
      const left = terminating(object('v1', 'ConfigMap', 'gone/left'), ['acme.io/hold']);
      const snapshot = snapshotOf([left, object('v1', 'ConfigMap', 'gone/kept', fields), ...manager]);
      snapshot.objects = snapshot.objects.filter(({ name }) => name !== 'gone');
      return planFor(diagnosisOf(snapshot), policy).steps.map(({ actions }) => actions[0].do);
    };
    expect([recreates(), recreates(handsOff)]).toEqual([['recreate-namespace'], []]);
  });
});

describe('--max-changes', () => {
  const stepOn = (...names) => ({
    key: names.join(),
    after: [],
    actions: names.map((name) => ({ do: 'restart', target: { type: 'deployments.apps', name, uid: name } })),
  });
  const settled = (status) => (entry) =>
    withResults(entry, new Map(entry.step.actions.map((action) => [action, { status }])));
  const statuses = (ledger) => ledger.map(({ status }) => status);

  test('holds back the whole step that would exceed the limit, and every later step', () => {
    const ledger = addWithinMaxChanges([], [stepOn('a'), stepOn('b', 'c'), stepOn('d')], { maxChanges: 2 });
    expect(statuses(ledger)).toEqual(['planned', 'held-back', 'held-back']);
    expect(ledger[1].step.heldBack.flags).toBe('--max-changes 4');
  });

  test.for([
    ['done', 'held-back'],
    ['failed', 'held-back'],
    ['skipped', 'planned'],
  ])('after an earlier round whose write was %s, the next is %s', ([status, expected]) => {
    const first = addWithinMaxChanges([], [stepOn('a')], { maxChanges: 1 }).map(settled(status));
    expect(addWithinMaxChanges(first, [stepOn('b')], { maxChanges: 1 })[1].status).toBe(expected);
  });

  test('counts an object once, and lists a step once', () => {
    const again = { ...stepOn('a'), key: 'wake', actions: [{ ...stepOn('a').actions[0], do: 'wake' }] };
    const steps = [stepOn('a'), again, stepOn('b')];
    const ledger = addWithinMaxChanges([], steps, { maxChanges: 1 });
    expect(statuses(ledger)).toEqual(['planned', 'planned', 'held-back']);
    const after = [...ledger.slice(0, 2).map(settled('done')), ledger[2]];
    expect(addWithinMaxChanges(after, steps, { maxChanges: 1 })).toHaveLength(3);
  });
});
