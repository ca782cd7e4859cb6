import fc from 'fast-check';
import { expect, test } from 'vitest';
import { everything } from '../../src/diagnosis/scope.ts';
import { exceeds, risks } from '../../src/model/risk.ts';
import { planFor } from '../../src/plan/plan.ts';
import { keyOf } from '../../src/snapshot/question.ts';
import { diagnosisOf, object, operator, rule, snapshotOf, terminating } from '../snapshot/build.ts';

const PROTECTION = 'kubernetes.io/pvc-protection';
const CRD_CLEANUP = 'customresourcecleanup.apiextensions.k8s.io';
/** One operator in each state, with its own kind and finalizer. */
const STATES = ['running', 'asleep', 'departed'];
const finalizerOf = (state) => `${state}.dev/hold`;
const OUTSIDE = 'service.kubernetes.io/load-balancer-cleanup';
const FORCEABLE = [
  ...STATES.map(finalizerOf),
  OUTSIDE,
  PROTECTION,
  'kubernetes',
  CRD_CLEANUP,
  'foregroundDeletion',
];

const node = fc.record({
  shape: fc.constantFrom(...STATES, 'claim', 'pod', 'balancer'),
  deleted: fc.boolean(),
  foreground: fc.boolean(),
  paused: fc.boolean(),
  owner: fc.option(fc.nat(7)),
  extraFinalizer: fc.option(fc.constantFrom(...STATES)),
  policy: fc.constantFrom('Delete', 'Retain'),
  claim: fc.nat(7),
});
const world = fc.record({
  nodes: fc.array(node, { minLength: 1, maxLength: 8 }),
  namespaceDeleted: fc.boolean(),
  crdDeleted: fc.boolean(),
  stale: fc.constantFrom(false, false, false, true),
  maxRisk: fc.constantFrom(...risks),
  retainVolumes: fc.boolean(),
  force: fc.oneof(fc.constant([]), fc.subarray(FORCEABLE, { maxLength: 2 })),
});

function manifestOf({ shape, claim }, index) {
  const path = `shop/o-${index}`;
  if (shape === 'claim')
    return [
      object('v1', 'PersistentVolumeClaim', path, { spec: { volumeName: `v-${index}` } }),
      [PROTECTION],
    ];
  if (shape === 'balancer') return [object('v1', 'Service', path), [OUTSIDE]];
  const spec = { nodeName: 'lost', volumes: [{ persistentVolumeClaim: { claimName: `o-${claim}` } }] };
  if (shape === 'pod') return [object('v1', 'Pod', path, { spec, status: { phase: 'Running' } }), []];
  return [object(`${shape}.dev/v1`, 'Thing', path), [finalizerOf(shape)]];
}

function clusterOf({ nodes, namespaceDeleted, crdDeleted }) {
  const bare = nodes.map(manifestOf);
  const objects = nodes.map(({ deleted, foreground, paused, owner, extraFinalizer, shape }, index) => {
    const [manifest, own] = bare[index];
    const [parent] = bare[owner] ?? [];
    Object.assign(manifest.metadata, {
      finalizers: [
        ...new Set([
          ...own,
          ...(extraFinalizer && ['claim', 'pod'].includes(shape) ? [finalizerOf(extraFinalizer)] : []),
          ...(foreground && deleted ? ['foregroundDeletion'] : []),
        ]),
      ],
      annotations: paused ? { paused: 'true' } : undefined,
      ownerReferences:
        parent &&
        [
          { apiVersion: parent.apiVersion, kind: parent.kind, ...parent.metadata, blockOwnerDeletion: true },
        ].map(({ apiVersion, kind, name, uid, blockOwnerDeletion }) => ({
          apiVersion,
          kind,
          name,
          uid,
          blockOwnerDeletion,
        })),
    });
    return deleted
      ? terminating(manifest, manifest.metadata.finalizers, {
          deletionGracePeriodSeconds: shape === 'pod' ? 30 : 0,
        })
      : manifest;
  });
  const volumes = nodes.flatMap(({ shape, policy }, index) =>
    shape === 'claim'
      ? object('v1', 'PersistentVolume', `v-${index}`, { spec: { persistentVolumeReclaimPolicy: policy } })
      : [],
  );
  const operators = STATES.flatMap((state) =>
    operator(
      `${state}/manager`,
      [
        rule(`${state}.dev`, ['things', 'things/status'], ['watch', 'update']),
        rule('', ['pods', 'persistentvolumeclaims'], ['update']),
      ],
      { gone: state === 'departed', replicas: Number(state === 'running') },
    ),
  );
  const namespace = namespaceDeleted
    ? [terminating(object('v1', 'Namespace', 'shop', { spec: { finalizers: ['kubernetes'] } }), [])]
    : [];
  const crd = crdDeleted
    ? [
        terminating(object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', 'things.departed.dev'), [
          CRD_CLEANUP,
        ]),
      ]
    : [];
  return [...objects, ...volumes, ...operators, ...namespace, ...crd];
}

