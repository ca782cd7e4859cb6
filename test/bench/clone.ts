import { randomUUID } from 'node:crypto';
import { groupOf, pluralOf } from '../cluster/api/ref.ts';
import { base64 } from '../cluster/control-plane/kubeconfig.ts';
import { withMetadata } from '../cluster/manifests/core.ts';

/** etcd's default limits on one transaction are 128 operations and 1.5 MB. */
const BATCH = 50;
const HOUR = 3_600_000;

// Every name has one length, as has every namespace, so that swapping them keeps protobuf valid.
let serial = 0;
const nextName = () => `item-${String(serial++).padStart(7, '0')}`;
export const teamNamespace = (index) => `team-${String(index).padStart(3, '0')}`;

async function callEtcd({ etcd }, method, body) {
  const reply = await fetch(`${etcd.url}/v3/kv/${method}`, { method: 'POST', body: JSON.stringify(body) });
  if (!reply.ok) throw new Error(`etcd refused a ${method}: ${await reply.text()}`);
  return reply.json();
}

function keyOf(type, namespace, name) {
  const prefix = groupOf(type) ? `${groupOf(type)}/${pluralOf(type)}` : pluralOf(type);
  return base64(`/registry/${prefix}/${namespace}/${name}`);
}

/**
 * Makes `count` objects from `make(name, namespace)`, a core or custom kind, and returns their UIDs. The API
 * server creates the first. The rest are copies of what it stored, put straight into etcd, which is far
 * quicker and leaves the same bytes. With `terminating`, they were deleted an hour ago.
 */
export async function clone(cluster, make, { count, namespaces, terminating = false }) {
  const template = make(nextName(), namespaces[0]);
  const { metadata } = await cluster.create(template);
  const deleted = terminating && (await cluster.delete(withMetadata(template, metadata)));
  const { kvs } = await callEtcd(cluster, 'range', { key: keyOf(template, namespaces[0], metadata.name) });
  let stored = Buffer.from(kvs[0].value, 'base64').toString('latin1');
  if (deleted && stored.startsWith('{')) stored = backdate(stored);

  const uids = [];
  const put = (index) => {
    const [name, uid] = index === 0 ? [metadata.name, metadata.uid] : [nextName(), randomUUID()];
    const namespace = namespaces[index % namespaces.length];
    const value = stored
      .replaceAll(metadata.name, name)
      .replaceAll(metadata.uid, uid)
      .replaceAll(namespaces[0], namespace);
    uids.push(uid);
    const key = keyOf(template, namespace, name);
    return { request_put: { key, value: Buffer.from(value, 'latin1').toString('base64') } };
  };
  for (let start = 0; start < count; start += BATCH) {
    const success = Array.from({ length: Math.min(BATCH, count - start) }, (_, index) => put(start + index));
    await callEtcd(cluster, 'txn', { success });
  }
  return uids;
}

/** Only custom resources are stored as JSON, so only they can be given an age. */
function backdate(json) {
  return json.replace(/\d{4}-\d\d-\d\dT[\d:]{8}Z/g, (time) =>
    new Date(Date.parse(time) - HOUR).toISOString().replace('.000', ''),
  );
}
