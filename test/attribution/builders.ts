import { planFor } from '../../src/plan/plan.ts';
import { keyOf } from '../../src/snapshot/question.ts';
import { addedBy, ago, diagnosisOf, object, rule, snapshotOf, terminating } from '../snapshot/build.ts';

// Builders for the objects that decide which controller handles a finalizer. Times are in seconds before the scan.

const RBAC = 'rbac.authorization.k8s.io/v1';
const TYPE = 'widgets.acme.io';
const READ = ['get', 'list', 'watch'];
export const FINALIZER = 'acme.io/cleanup';
export const INSTALLED = 90_000;

export const manages = [rule('acme.io', ['widgets', 'widgets/status'], [...READ, 'update', 'patch'])];
export const edits = [rule('acme.io', ['widgets'], [...READ, 'update', 'patch'])];
export const reads = [rule('acme.io', ['widgets'], READ)];
export const polls = [rule('*', ['*'], ['get', 'list', 'patch'])];
export const anything = [rule('*', ['*'], ['*'])];

/** A Widget created a day ago and deleted ten minutes ago. `by` added its finalizer, and last wrote `wrote` ago. */
export function widget({
  by,
  wrote = 80_000,
  path = 'shop/w-1',
  finalizers = [FINALIZER],
  others = [],
} = {}) {
  const managedFields = [...(by ? [addedBy(by, finalizers[0], ago(wrote))] : []), ...others];
  return terminating(object('acme.io/v1', 'Widget', path), finalizers, { managedFields });
}

export function binding(name, rules, subject, namespace) {
  const [kind, path] = namespace ? ['Role', `${namespace}/${name}`] : ['ClusterRole', name];
  return [
    object(RBAC, kind, path, { rules }),
    object(RBAC, `${kind}Binding`, path, { roleRef: { kind, name }, subjects: [subject] }),
  ];
}

export function account(path, rules, boundIn) {
  const [namespace, name] = path.split('/');
  const subject = { kind: 'ServiceAccount', namespace, name };
  return [object('v1', 'ServiceAccount', path), ...binding(`${namespace}-${name}`, rules, subject, boundIn)];
}

export const podOf = (path) => `${path.split('/')[1]}-5d9c7b6f4-x2k8p`;

export function workload(path, options = {}) {
  const [namespace, name] = path.split('/');
  const {
    as = name,
    program = 'manager',
    image = 'image:1',
    replicas = 1,
    age = INSTALLED,
    cron,
    succeeded,
    ...rest
  } = options;
  const container = { name: 'manager', image, command: [`/${program}`], ...rest };
  const spec = { serviceAccountName: as, nodeName: 'node', containers: [container] };
  const metadata = { creationTimestamp: ago(age) };
  if (cron)
    return [
      object('batch/v1', 'CronJob', path, {
        metadata,
        spec: { jobTemplate: { spec: { template: { spec } } } },
        status: { lastSuccessfulTime: succeeded && ago(succeeded) },
      }),
    ];
  const pod = object('v1', 'Pod', `${namespace}/${podOf(path)}`, {
    metadata: { ...metadata, ownerReferences: [{ kind: 'ReplicaSet', name: `${name}-5d9c7b6f4` }] },
    spec,
    status: { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] },
  });
  return [
    object('apps/v1', 'Deployment', path, { metadata, spec: { replicas, template: { spec } } }),
    ...(replicas ? [pod] : []),
  ];
}

export const operator = (path, rules, { boundIn, ...options } = {}) => [
  ...account(path, rules, boundIn),
  ...workload(path, options),
];

/** `skew` is how far the Lease holder's clock is behind the API server's. */
export function lease(path, holder, { by = 'manager', renewed = 1, skew = 0, seconds = 15 } = {}) {
  return object('coordination.k8s.io/v1', 'Lease', path, {
    metadata: { managedFields: [{ manager: by, time: ago(renewed) }] },
    spec: {
      holderIdentity: holder && `${holder}_1`,
      renewTime: ago(renewed + skew),
      leaseDurationSeconds: seconds,
    },
  });
}

export function event(kind, path, reason, seconds, fields = {}) {
  const [namespace, name] = path.split('/');
  return object('v1', 'Event', `${path}.${reason}`, {
    metadata: { creationTimestamp: ago(seconds), managedFields: [{ manager: 'poster', time: ago(seconds) }] },
    involvedObject: { kind, namespace, name },
    reason,
    message: reason,
    lastTimestamp: ago(seconds),
    ...fields,
  });
}

