// The data that a pod can get through its environment or its volumes.

/** The keys of a Secret or ConfigMap, as Buffers. Throws if it is missing and not optional. */
export async function dataOf(api, pod, kind, { name, optional }) {
  const found = await api.get({ apiVersion: 'v1', kind, namespace: pod.metadata.namespace, name });
  if (!found && !optional) throw new Error(`${kind.toLowerCase()} "${name}" not found`);
  const decoded = (data, encoding) =>
    Object.entries(data ?? {}).map(([key, value]) => [key, Buffer.from(value, encoding)]);
  return Object.fromEntries([
    ...decoded(found?.data, kind === 'Secret' ? 'base64' : 'utf8'),
    ...decoded(found?.binaryData, 'base64'),
  ]);
}

/** A value of the downward API. */
export function downwardValue(pod, container, { fieldRef, resourceFieldRef }) {
  if (resourceFieldRef) return resourceValue(container, resourceFieldRef);
  const [, path, key] = fieldRef.fieldPath.match(/^([^[]+)(?:\['(.+)'\])?$/);
  const [section, field] = path.split('.');
  const value = pod[section][field] ?? '';
  if (key) return value[key] ?? '';
  if (typeof value === 'string') return value;
  if (Array.isArray(value)) return value.map(({ ip }) => ip).join();
  return Object.entries(value)
    .map(([name, text]) => `${name}=${JSON.stringify(text)}`)
    .join('\n');
}

/** The node's capacity, which the downward API reports for a container with no limit. */
const allocatable = { cpu: '2', memory: '8Gi', 'ephemeral-storage': '20Gi' };

function resourceValue({ resources }, { resource, divisor }) {
  const [bound, name] = resource.split('.');
  const quantity = resources?.[bound]?.[name] ?? (bound === 'limits' && allocatable[name]);
  return String(Math.ceil(amount(quantity || '0') / (amount(divisor ?? '1') || 1)));
}

function amount(quantity) {
  const [, number, prefix, binary] = quantity.match(/^(.+?)([mkKMGTP]?)(i?)$/);
  if (prefix === 'm') return number / 1000;
  return number * (binary ? 1024 : 1000) ** (prefix ? 'KMGTP'.indexOf(prefix.toUpperCase()) + 1 : 0);
}
