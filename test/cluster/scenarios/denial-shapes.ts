import { eventsAbout } from '../api/events.ts';
import { ownerReference } from '../api/ref.ts';
import { configMap, createNamespace, withMetadata } from '../manifests/core.ts';
import { customType } from '../manifests/custom-type.ts';
import { read, rule } from '../manifests/rbac.ts';
import { createManaged, defineOperator } from '../operator/operator.ts';
import { sampleProject, slowly } from '../operator/sample.ts';
import { defineScenario } from '../scenario.ts';
import { until } from '../wait.ts';

const namespace = 'addons';

function deniedCleanup(kind, { reports = ['log'], ...options }) {
  const stem = kind.toLowerCase();
  const type = customType(`${stem}.example.com`, kind);
  const operand = configMap(namespace, `${stem}-config`);
  const cleanup = ({ metadata }, { api }) => api.delete(configMap(metadata.namespace, `${stem}-config`));
  const operator = defineOperator({
    namespace: `${stem}-system`,
    elects: false,
    extraRules: [rule(operand, [...read, 'create'])],
    controllers: [{ type, finalizer: `${type.group}/finalizer`, cleanup, reports }],
    ...options,
  });
  const object = type.named('main', namespace);
  const evidence = {
    log: (cluster) => operator.logged(cluster, 'cannot delete resource'),
    condition: (cluster) => cluster.waitCondition(object, 'Ready', 'False'),
    event: (cluster) =>
      until('the event', async () => (await eventsAbout(cluster, object, 'CleanupFailed')).length),
  };
  return { type, operator, object, operand, reported: evidence[reports[0]] };
}

const cases = [
  deniedCleanup('Proxy', { logShape: 'klog' }),
  deniedCleanup('Exporter', { logShape: 'klog-keyed' }),
  deniedCleanup('Scanner', { logShape: 'logrus' }),
  deniedCleanup('Scheduler', { logShape: 'kopf', manager: 'kopf' }),
  deniedCleanup('Forum', { logShape: 'ansible', manager: 'ansible-operator' }),
  deniedCleanup('Broker', { logShape: 'java', manager: 'fabric8-kubernetes-client' }),
  deniedCleanup('Filestore', { logShape: 'rook', manager: 'rook' }),
  deniedCleanup('Profiler', { reports: ['condition'] }),
  deniedCleanup('Archiver', { reports: ['event'] }),
];

// An object with the same name and namespace, whose operator has the permission that the others lack.
const permitted = sampleProject(namespace, 'Router', {
  elects: false,
  logShape: 'klog',
  extraRules: [rule(cases[0].operand, [...read, 'create', 'delete'])],
});
const slow = permitted.object('main', slowly);

/** The same 403 from nine operators, each of which reports it in its own way. All objects share a name. */
export const denialShapes = defineScenario({
  name: 'denial-shapes',
  crds: cases.map(({ type }) => type.crd),
  async install(cluster) {
    await Promise.all([
      createNamespace(cluster, namespace),
      ...cases.map(({ operator }) => operator.install(cluster)),
    ]);
    await createManaged(
      cluster,
      cases.map(({ object }) => object),
    );
    for (const { object, operand } of cases)
      await cluster.apply(
        withMetadata(operand, { ownerReferences: [ownerReference(await cluster.get(object))] }),
      );
  },
  async trigger(cluster) {
    for (const { object } of cases) await cluster.delete(object);
    for (const { reported } of cases) await reported(cluster);
  },
  expected: cases.map(({ object, operand, operator }) => ({
    code: 'rbac-gap',
    confidence: 'confirmed',
    objects: [object],
    mentions: [operator.namespace, operand.metadata.name],
  })),
  sibling: { crds: permitted.crds, object: slow, install: (cluster) => permitted.install(cluster, slow) },
  targets: cases.map(({ object }) => object),
  clearsAt: 'repair',
  unblockFlags: ['--allow-grants'],
});
