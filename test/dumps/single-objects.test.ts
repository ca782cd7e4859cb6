import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { run } from '../cli/run.ts';
import { directory, json, list, yaml } from './samples.ts';

const deletionTimestamp = '2024-05-01T08:00:00Z';
const later = '2024-05-01T08:00:09Z';
const stuck = (apiVersion, kind, metadata, rest = {}) => ({
  apiVersion,
  kind,
  metadata: { uid: `${kind}-1`, deletionTimestamp, ...metadata },
  ...rest,
});
const loom = (status, metadata = {}) =>
  stuck(
    'mill.example.org/v1',
    'Loom',
    { name: 'jacquard', namespace: 'mill', finalizers: ['mill.example.org/unthread'], ...metadata },
    { status },
  );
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

async function paste(files, ...args) {
  const root = directory(typeof files === 'string' ? { 'paste.yaml': files } : files);
  const from = typeof files === 'string' ? join(root, 'paste.yaml') : root;
  const { code, stdout, stderr } = await run([
    ...(args.length > 0 ? args : ['diagnose']),
    '--from',
    from,
    '--stuck-after=0s',
    '-ojson',
  ]);
  return { code, stderr, ...(code !== 1 && JSON.parse(stdout)) };
}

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
  const { causes } = await paste(yaml(object));
  expect(causes.map((cause) => cause.code)).toEqual([code]);
  for (const word of words) expect(JSON.stringify(causes)).toContain(word);
  expect(JSON.stringify(causes)).not.toMatch(
    /Wait for the [^"]+ to retry|Wait, or read|just be slow|controller.manager/,
  );
  expect((await paste(yaml(object), 'unblock', '--dry-run')).steps).toEqual([]);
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
  const { causes } = await paste(json(list([namespace(remaining), ...leases])));
  expect(causes.map(({ code }) => code).filter((code) => code !== 'unknown')).toEqual(down);
});

describe('a must-gather without RBAC', () => {
  const pod = (image) => ({
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name: 'w-0', namespace: 'mill', uid: 'p' },
    spec: { nodeName: 'n', containers: [{ name: 'c', image }] },
  });
  const gather = (log, image = 'weaver:1') =>
    paste({
      timestamp: '2024-05-01 08:10:00 +0000 UTC',
      'namespaces/mill/mill.example.org/looms/jacquard.yaml': yaml(loom({})),
      'namespaces/mill/pods/w-0/w-0.yaml': yaml(pod(image)),
      'namespaces/mill/pods/w-0/c/c/logs/current.log': log,
    });
  const line = '2024-05-01T08:05:00.000000000Z unthreading mill/jacquard failed: the shuttle is wedged\n';

  test('finds the error at the end of a long log', async () => {
    const { causes } = await gather(`${'2024-05-01T08:01:00.000000000Z tick\n'.repeat(50_000)}${line}`);
    expect(causes).toMatchObject([{ code: 'controller-error', confidence: 'likely' }]);
  });

  test("does not take a general tool's log for the controller's", async () => {
    expect((await gather(line, 'quay.io/argoproj/argocd:v3')).causes).toMatchObject([{ code: 'unknown' }]);
  });

  test('has a gap if the log is a sign-in page', async () => {
    const { coverage } = await gather('<!DOCTYPE html>\n<html><body>Sign in</body></html>');
    expect(coverage.gaps).toContainEqual(
      expect.objectContaining({ resource: 'pods/log', reason: 'unreadable' }),
    );
  });
});

describe('text that a person has changed', () => {
  const whole =
    'apiVersion: mill.example.org/v1\nkind: Loom\nmetadata:\n  name: jacquard\n  namespace: mill\n';
  const rest = `  deletionTimestamp: "${deletionTimestamp}"\n  finalizers:\n  - mill.example.org/unthread\n`;

  test.for([
    ['dots at the margin', `${whole}...\n${rest}`, /line 6: part of the object was cut/],
    ['dots for a map', `${whole}  labels:\n    ...\n${rest}`, /line 7: part of the object was cut/],
    ['a snip for the status', `${whole}${rest}status: <snip>\n`, /line 9: part of the object was cut/],
    [
      'dots for an item, after a whole object',
      `${whole}---\n${whole}${rest}  - [...]\n`,
      /line 15: part of the object was cut/,
    ],
    ['a masked value', `${whole}  uid: *****\n${rest}`, /line 6: not valid YAML: a value was masked/],
    [
      'a quoted reply',
      (whole + rest).replace(/^(?=.)/gm, '> '),
      /line 1: not valid YAML: the text is quoted/,
    ],
    ['no-break spaces', (whole + rest).replace(/^ {2}/gm, '\u00a0\u00a0'), /line 4: .* no-break space/],
    [
      'describe below a prompt',
      '[me@desk mill] 09:15\n# kubectl describe loom\nName:         jacquard\nNamespace:    mill\nKind:         Loom\n',
      /line 3: .*kubectl describe/,
    ],
    [
      'describe',
      'Name:         jacquard\nNamespace:    mill\nAPI Version:  mill.example.org/v1\nKind:         Loom\n',
      /kubectl describe/,
    ],
  ])('%s is refused, with the command to run', async ([, text, why]) => {
    for (const saved of [text, text.replaceAll('\n', '\r\n')]) {
      const { code, stderr } = await paste(saved);
      expect(code).toBe(1);
      expect(stderr).toMatch(why);
      expect(stderr).toContain('kubectl get loom jacquard -n mill -o yaml');
    }
  });

  test.for([
    ["YAML's document end marker", `${whole}${rest}...\n---\n${whole.replace('jacquard', 'dobby')}...\n`],
    [
      'a no-break space inside a string',
      `${whole}${rest}spec:\n  by: A\u00a0B\n  notes: |\n    \u00a0warp\n`,
    ],
    [
      'a string with dots and stars',
      `${whole}${rest}spec:\n  notes: |\n    warp:\n      ...\n    code: *****\n`,
    ],
  ])('%s is not taken for an edit', async ([, text]) => {
    expect((await paste(text)).code).toBe(2);
  });
});

