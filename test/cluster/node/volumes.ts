import { join } from 'node:path';
import { dataOf, downwardValue } from './pod-data.ts';

/**
 * The files in a container's mounts, as `[path, content]`, where a directory has no content. Secrets, ConfigMaps,
 * the downward API and projections have files. Any other volume, a hostPath too, is an empty directory.
 */
export async function mountedFiles(api, pod, container, token) {
  const entries = [];
  for (const { name, mountPath, subPath } of container.volumeMounts ?? []) {
    const volume = pod.spec.volumes.find((each) => each.name === name);
    const sources = volume.projected?.sources ?? [volume];
    const parts = await Promise.all(
      sources.map((source) => filesOf(api, pod, container, token, source)),
    ).catch((error) => {
      throw new Error(`MountVolume.SetUp failed for volume "${name}" : ${error.message}`);
    });
    const files = new Map(parts.flat());
    if (files.has(subPath)) {
      entries.push([mountPath, files.get(subPath)]);
      continue;
    }
    const prefix = subPath ? `${subPath}/` : '';
    entries.push([mountPath]);
    for (const [path, content] of files) {
      if (path.startsWith(prefix)) entries.push([join(mountPath, path.slice(prefix.length)), content]);
    }
  }
  return entries;
}

async function filesOf(api, pod, container, token, { secret, configMap, downwardAPI, serviceAccountToken }) {
  if (serviceAccountToken) return [[serviceAccountToken.path, token]];
  if (downwardAPI)
    return (downwardAPI.items ?? []).map((item) => [item.path, downwardValue(pod, container, item)]);
  if (!secret && !configMap) return [];

  const { secretName, name = secretName, optional, items } = secret ?? configMap;
  const data = await dataOf(api, pod, secret ? 'Secret' : 'ConfigMap', { name, optional });
  if (!items) return Object.entries(data);
  const missing = !optional && items.find(({ key }) => !data[key]);
  if (missing) throw new Error(`references non-existent ${secret ? 'secret' : 'config'} key: ${missing.key}`);
  return items.filter(({ key }) => data[key]).map(({ key, path }) => [path, data[key]]);
}
