import { describe, expect, test } from 'vitest';
import { ownerReference } from '../cluster/api/ref.ts';
import { object, terminating } from '../snapshot/build.ts';
import { deleting, FINALIZER, forecastOf, hazardsIn, names, operatorIn, widget } from './forecasting.ts';

describe("an object with an operator's finalizer", () => {
  test('can be deleted with its namespace if the operator runs elsewhere', () => {
    const result = forecastOf([widget, ...operatorIn('ops')], ['Namespace:shop']);
    expect(result).toMatchObject({ hazards: [], doubts: [{ code: 'cleanup-unforeseen' }] });
    expect(result.safeOrder).toEqual([
      deleting('widgets.example.com/w1 -n shop'),
      deleting('namespaces/shop'),
    ]);
    expect(result.objects).toMatchObject([{ name: 'shop' }, { name: 'w1', as: 'content' }]);
  });

  test('must be deleted first if the operator is in that namespace', () => {
    const result = forecastOf([widget, ...operatorIn('shop')], ['Namespace:shop']);
    expect(hazardsIn(result)).toEqual(['controller-goes-first w1']);
    expect(result.safeOrder).toEqual([
      deleting('widgets.example.com/w1 -n shop'),
      deleting('namespaces/shop'),
    ]);
    expect(result.alsoDeleted).toEqual([]);
  });

  test.each(['Namespace:ops', 'Deployment:ops/widget-operator', 'ClusterRoleBinding:ops-widget-operator'])(
    'is stranded by a delete of %s',
    (target) => {
      const result = forecastOf([widget, ...operatorIn('ops')], [target]);
      expect(hazardsIn(result)).toEqual(['strands-objects w1']);
      expect(names(result.alsoDeleted)).toEqual(['w1']);
      expect(result.hazards[0].remedies).toMatchObject([{ risk: 'data-loss' }]);
    },
  );

  test('is not stranded by the delete of a binding that another duplicates', () => {
    const manifests = operatorIn('ops');
    const { apiVersion, kind, metadata, ...rest } = manifests.find(({ roleRef }) => roleRef);
    const spare = object(apiVersion, kind, 'spare', rest);
    expect(hazardsIn(forecastOf([widget, ...manifests, spare], ['ClusterRoleBinding:spare']))).toEqual([]);
  });

  test('would hang on an operator that is scaled to zero', () => {
    const result = forecastOf([widget, ...operatorIn('ops', { replicas: 0 })], ['Widget:shop/w1']);
    expect(hazardsIn(result)).toEqual(['controller-down w1']);
    expect(result.hazards[0].remedies[0].command).toContain('replicas');
    expect(result.safeOrder).toEqual([]);
  });

  test('has a scale-up fix that names the other objects that it would finish deleting', () => {
    const other = terminating(object('example.com/v1', 'Widget', 'far/w2'), [FINALIZER]);
    const remedyBeside = (...more) =>
      forecastOf([widget, ...more, ...operatorIn('ops', { replicas: 0 })], ['Widget:shop/w1']).hazards[0]
        .remedies[0];
    expect(remedyBeside().risk).toBe('repair');
    expect(remedyBeside(other)).toMatchObject({
      risk: 'data-loss',
      loses: expect.stringContaining('far/w2'),
    });
  });

  test('would hang on a deleted operator, and removing the finalizer is not advised yet', () => {
    const result = forecastOf([widget, ...operatorIn('ops', { gone: true })], ['Widget:shop/w1']);
    expect(hazardsIn(result)).toEqual(['controller-missing w1']);
    expect(JSON.stringify(result.hazards[0].remedies)).not.toContain('/metadata/finalizers');
  });

  test('is not a hazard if workloads cannot be read, and the coverage is incomplete', () => {
    const unread = ['pods', 'deployments.apps'];
    const result = forecastOf([widget, ...operatorIn('ops')], ['Widget:shop/w1'], { unread });
    expect(result).toMatchObject({ hazards: [], coverage: { complete: false } });
  });
});

