import type { Inquiry } from '../attribution/inquiry.ts';
import { isDistinctive } from '../attribution/names.ts';
import { type Command, invoke, outputOf, pipe, withArguments } from '../model/command.ts';
import type { KubeObject, Owner } from '../snapshot/schema/object.ts';
import { groupOf, isBuiltInGroup, splitTypeKey, Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';

// Builds the commands that fetch objects missing from a small dump or hidden by a narrow role.

/** Matches a safe argument. A word from a dump could otherwise be parsed as a flag. */
const SAFE_ARGUMENT = /^[a-z0-9][\w.:-]*$/i;

/** Returns a `kubectl get` for the types. Without a namespace, it lists namespaced types in all namespaces. */
export function listCommand(view: View, types: string[], namespace?: string): Command {
  const words = types
    .filter((type) => SAFE_ARGUMENT.test(type))
    .map((type) =>
      view.type(type) && isBuiltInGroup(splitTypeKey(type).group) ? splitTypeKey(type).resource : type,
    );
  const everywhere = types.some((type) => view.type(type)?.namespaced !== false) ? ['-A'] : [];
  return invoke(
    'kubectl',
    'get',
    words.join(),
    ...(namespace ? ['-n', namespace] : everywhere),
    '-o',
    'yaml',
  );
}

export function ownerCommand(
  { namespace }: KubeObject,
  { apiVersion, kind, name }: Owner,
): Command | undefined {
  const group = groupOf(apiVersion);
  const type = `${kind.toLowerCase()}${isBuiltInGroup(group) ? '' : `.${group}`}`;
  if (!SAFE_ARGUMENT.test(type) || !SAFE_ARGUMENT.test(name)) return undefined;
  return invoke('kubectl', 'get', type, name, ...(namespace ? ['-n', namespace] : []), '-o', 'yaml');
}

/** Returns a command that lists every type except Secrets, which do not belong in a dump. */
export function listAllCommand(namespace: string | undefined): Command {
  const types = pipe(
    invoke('kubectl', 'api-resources', '--verbs=list', namespace ? '--namespaced' : undefined, '-o', 'name'),
    invoke('grep', '-vx', 'secrets'),
    invoke('paste', '-sd,', '-'),
  );
  return invoke('kubectl', 'get', outputOf(types), ...(namespace ? ['-n', namespace] : ['-A']), '-o', 'yaml');
}

const ATTRIBUTION_TYPES = [
  Types.deployment,
  Types.statefulSet,
  Types.pod,
  Types.lease,
  Types.clusterRole,
  Types.clusterRoleBinding,
  Types.role,
  Types.roleBinding,
  Types.event,
];

/** Returns a command that fetches the unread types needed to identify an object's controller. */
export function fetchCommand(view: View, { namespace }: KubeObject): Command | undefined {
  const unread = ATTRIBUTION_TYPES.filter(
    (type) =>
      !view.isOnDemand(type) && view.coverage(type, type === Types.event ? namespace : undefined) === 'none',
  );
  return unread.length > 0 ? withArguments(listCommand(view, unread), '--show-managed-fields') : undefined;
}

/** Returns a command that finds a controller's pod, by its catalog entry or its field manager name. */
export function findPodCommand({ entry, manager }: Inquiry): Command | undefined {
  const { labels = {}, containers = [], workloads = [], runs } = entry?.controller ?? {};
  if (runs === 'control-plane' || runs === 'outside') return undefined;
  const selector = Object.entries(labels).map(([key, glob]) => (glob.includes('*') ? key : `${key}=${glob}`));
  if (selector.length > 0) return invoke('kubectl', 'get', 'pods', '-A', '-l', selector.join());
  const names = [...containers, ...workloads, ...(manager && isDistinctive(manager) ? [manager] : [])];
  const parts = names
    .map((name) => name.split('*').sort((a, b) => b.length - a.length)[0] ?? '')
    .filter(Boolean);
  if (parts.length === 0) return undefined;
  const columns = 'custom-columns=NS:.metadata.namespace,POD:.metadata.name,IMAGES:..containers[*].image';
  return pipe(
    invoke('kubectl', 'get', 'pods', '-A', '-o', columns),
    invoke('grep', '-F', ...parts.slice(0, 3).flatMap((part) => ['-e', part])),
  );
}
