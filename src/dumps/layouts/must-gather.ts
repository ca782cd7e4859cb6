// Paths are those of openshift/oc, pkg/cli/admin/inspect.
import { Types, typeKey } from '../../snapshot/types.ts';
import type { FileRole } from './role.ts';

const layout = 'must-gather';
const SCOPE = '(?:^|/)(?:cluster-scoped-resources|namespaces/([^/]+))';
const GROUP = '(core|apps|autoscaling|batch|extensions|policy|[^/.]+\\.[^/]+)';
const OBJECTS = new RegExp(`${SCOPE}/${GROUP}/([a-z0-9-]+)(/[^/]+)?\\.yaml$`);
const NAMESPACE = /(?:^|\/)namespaces\/([^/]+)\/\1\.yaml$/;
const POD = /(?:^|\/)namespaces\/([^/]+)\/pods\/([^/]+)\/\2\.yaml$/;
const LOG =
  /(?:^|\/)namespaces\/([^/]+)\/pods\/([^/]+)\/([^/]+)\/\3\/logs\/(current|previous)(?:\.insecure)?\.log$/;

export function mustGatherRole(path: string): FileRole | undefined {
  const log = LOG.exec(path);
  if (log) {
    const [, namespace = '', pod = '', container = '', which] = log;
    return { layout, content: 'log', namespace, pod, container, previous: which === 'previous' };
  }
  const pod = POD.exec(path);
  if (pod) return { layout, content: 'objects', type: Types.pod, namespace: pod[1], covers: 'some' };
  if (NAMESPACE.test(path)) return { layout, content: 'objects', type: Types.namespace };
  const objects = OBJECTS.exec(path);
  if (objects) {
    const [, namespace, group = '', resource = '', name] = objects;
    const type = typeKey({ group: group === 'core' ? '' : group, resource });
    return { layout, content: 'objects', type, namespace, covers: name ? 'some' : 'list' };
  }
  if (/(?:^|\/)aggregated-discovery-apis?\.yaml$/.test(path)) return { layout, content: 'discovery' };
  if (/(?:^|\/)timestamp$/.test(path)) return { layout, content: 'timestamp', ambiguous: true };
  return undefined;
}

/** Returns the latest time in a timestamp file, which has a start and an end line in Go or date(1) format. */
export function latestTimestamp(text: string): number | undefined {
  const stamps = text.matchAll(/^(\d{4}-\d\d-\d\d)[ T](\d\d:\d\d:\d\d)[.,\d]* ?(Z|[+-]\d\d:?\d\d)/gm);
  const times = [...stamps].map(([, day, clock, zone]) => Date.parse(`${day}T${clock}${zone}`));
  return times.filter(Number.isFinite).sort((a, b) => b - a)[0];
}
