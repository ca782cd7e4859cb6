// The support bundles of Rancher's projects, such as Longhorn and Harvester.
import type { FileRole } from './role.ts';

const layout = 'rancher-bundle';

export function rancherBundleRole(path: string): FileRole | undefined {
  if (/(?:^|\/)yamls\/(?:namespaced|cluster)\/.+\.yaml$/.test(path)) return { layout, content: 'objects' };
  const [, namespace, pod = '', container = '', previous] =
    /(?:^|\/)logs\/([a-z0-9-]+)\/([^/]+)\/([a-z0-9-]+)\.log(\.1)?$/.exec(path) ?? [];
  if (!namespace) return undefined;
  return { layout, content: 'log', namespace, pod, container, previous: !!previous, ambiguous: true };
}

/** Returns when the bundle was taken, if the text is the bundle's metadata.yaml. */
export function bundleTimeIn(text: string): number | undefined {
  return Date.parse(/^bundlecreatedat: "?([\w:.+-]+)/im.exec(text.slice(0, 10_000))?.[1] ?? '') || undefined;
}