describe('text beside a pasted object', () => {
  const fenced = (...blocks) => blocks.map((block) => `\`\`\`\n${block}\`\`\`\n`).join('\n');
  const failed = {
    type: 'Ready',
    status: 'False',
    message: 'cleanup failed: no shuttle',
    lastTransitionTime: later,
  };
  const table = 'NAME   READY   AGE\nw-0    1/1     4d\n';
  const log = 'E0501 08:00:09.000000       1 loom.go:12] unthreading mill/jacquard failed\n';
  const gapsIn = ({ coverage }) => coverage.gaps.map(({ message }) => message).join('\n');

  test.for([yaml, json])('a fence ends a document', async (format) => {
    const report = await paste(fenced(table, format(loom({ conditions: [failed] })), table));
    expect(report.causes).toMatchObject([{ code: 'controller-error' }]);
    expect(gapsIn(report)).toMatch(/skipped the text at lines 2 and \d+, which is not a Kubernetes object/);
  });

  test.for([fenced(yaml(loom({})), log), yaml(loom({})) + log])(
    'a log line is reported as skipped',
    async (text) => {
      const gaps = gapsIn(await paste(text));
      expect(gaps).toContain(
        `line ${text.split('\n').indexOf(log.trim()) + 1}, which is not a Kubernetes object`,
      );
      expect(gaps).not.toContain('has no pod logs');
    },
  );

  test("kubectl's own messages and a Markdown fence are not reported as skipped", async () => {
    const throttled = 'I0501 08:00:09.000000       1 request.go:12] Waited for 1s due to throttling\n';
    expect(gapsIn(await paste(fenced(throttled + yaml(loom({})))))).not.toContain('skipped the text');
  });
});

describe("a bundle of one of Rancher's projects", () => {
  const spec = { nodeName: 'n', containers: [{ name: 'c', image: 'weaver:1' }] };
  const bundle = (logPath) =>
    paste({
      'metadata.yaml': 'bundlecreatedat: "2024-05-01T08:10:00Z"\n',
      'yamls/namespaced/mill/mill.example.org/v1/looms.yaml': list([loom({})]),
      'yamls/namespaced/mill/v1/pods.yaml': list([
        { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'w-0', namespace: 'mill', uid: 'p' }, spec },
      ]),
      [logPath]: '2024-05-01T08:05:00.000000000Z unthreading mill/jacquard failed: the shuttle is wedged\n',
    });

  test('has its logs read', async () => {
    const { source, causes, coverage } = await bundle('logs/mill/w-0/c.log');
    expect(source).toMatchObject({ layout: 'rancher-bundle', observedAt: '2024-05-01T08:10:00.000Z' });
    expect(causes).toMatchObject([{ code: 'controller-error' }]);
    expect(coverage.gaps.filter(({ reason }) => reason === 'unreadable')).toEqual([]);
  });

  test('a log at an unknown path is reported as unread, not as missing', async () => {
    const { coverage } = await bundle('weaver.log');
    expect(coverage.gaps.find(({ resource }) => resource === 'pods/log').message).toContain(
      'no logs were read',
    );
  });
});

test('a Namespace that was cut off before its spec waits for its content', async () => {
  const [cause] = (await paste(yaml(stuck('v1', 'Namespace', { name: 'mill' })))).causes;
  expect(cause.summary).toContain('Namespace mill waits for its objects');
  expect(cause.remedies[0].command).toMatch(/api-resources.* -n mill -o yaml/);
});

test('a pod whose Node is not in the dump names that Node, and does not claim that admission was checked', async () => {
  const metadata = { name: 'w-0', namespace: 'mill', deletionGracePeriodSeconds: 30 };
  const [cause] = (await paste(yaml(stuck('v1', 'Pod', metadata, { spec: { nodeName: 'loft-1' } })))).causes;
  expect(cause.remedies[0].command).toBe('kubectl get nodes/loft-1 -o yaml');
  expect(JSON.stringify(cause)).not.toContain('admission');
});

test.for([
  ['Internal error occurred: StorageError: corrupt object, Code: 7, Key: /secrets/mill/dye', true],
  ['failed to read one or more secrets from the storage', true],
  ['the server was unable to return a response in the time allotted', false],
])('a namespace whose content fails with "%s"', async ([text, isCorrupt]) => {
  const [cause] = (await paste(yaml(namespace(failure(text))))).causes;
  const unsafe = cause.remedies.find(({ summary }) => summary.includes('ignoreStoreReadError'));
  expect(cause.evidence[0].text).toContain(text);
  expect(unsafe?.risk).toBe(isCorrupt ? 'data-loss' : undefined);
});
