import { expect, test } from 'vitest';
import { later, loom, runOnDump, stuck } from './run-on-dump.ts';
import { json, list, yaml } from './samples.ts';

const namespace = (messages, finalizers = ['kubernetes']) =>
  stuck(
    'v1',
    'Namespace',
    { name: 'mill' },
    {
      spec: { finalizers },
      status: {
        conditions: Object.entries(messages).map(([type, message]) => ({
          type,
          status: 'True',
          message,
          lastTransitionTime: later,
        })),
      },
    },
  );

const failure = (text) => ({
  NamespaceDeletionContentFailure: `Failed to delete all resource types, 1 remaining: ${text}`,
});
const deadHook = failure(
  'Internal error occurred: failed calling webhook "weave.mill.example.org": no endpoints',
);
const remaining = {
  NamespaceContentRemaining:
    'Some resources are remaining: looms.mill.example.org has 3 resource instances, pods. has 1 resource instances',
  NamespaceFinalizersRemaining:
    'Some content in the namespace has finalizers remaining: mill.example.org/unthread in 3 resource instances',
};

test.for([
  [
    'a namespace that names a webhook',
    namespace(deadHook),
    'webhook-unavailable',
    ['weave.mill.example.org'],
  ],
  [
    'a namespace that names a conversion',
    namespace(failure('conversion webhook for mill.example.org/v1beta1, Kind=Loom failed: no endpoints')),
    'conversion-unavailable',
    ['looms.mill.example.org'],
  ],
  [
    'a namespace that names its content',
    namespace(remaining),
    'unknown',
    ['mill.example.org/unthread', 'kubectl get looms.mill.example.org,pods -n mill -o yaml'],
  ],
  [
    'a Project',
    { ...namespace(deadHook), apiVersion: 'project.openshift.io/v1', kind: 'Project' },
    'webhook-unavailable',
    ['weave'],
  ],
  [
    "the garbage collector's finalizer in a namespace's spec",
    namespace({}, ['orphan']),
    'controller-ignoring',
    ['orphan is in spec.finalizers'],
  ],
  [
    "the namespace's finalizer on another kind",
    loom({}, { finalizers: ['kubernetes'] }),
    'controller-ignoring',
    ['kubernetes is in metadata'],
  ],
  [
    'a PVC',
    stuck('v1', 'PersistentVolumeClaim', {
      name: 'wool',
      namespace: 'mill',
      finalizers: ['kubernetes.io/pvc-protection'],
    }),
    'in-use',
    ['A Pod may still use', 'kubectl get pods -n mill -o yaml'],
  ],
  [
    'a CRD',
    stuck('apiextensions.k8s.io/v1', 'CustomResourceDefinition', {
      name: 'looms.mill.example.org',
      finalizers: ['customresourcecleanup.apiextensions.k8s.io'],
    }),
    'unknown',
    ['kubectl get looms.mill.example.org -A -o yaml'],
  ],
  [
    "a Job's pod",
    stuck('v1', 'Pod', {
      name: 'card-1',
      namespace: 'mill',
      finalizers: ['batch.kubernetes.io/job-tracking'],
      ownerReferences: [{ apiVersion: 'batch/v1', kind: 'Job', name: 'card', uid: 'j' }],
    }),
    'unknown',
    ['kubectl get job card -n mill'],
  ],
  [
    'a finalizer that is in the catalog',
    loom({}, { finalizers: ['resources-finalizer.argocd.argoproj.io'] }),
    'unknown',
    ['Argo CD', 'kubectl get pods -A'],
  ],
  [
    'a finalizer with a field manager',
    loom(
      {},
      {
        managedFields: [
          {
            manager: 'weaverd',
            fieldsV1: { 'f:metadata': { 'f:finalizers': { 'v:"mill.example.org/unthread"': {} } } },
          },
        ],
      },
    ),
    'unknown',
    ['weaverd', '--show-managed-fields'],
  ],
  [
    'an error with its own timestamp',
    loom({ error: { time: later, message: 'the shuttle is wedged' } }),
    'controller-error',
    ['wedged', 'confirmed'],
  ],
  [
    'a message beside a failed phase',
    loom({ phase: 'DeleteFailed', message: 'the shuttle is wedged' }),
    'controller-error',
    ['wedged', 'possible'],
  ],
  [
    'a condition from before the deletion',
    loom({
      conditions: [
        {
          type: 'Idle',
          status: 'False',
          lastTransitionTime: '2024-01-01T00:00:00Z',
          message: 'waiting for the night shift',
        },
      ],
    }),
    'unknown',
    ['night shift'],
  ],
  [
    'an old condition of the current generation',
    loom(
      {
        conditions: [
          {
            type: 'Ready',
            status: 'False',
            reason: 'Error',
            observedGeneration: 4,
            lastTransitionTime: '2024-01-01T00:00:00Z',
            message: 'wedged',
          },
        ],
      },
      { generation: 4 },
    ),
    'controller-error',
    ['likely'],
  ],
  [
    'a condition with no status',
    loom({ conditions: [{ type: 'DeletionError', lastTransitionTime: later, message: 'wedged' }] }),
    'controller-error',
    ['wedged'],
  ],
  [
    'a message that was wrapped',
    loom({
      conditions: [
        {
          type: 'Ready',
          lastTransitionTime: later,
          reason: 'Error',
          message: 'unable to create new content\n  in namespace mill because it is being terminated',
        },
      ],
    }),
    'cleanup-needs-create',
    ['mill'],
  ],
])('diagnoses a dump that has only %s', async ([, object, code, words]) => {
  const { causes } = await runOnDump(yaml(object));
  expect(causes.map((cause) => cause.code)).toEqual([code]);
  for (const word of words) expect(JSON.stringify(causes)).toContain(word);
  expect(JSON.stringify(causes)).not.toMatch(
    /Wait for the [^"]+ to retry|Wait, or read|just be slow|controller.manager/,
  );
  expect((await runOnDump(yaml(object), 'unblock', '--dry-run')).steps).toEqual([]);
});

test.for([
  ['40 seconds', '2024-05-01T09:00:40Z', []],
  ['an hour', '2024-05-01T10:00:00Z', ['controller-down']],
])("kube-controller-manager's Lease, %s behind a Lease in another namespace", async ([, renewTime, down]) => {
  const lease = (namespace, name, renewTime) => ({
    apiVersion: 'coordination.k8s.io/v1',
    kind: 'Lease',
    metadata: { namespace, name },
    spec: { holderIdentity: 'a', leaseDurationSeconds: 15, renewTime },
  });
  const leases = [
    lease('kube-system', 'kube-controller-manager', '2024-05-01T09:00:00Z'),
    lease('yard', 'crane', renewTime),
  ];
  const { causes } = await runOnDump(json(list([namespace(remaining), ...leases])));
  expect(causes.map(({ code }) => code).filter((code) => code !== 'unknown')).toEqual(down);
});

test('a Namespace that was cut off before its spec waits for its content', async () => {
  const [cause] = (await runOnDump(yaml(stuck('v1', 'Namespace', { name: 'mill' })))).causes;
  expect(cause.summary).toContain('Namespace mill waits for its objects');
  expect(cause.remedies[0].command).toMatch(/api-resources.* -n mill -o yaml/);
});

test('a pod whose Node is not in the dump names that Node, and does not claim that admission was checked', async () => {
  const metadata = { name: 'w-0', namespace: 'mill', deletionGracePeriodSeconds: 30 };
  const [cause] = (await runOnDump(yaml(stuck('v1', 'Pod', metadata, { spec: { nodeName: 'loft-1' } }))))
    .causes;
  expect(cause.remedies[0].command).toBe('kubectl get nodes/loft-1 -o yaml');
  expect(JSON.stringify(cause)).not.toContain('admission');
});

test.for([
  ['Internal error occurred: StorageError: corrupt object, Code: 7, Key: /secrets/mill/dye', true],
  ['failed to read one or more secrets from the storage', true],
  ['the server was unable to return a response in the time allotted', false],
])('a namespace whose content fails with "%s"', async ([text, isCorrupt]) => {
  const [cause] = (await runOnDump(yaml(namespace(failure(text))))).causes;
  const unsafe = cause.remedies.find(({ summary }) => summary.includes('ignoreStoreReadError'));
  expect(cause.evidence[0].text).toContain(text);
  expect(unsafe?.risk).toBe(isCorrupt ? 'data-loss' : undefined);
});
