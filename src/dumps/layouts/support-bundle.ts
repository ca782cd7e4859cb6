// Paths are those of replicatedhq/troubleshoot, pkg/collect/cluster_resources.go.
import { isRecord } from '../../model/json.ts';
import type { Gap } from '../../model/report.ts';
import { mask } from '../../snapshot/mask.ts';
import { Types, typeKey } from '../../snapshot/types.ts';
import { BUILT_IN_TYPES } from '../types/built-in.ts';
import type { FileRole } from './role.ts';

const layout = 'support-bundle';
export const DISCOVERY_ERRORS = 'groups-resources';
export const CUSTOM_RESOURCES = 'custom-resources';

/** Types by file name. Most files are named after the resource's plural, with or without dashes. */
const TYPES = new Map([
  ...BUILT_IN_TYPES.map((type): [string, string] => [type.resource, typeKey(type)]),
  ['pvs', Types.volume],
  ['pvcs', Types.claim],
  ['ingress', 'ingresses.networking.k8s.io'],
  ['networkpolicy', 'networkpolicies.networking.k8s.io'],
  ['resourcequota', 'resourcequotas'],
  ['storage', 'storageclasses.storage.k8s.io'],
]);

export function supportBundleRole(path: string): FileRole | undefined {
  if (/(?:^|\/)cluster-info\/cluster_version\.json$/.test(path)) return { layout, content: 'version' };
  const inner = /(?:^|\/)cluster-resources\/(.+)$/.exec(path)?.[1];
  if (!inner) return undefined;

  const log = /^pods\/logs\/([^/]+)\/([^/]+)\/([^/]+?)(-previous)?(?<!-logs-errors)\.log$/.exec(inner);
  if (log) {
    const [, namespace = '', pod = '', container = '', previous] = log;
    return { layout, content: 'log', namespace, pod, container, previous: previous !== undefined };
  }
  if (inner === 'resources.json') return { layout, content: 'discovery' };
  // In deeper directories, such a file belongs to a namespace whose name ends in "-errors".
  const failed = /^(?:custom-resources\/)?([^/]+)-errors\.json$/.exec(inner)?.[1];
  if (failed) return { layout, content: 'errors', about: typeNamed(failed) ?? failed };

  const custom = /^custom-resources\/([^/]+\.[^/]+?)(?:\/([^/]+))?\.(?:json|yaml)$/.exec(inner);
  if (custom) return { layout, content: 'objects', type: custom[1], namespace: custom[2], covers: 'all' };
  const [, name = '', namespace] = /^([^/]+?)(?:\/([^/]+))?\.json$/.exec(inner) ?? [];
  const type = typeNamed(name);
  if (!type)
    return /^(groups\.json|auth-cani-list\/|image-pull-secrets\/)/.test(inner)
      ? { layout, content: 'nothing' }
      : undefined;
  // Namespaces are an array if the dump tool was given a list of names.
  return { layout, content: 'objects', type, namespace, covers: type === Types.namespace ? 'list' : 'all' };
}

function typeNamed(name: string): string | undefined {
  return TYPES.get(name.replaceAll('-', ''));
}

/** Converts an errors file to a gap. The file has the server's messages in an array, or keyed by namespace or type. */
export function bundleErrorGap(about: string, errors: unknown): Gap | undefined {
  const values: unknown[] = Array.isArray(errors) || isRecord(errors) ? Object.values(errors) : [];
  const [first, ...others] = values.filter((value) => typeof value === 'string');
  if (first === undefined) return undefined;
  const more = others.length > 0 ? ` (and ${others.length} more)` : '';
  return {
    resource: about,
    reason: /\bforbidden\b/i.test(first) ? 'forbidden' : 'error',
    message: `the bundle's collector failed: ${mask(first).slice(0, 300)}${more}`,
  };
}

export function timeInName(path: string): number | undefined {
  const match = /support-bundle-(\d{4}-\d\d-\d\dT\d\d)[_:-](\d\d)[_:-](\d\d)/.exec(path);
  return (match && Date.parse(`${match[1]}:${match[2]}:${match[3]}Z`)) || undefined;
}
