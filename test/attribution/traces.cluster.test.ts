import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { ownerReference } from '../cluster/api/ref.ts';
import { startCluster } from '../cluster/cluster.ts';
import {
  configMap,
  createNamespace,
  deployment,
  manifest,
  pod,
  runPod,
  withMetadata,
} from '../cluster/manifests/core.ts';
import { customType } from '../cluster/manifests/custom-type.ts';
import { addEvents } from '../cluster/manifests/events.ts';
import { provisionedVolume } from '../cluster/manifests/storage.ts';
import { sampleProject, slowly } from '../cluster/operator/sample.ts';
import { until } from '../cluster/wait.ts';
import { diagnose, unblock } from '../diagnosis/commands.ts';
import { withProxy } from '../faults/proxy.ts';

// Each operator has broad RBAC and no Lease. It has moved from a Deployment to a Rollout, which is scaled to zero.
// Only the Deployment's events lead to its namespace, and so to the ReplicaSet that could run it.

const rollouts = customType('rollouts.example.org', 'Rollout');
const projectOf = ([kind, name], index) =>
  sampleProject(`${kind.toLowerCase()}s`, kind, {
    namespace: `tools-${index}`,
    name,
    manager: name,
    elects: false,
    clusterRole: 'cluster-admin',
  });
const projects = [
  ['Winch', 'bosun'],
  ['Yawl', 'purser'],
  ['Zither', 'coxswain'],
  ['Vane', 'steward'],
].map(projectOf);
const [plain, crowded, shadowed, copied] = projects;
/** More copies of an operator than any sample includes. All are deleted before the object is created. */
const previews = Array.from({ length: 11 }, (_, index) =>
  sampleProject('masts', 'Mast', {
    namespace: `preview-${String.fromCharCode(97 + index)}`,
    name: 'rigger',
    manager: 'rigger',
    elects: false,
  }),
);
let cluster = null;

function replicaSetOf({ operator }) {
  const { selector, template } = operator.deployment.spec;
  return manifest('apps/v1', 'ReplicaSet', operator.namespace, `${operator.name}-7c9d5b6f4`, {
    spec: { replicas: 0, selector, template },
  });
}

/** Also posts the Killing event, which a real kubelet posts and the stand-in kubelet does not. */
async function runAndStop(operator) {
  const { namespace } = operator;
  await operator.install(cluster);
  const [{ metadata }] = await cluster.list({ apiVersion: 'v1', kind: 'Pod' }, { namespace });
  await operator.uninstall(cluster, []);
  await cluster.create(
    manifest('v1', 'Event', namespace, `${metadata.name}.18a0c0ffee`, {
      involvedObject: { apiVersion: 'v1', kind: 'Pod', namespace, name: metadata.name, uid: metadata.uid },
      reason: 'Killing',
      message: 'Stopping container manager',
      lastTimestamp: new Date().toISOString(),
    }),
  );
}

beforeAll(async () => {
  cluster = await startCluster({
    crds: [rollouts.crd, ...[...projects, previews[0]].flatMap(({ crds }) => crds)],
  });
  const settled = sleep(63_000);
  await addEvents(cluster, 'noisy');
  for (const project of projects) {
    const { namespace, name } = project.operator;
    await project.install(cluster, project.object('one', slowly));
    await project.operator.uninstall(cluster, []);
    const rollout = await cluster.create(rollouts.named(name, namespace));
    const ownerReferences = [ownerReference(rollout, { controller: true })];
    await cluster.create(withMetadata(replicaSetOf(project), { ownerReferences }));
    await cluster.delete(project.object('one'));
  }
  // Ten tenants have a pending PVC with the operator's name, about which Kubernetes posts events.
  const tenants = Array.from({ length: 10 }, (_, index) => `tenant-${index}`);
  for (const tenant of tenants) {
    await createNamespace(cluster, tenant);
    const { claim } = provisionedVolume(tenant, crowded.operator.name);
    await cluster.create({ ...claim, spec: { ...claim.spec, volumeName: undefined } });
  }
  for (const namespace of tenants)
    await until(
      `an event in ${namespace}`,
      async () => (await cluster.list({ apiVersion: 'v1', kind: 'Event' }, { namespace })).length > 0,
    );
  for (const tenant of tenants.slice(0, 5)) {
    const container = { name: 'app', image: 'registry.example/app:1' };
    const copy = await cluster.create(
      deployment(tenant, copied.operator.name, { container, labels: { app: 'copy' } }),
    );
    await cluster.waitFor(copy, ({ status }) => status.readyReplicas > 0);
    await cluster.delete(copy);
  }
  const session = await cluster.create(configMap(shadowed.operator.namespace, 'debugging'));
  const namesake = pod(shadowed.operator.namespace, shadowed.operator.name);
  await runPod(cluster, withMetadata(namesake, { ownerReferences: [ownerReference(session)] }));
  await Promise.all(previews.map(({ operator }) => runAndStop(operator)));
  await Promise.all([settled, sleep(7000)]);
}, 240_000);
afterAll(() => cluster?.stop());

async function outcomeIn(namespace, options) {
  const { causes } = await diagnose(cluster, ['-n', namespace], options);
  const flags = ['-n', namespace, '--yes', '--max-risk=skip-cleanup', '--timeout=1s'];
  return {
    verdicts: causes.map(({ code, confidence, attribution }) => `${code} ${confidence} ${attribution?.rule}`),
    writes: (await unblock(cluster, flags, options)).writes.length,
  };
}

test.for([
  ['with nothing else in the cluster', plain],
  ['with events about same-named objects in ten other namespaces', crowded],
  ['with a pod of the same name as its Deployment', shadowed],
  ['with deleted Deployments of its name in five other namespaces', copied],
])('an operator that is only stopped keeps its finalizer, %s', async ([, { namespace }]) => {
  expect(await outcomeIn(namespace)).toEqual({
    verdicts: ['controller-missing possible not-ruled-out'],
    writes: 0,
  });
});

test('copies that were deleted before the object was created are not traces, however many', async () => {
  const [{ namespace, object, finalizer, operator }] = previews;
  // The stopped operators can update everything, so none of them could be ruled out here.
  for (const project of projects) await cluster.delete(replicaSetOf(project));
  await createNamespace(cluster, namespace);
  await cluster.create(object('one', slowly));
  // The operator now runs outside the cluster, and adds its finalizer from there.
  const outside = cluster.connect({ token: cluster.apiServer.tokens.harness, manager: operator.name });
  await outside.patch(object('one'), { metadata: { finalizers: [finalizer] } });
  outside.close();
  await sleep(1500);
  await cluster.delete(object('one'));
  const refused = ({ response }) =>
    response
      .writeHead(403, { 'content-type': 'application/json' })
      .end(JSON.stringify({ kind: 'Status', code: 403, reason: 'Forbidden', message: 'forbidden' }));
  const outcome = await withProxy(
    cluster,
    ({ url }) => url.pathname === '/metrics' && refused,
    ({ kubeconfig }) => outcomeIn(namespace, { kubeconfig }),
  );
  expect(outcome).toEqual({ verdicts: ['controller-missing possible no-proof'], writes: 0 });
});