test('no plan breaks a rule of the risk levels', () => {
  const seen = new Set();
  let dependent = 0;
  fc.assert(
    fc.property(world, (given) => {
      const { nodes, maxRisk, retainVolumes, force, stale } = given;
      const snapshot = snapshotOf(clusterOf(given));
      const staleEntry = stale && snapshot.objects.find((each) => each.deletionTimestamp);
      if (staleEntry) snapshot.answers.proof[keyOf({ ask: 'proof', ...staleEntry })] = { verdict: 'stale' };
      const { steps } = planFor(diagnosisOf(snapshot, everything), {
        maxRisk,
        retainVolumes,
        force,
        grants: true,
        actOnGuesses: true,
      });

      const runnable = steps.filter(({ heldBack }) => !heldBack);
      for (const [position, step] of runnable.entries()) {
        const needed = runnable.slice(0, position).filter(({ key }) => step.after.includes(key));
        expect(needed.map(({ key }) => key).sort()).toEqual(step.after.toSorted());
        dependent += Number(needed.length > 0);
        for (const action of step.actions) {
          seen.add(action.do);
          const forced = action.do === 'remove-finalizer' && force.includes(action.finalizer);
          expect(exceeds(step.risk, forced && maxRisk === 'repair' ? 'skip-cleanup' : maxRisk)).toBe(false);
          const index = Number(action.target.name.split('o-')[1]);
          const target = nodes[index];
          if (staleEntry) expect(['remove-finalizer', 'delete', 'lift']).not.toContain(action.do);
          if (['delete', 'lift'].includes(action.do)) expect(step.risk).toBe('data-loss');

          const claim = target?.shape === 'pod' ? nodes[target.claim] : target;
          const frees =
            ['remove-finalizer', 'delete'].includes(action.do) &&
            claim?.shape === 'claim' &&
            claim.deleted &&
            claim.policy === 'Delete';
          if (frees && retainVolumes)
            expect(needed.flatMap(({ actions }) => actions.map((each) => each.do))).toContain('retain');
          if (frees && !retainVolumes) expect(step.risk).toBe('data-loss');

          if (action.do !== 'remove-finalizer') continue;
          expect(step.risk).not.toBe('repair');
          if (!forced) expect(action.finalizer).toBe(finalizerOf('departed'));
          if (target) expect(target.deleted).toBe(true);
          if (target?.paused || action.finalizer === PROTECTION) expect(step.risk).toBe('data-loss');
          expect(action.finalizer).not.toBe('kubernetes');
          if (action.finalizer === CRD_CLEANUP)
            expect(nodes.some(({ shape }) => shape === 'departed')).toBe(false);
        }
      }
    }),
    { seed: 20_260_101, numRuns: 800 },
  );
  // The property proves nothing unless plans of each kind were generated.
  expect(dependent).toBeGreaterThan(0);
  expect([...seen].sort()).toEqual([
    'delete',
    'lift',
    'release-owner',
    'remove-finalizer',
    'retain',
    'scale',
    'wake',
  ]);
});