/** The events of a Deployment that was deleted `left` ago. */
export function deletionEvents(path, left = 900) {
  const pod = `${path.split('/')[0]}/${podOf(path)}`;
  return [event('Deployment', path, 'ScalingReplicaSet', INSTALLED), event('Pod', pod, 'Killing', left)];
}

/** The RBAC, events and Lease that remain after an operator's Deployment was deleted. */
export function deletedOperator(path, by, { left = 900, boundIn, seconds } = {}) {
  const lock = lease(`${path}-lock`, podOf(path), { by, renewed: left, seconds });
  return [...account(path, manages, boundIn), ...deletionEvents(path, left), lock];
}

/** One API server's watch counts: `open` on Widgets, and `control` on the baseline type that only general tools watch. */
export function server(open, { control = 1, byName = 0, up = INSTALLED } = {}) {
  return { startedAt: ago(up), types: { [TYPE]: open, podtemplates: control }, byName: { [TYPE]: byName } };
}

/** `moved` names the objects that change between two reads. `failed` lists the kinds of question that fail. */
export function widgetSnapshot(
  manifests,
  {
    servers,
    expected = servers?.length,
    collector,
    crdAge = INSTALLED,
    moved = [],
    failed = [],
    ...options
  } = {},
) {
  const crd = object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', TYPE, {
    metadata: { creationTimestamp: ago(crdAge) },
  });
  const snapshot = snapshotOf([crd, ...manifests.flat(2)], options);
  const { answers, failures } = snapshot;
  answers.watches[keyOf({ ask: 'watches' })] = servers
    ? { servers, expected, collector }
    : { servers: [], forbidden: true };
  for (const { type, namespace, name } of snapshot.objects)
    answers.secondLook[keyOf({ ask: 'secondLook', type, namespace, name })] = {
      changed: moved.includes(name),
    };
  for (const kind of failed) {
    for (const key of Object.keys(answers[kind]))
      failures[key] = { resource: kind, reason: 'error', message: 'failed' };
    answers[kind] = {};
  }
  return snapshot;
}

/** Returns each verdict as `code confidence rule`, and the changes that a run at the highest risk would make. */
export function diagnoseAndPlan(snapshot) {
  const diagnosis = diagnosisOf(snapshot);
  const policy = { maxRisk: 'data-loss', force: [], retainVolumes: false, grants: true, actOnGuesses: true };
  const { causes } = diagnosis.report;
  return {
    causes,
    verdicts: causes.map(({ code, confidence, attribution }) => `${code} ${confidence} ${attribution?.rule}`),
    changes: planFor(diagnosis, policy).steps.flatMap(({ actions }) => actions),
  };
}

export const removals = (snapshot) =>
  diagnoseAndPlan(snapshot).changes.flatMap((action) =>
    action.do === 'remove-finalizer' ? `${action.target.name} ${action.finalizer}` : [],
  );

export const MONTH = 30 * 86_400;
export const watchCounts = (open) => ({ servers: [server(open)] });

/** Watch counts from a CRD's first minute. They prove nothing, so the traces decide the verdict. */
export const youngCrdCounts = { servers: [server(1)], crdAge: 20 };

export const argo = operator('argocd/sync', anything, { image: 'quay.io/argoproj/argocd:v3' });

/** A live Widget to which `by` last wrote `seconds` ago. */
export const written = (by, seconds) =>
  object('acme.io/v1', 'Widget', 'depot/w-2', {
    metadata: { managedFields: [{ manager: by, time: ago(seconds) }] },
  });

export function job(path, as, { age = INSTALLED, done, owner } = {}) {
  return object('batch/v1', 'Job', path, {
    metadata: {
      creationTimestamp: ago(age),
      ownerReferences: owner && [{ kind: 'CronJob', name: owner.split('/')[1], uid: `CronJob:${owner}` }],
    },
    spec: { template: { spec: { serviceAccountName: as } } },
    status: { conditions: done ? [{ type: 'Complete', status: 'True' }] : [] },
  });
}

/** Changes the manifests of one kind. */
export function edit(manifests, kind, change) {
  for (const manifest of manifests.flat(2)) if (manifest.kind === kind) change(manifest);
  return manifests;
}
