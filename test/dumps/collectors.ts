// Stand-ins for must-gather and troubleshoot.sh. They write a real API server's responses in each tool's layout, and
// omit the same types as that tool.
import { groupOf, objectPath, pluralOf } from '../cluster/api/ref.ts';
import { under } from './samples.ts';

const core = (kind) => ({ apiVersion: 'v1', kind });
const apps = (kind) => ({ apiVersion: 'apps/v1', kind });
const rbac = (kind) => ({ apiVersion: 'rbac.authorization.k8s.io/v1', kind });
const admission = (kind) => ({ apiVersion: 'admissionregistration.k8s.io/v1', kind });
const CRD = { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition' };
const LEASE = { apiVersion: 'coordination.k8s.io/v1', kind: 'Lease' };
const WORKLOADS = [
  ...['Pod', 'Service', 'Event'].map(core),
  ...['Deployment', 'DaemonSet', 'StatefulSet', 'ReplicaSet'].map(apps),
  { apiVersion: 'batch/v1', kind: 'CronJob' },
  { apiVersion: 'batch/v1', kind: 'Job' },
];

const typedList = ({ apiVersion, kind }, items) => ({ apiVersion, items, kind: `${kind}List`, metadata: {} });
const within = (items, namespace) => items.filter(({ metadata }) => metadata.namespace === namespace);
const namespacesOf = async (cluster) =>
  (await cluster.list(core('Namespace'))).map(({ metadata }) => metadata.name);

async function customTypes(cluster) {
  return (await cluster.list(CRD)).map(({ spec }) => ({
    apiVersion: `${spec.group}/${spec.versions[0].name}`,
    kind: spec.names.kind,
  }));
}

async function logsOf(cluster) {
  const pods = await cluster.list(core('Pod'));
  return Promise.all(
    pods.map(async (pod) => {
      const container = pod.spec.containers[0].name;
      const { stdout } = await cluster.kubectl(
        'get',
        '--raw',
        `${objectPath(pod, 'log')}?container=${container}&timestamps=true`,
      );
      return { ...pod.metadata, pod, container, log: stdout };
    }),
  );
}

/** Mimics `oc adm inspect` of every namespace and type. Adds RBAC, as an operator's own must-gather image may. */
export async function mustGather(cluster) {
  const files = { timestamp: `${new Date().toISOString().replace('T', ' ').replace('Z', ' +0000 UTC')}\n` };
  const namespaces = await namespacesOf(cluster);
  const folder = (type, namespace) =>
    `${namespace ? `namespaces/${namespace}` : 'cluster-scoped-resources'}/${groupOf(type) || 'core'}/${pluralOf(type)}`;

  for (const object of await cluster.list(core('Namespace'))) {
    files[`namespaces/${object.metadata.name}/${object.metadata.name}.yaml`] = object;
  }
  for (const type of WORKLOADS) {
    const items = await cluster.list(type);
    for (const name of namespaces) files[`${folder(type, name)}.yaml`] = typedList(type, within(items, name));
  }
  const access = [
    ...['Role', 'RoleBinding', 'ClusterRole', 'ClusterRoleBinding'].map(rbac),
    core('ServiceAccount'),
  ];
  for (const type of [CRD, LEASE, core('Node'), ...(await customTypes(cluster)), ...access]) {
    for (const object of await cluster.list(type)) {
      files[`${folder(type, object.metadata.namespace)}/${object.metadata.name}.yaml`] = object;
    }
  }
  for (const { namespace, name, pod, container, log } of await logsOf(cluster)) {
    files[`namespaces/${namespace}/pods/${name}/${name}.yaml`] = pod;
    files[`namespaces/${namespace}/pods/${name}/${container}/${container}/logs/current.log`] = log;
  }
  return under('must-gather.local.1/registry-example-com-gather-sha256-0', files);
}

/** Mimics the clusterResources collector, with a logs collector for every pod. */
export async function supportBundle(cluster) {
  const files = {};
  const namespaces = await namespacesOf(cluster);
  const clusterScoped = {
    namespaces: core('Namespace'),
    nodes: core('Node'),
    pvs: core('PersistentVolume'),
    clusterroles: rbac('ClusterRole'),
    clusterrolebindings: rbac('ClusterRoleBinding'),
    'custom-resource-definitions': CRD,
    'validating-webhook-configurations': admission('ValidatingWebhookConfiguration'),
    'mutating-webhook-configurations': admission('MutatingWebhookConfiguration'),
  };
  for (const [name, type] of Object.entries(clusterScoped)) {
    files[`${name}.json`] = typedList(type, await cluster.list(type));
  }
  for (const type of [...WORKLOADS, rbac('Role'), rbac('RoleBinding'), core('ServiceAccount'), LEASE]) {
    const items = await cluster.list(type);
    for (const name of namespaces)
      files[`${pluralOf(type)}/${name}.json`] = typedList(type, within(items, name));
  }
  for (const type of await customTypes(cluster)) {
    const items = await cluster.list(type);
    for (const name of new Set(items.map(({ metadata }) => metadata.namespace))) {
      files[`custom-resources/${pluralOf(type)}.${groupOf(type)}${name ? `/${name}` : ''}.json`] = within(
        items,
        name,
      );
    }
  }
  for (const { namespace, name, container, log } of await logsOf(cluster)) {
    files[`pods/logs/${namespace}/${name}/${container}.log`] = log;
  }
  const { groups } = await cluster.request('GET', '/apis');
  const paths = [
    '/api/v1',
    ...groups.map(({ preferredVersion }) => `/apis/${preferredVersion.groupVersion}`),
  ];
  files['resources.json'] = await Promise.all(paths.map((path) => cluster.request('GET', path)));
  return under('support-bundle/cluster-resources', files);
}