describe('a webhook whose Service is deleted', () => {
  const service = object('v1', 'Service', 'guard/hook');
  const configuration = (failurePolicy) =>
    object('admissionregistration.k8s.io/v1', 'ValidatingWebhookConfiguration', 'guard', {
      webhooks: [
        {
          name: 'guard.example.com',
          failurePolicy,
          clientConfig: { service: { namespace: 'guard', name: 'hook' } },
          rules: [
            { apiGroups: ['example.com'], apiVersions: ['*'], resources: ['*'], operations: ['UPDATE'] },
          ],
        },
      ],
    });

  test('must be deleted first if it fails closed', () => {
    const result = forecastOf([service, configuration('Fail')], ['Namespace:guard']);
    expect(hazardsIn(result)).toEqual(['outlives-backend guard']);
    expect(result.safeOrder).toEqual([
      deleting('validatingwebhookconfigurations/guard'),
      deleting('namespaces/guard'),
    ]);
  });

  test.each([
    ['fails open', 'Ignore', []],
    ['is deleted too', 'Fail', ['ValidatingWebhookConfiguration:guard']],
  ])('is harmless if it %s', (_, policy, more) => {
    expect(hazardsIn(forecastOf([service, configuration(policy)], ['Namespace:guard', ...more]))).toEqual([]);
  });
});

describe('a PVC that a pod mounts', () => {
  const CLAIM = 'PersistentVolumeClaim:shop/data';
  const storage = (persistentVolumeReclaimPolicy) => [
    object('v1', 'PersistentVolumeClaim', 'shop/data', {
      metadata: { finalizers: ['kubernetes.io/pvc-protection'] },
      spec: { volumeName: 'disk' },
      status: { phase: 'Bound' },
    }),
    object('v1', 'PersistentVolume', 'disk', {
      spec: {
        persistentVolumeReclaimPolicy,
        claimRef: { namespace: 'shop', name: 'data', uid: CLAIM },
        csi: { driver: 'disk.example.com', volumeHandle: 'vol-1' },
      },
    }),
    object('v1', 'Pod', 'shop/db', {
      spec: { nodeName: 'node', volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }] },
      status: { phase: 'Running' },
    }),
  ];

  test('would hang, unless the pod is deleted too', () => {
    expect(hazardsIn(forecastOf(storage('Delete'), [CLAIM]))).toEqual(['in-use data']);
    expect(hazardsIn(forecastOf(storage('Delete'), [CLAIM, 'Pod:shop/db']))).toEqual([]);
  });

  test.each([
    ['Delete', [{ volume: 'disk', handle: 'vol-1' }]],
    ['Retain', []],
  ])('with reclaim policy %s, destroys %j', (policy, destroyed) => {
    expect(forecastOf(storage(policy), ['Namespace:shop']).destroyedVolumes).toMatchObject(destroyed);
  });
});

describe('an owner', () => {
  const owner = object('example.com/v1', 'Widget', 'shop/owner');
  const withChild = (path, cascade) => {
    const metadata = { ownerReferences: [ownerReference(owner, { controller: true })] };
    const child = object('example.com/v1', 'Gadget', path, { metadata });
    return forecastOf([owner, child], ['Widget:shop/owner'], { cascade });
  };

  test.each([
    ['background', ['child', 'owner']],
    ['foreground', ['child', 'owner']],
    ['orphan', ['owner']],
  ])('with --cascade=%s, deletes %j', (cascade, gone) => {
    const result = withChild('shop/child', cascade);
    expect([names(result.objects), result.hazards]).toEqual([gone, []]);
  });

  test('would hang on a cluster-scoped dependent, but only in the foreground', () => {
    expect(hazardsIn(withChild('child', 'foreground'))).toEqual(['invalid-owner-reference owner']);
    expect(hazardsIn(withChild('child', 'background'))).toEqual([]);
  });
});
