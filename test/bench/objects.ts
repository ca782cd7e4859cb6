import { randomBytes, randomUUID } from 'node:crypto';
import { configMap, pod, secret, withMetadata } from '../cluster/manifests/core.ts';

const text = (length) => randomBytes(length / 2).toString('hex');
const entries = (count, entry) => Object.fromEntries(Array.from({ length: count }, (_, i) => entry(i)));
const settings = (kilobytes) => entries(kilobytes * 2, (i) => [`setting-${i}.conf`, text(500)]);

const labels = {
  'app.kubernetes.io/name': 'storefront',
  'app.kubernetes.io/instance': 'storefront-production',
  'app.kubernetes.io/version': '2.14.1',
  'app.kubernetes.io/component': 'backend',
};

/** Client-side apply leaves a copy of the whole object in its metadata, which every scan has to download. */
export const applied = (object) =>
  withMetadata(object, {
    annotations: { 'kubectl.kubernetes.io/last-applied-configuration': JSON.stringify(object) },
  });

export const sizedConfigMap = (kilobytes) => (name, namespace) =>
  configMap(namespace, name, { metadata: { labels }, data: settings(kilobytes) });

export const sizedSecret = (kilobytes) => (name, namespace) =>
  withMetadata(secret(namespace, name, settings(kilobytes)), { labels });

export const smallConfigMap = (name, namespace) => configMap(namespace, name, { data: { key: 'value' } });

export function workloadPod(name, namespace) {
  const container = (name) => ({
    name,
    image: `registry.example/storefront/${name}:2.14.1`,
    env: Array.from({ length: 10 }, (_, i) => ({ name: `SETTING_${i}`, value: text(24) })),
    ports: [{ name, containerPort: 8080 }],
    resources: { requests: { cpu: '100m', memory: '128Mi' }, limits: { memory: '512Mi' } },
    readinessProbe: { httpGet: { path: '/ready', port: 8080 } },
  });
  const owner = { apiVersion: 'apps/v1', kind: 'ReplicaSet', name: 'storefront-7d9f8', uid: randomUUID() };
  return pod(namespace, name, {
    metadata: { labels, ownerReferences: [{ ...owner, controller: true, blockOwnerDeletion: true }] },
    containers: ['app', 'proxy'].map(container),
  });
}

export const customResource = (type) => (name, namespace) =>
  type.named(name, namespace, {
    metadata: { labels, finalizers: [`${type.group}/finalizer`] },
    spec: entries(20, (i) => [`field${i}`, text(40)]),
  });
