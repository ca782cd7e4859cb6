import { dataOf, downwardValue } from './pod-data.ts';

/** A container's variables, added to those `given`, in the order of the kubelet's makeEnvironmentVariables. */
export async function environmentOf(api, pod, container, given) {
  const env = { ...given };
  for (const { prefix = '', secretRef, configMapRef } of container.envFrom ?? []) {
    const data = await dataOf(api, pod, secretRef ? 'Secret' : 'ConfigMap', secretRef ?? configMapRef);
    for (const [key, value] of Object.entries(data)) env[prefix + key] = String(value);
  }
  for (const { name, value = '', valueFrom } of container.env ?? []) {
    const found = valueFrom ? await referencedValue(api, pod, container, valueFrom) : expand(value, env);
    if (found !== undefined) env[name] = found;
  }
  return env;
}

/** Replaces `$(NAME)`. `$$` is a dollar sign, and an unknown name stays as it is. */
export const expand = (text, env) =>
  text.replace(/\$\$|\$\(([^)]+)\)/g, (whole, name) => {
    if (!name) return '$';
    return Object.hasOwn(env, name) ? env[name] : whole;
  });

async function referencedValue(api, pod, container, source) {
  const selector = source.secretKeyRef ?? source.configMapKeyRef;
  if (!selector) return downwardValue(pod, container, source);
  const { key, name, optional } = selector;
  const kind = source.secretKeyRef ? 'Secret' : 'ConfigMap';
  const value = (await dataOf(api, pod, kind, selector))[key];
  if (!value && !optional)
    throw new Error(`couldn't find key ${key} in ${kind} ${pod.metadata.namespace}/${name}`);
  return value?.toString();
}
