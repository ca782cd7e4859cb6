/** Any object. `fields.metadata` is merged into its metadata. */
export function manifest(apiVersion, kind, namespace, name, { metadata, ...fields } = {}) {
  return { apiVersion, kind, metadata: { name, ...(namespace && { namespace }), ...metadata }, ...fields };
}

export const withMetadata = (object, metadata) => ({
  ...object,
  metadata: { ...object.metadata, ...metadata },
});

export const namespace = (name, fields) => manifest('v1', 'Namespace', undefined, name, fields);
export const configMap = (namespace, name, fields) => manifest('v1', 'ConfigMap', namespace, name, fields);
export const secret = (namespace, name, stringData) =>
  manifest('v1', 'Secret', namespace, name, { stringData });
export const serviceAccount = (namespace, name) => manifest('v1', 'ServiceAccount', namespace, name);

const addresses = new Map();

/** A Service with a fixed address in the default range. The allocator could otherwise use a scenario's own range. */
export function service(namespace, name, spec) {
  const key = `${namespace}/${name}`;
  if (!addresses.has(key)) addresses.set(key, `127.96.0.${addresses.size + 2}`);
  return manifest('v1', 'Service', namespace, name, { spec: { clusterIP: addresses.get(key), ...spec } });
}

export function pod(namespace, name, { image = 'registry.example/app:v1', metadata, ...spec } = {}) {
  return manifest('v1', 'Pod', namespace, name, {
    metadata,
    spec: { containers: [{ name: 'app', image }], ...spec },
  });
}

export function deployment(namespace, name, { container, labels = { app: name }, ...podSpec }) {
  return manifest('apps/v1', 'Deployment', namespace, name, {
    metadata: { labels },
    spec: {
      replicas: 1,
      // A bad rollout must take the working pod with it.
      strategy: { type: 'Recreate' },
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: { containers: [container], ...podSpec } },
    },
  });
}

/** Pods are refused until the namespace has its default ServiceAccount. */
export async function createNamespace(cluster, name, fields) {
  await cluster.apply(namespace(name, fields));
  await cluster.waitFor(serviceAccount(name, 'default'));
}

export async function runPod(cluster, manifest) {
  await cluster.apply(manifest);
  return cluster.waitFor(manifest, ({ status }) => status.phase !== 'Pending');
}
