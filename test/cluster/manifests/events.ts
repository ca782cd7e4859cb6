import { randomUUID } from 'node:crypto';
import { clone } from '../../bench/clone.ts';
import { createNamespace, manifest } from './core.ts';

export const podEvent = (name, namespace) =>
  manifest('v1', 'Event', namespace, name, {
    involvedObject: { apiVersion: 'v1', kind: 'Pod', namespace, name, uid: randomUUID() },
    reason: 'Pulled',
    message: 'Container image "registry.example/storefront/app:2.14.1" already present on machine',
    type: 'Normal',
    source: { component: 'kubelet' },
    count: 1,
  });

/** A new namespace with more Events than a scan lists, so that the rules have to ask for those that they need. */
export async function addEvents(cluster, namespace) {
  await createNamespace(cluster, namespace);
  await clone(cluster, podEvent, { count: 600, namespaces: [namespace] });
}
