import type { Inquiry } from '../attribution/inquiry.ts';
import { isDistinctive } from '../attribution/names.ts';
import { type Command, invoke, outputOf, pipe, withArguments } from '../model/command.ts';
import type { KubeObject, Owner } from '../snapshot/schema/object.ts';
import { groupOf, isBuiltInGroup, splitTypeKey, Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';

// The commands that fetch what a small dump, or a narrow role, has left out.

/** A word from a dump could be taken for a flag. */
const WORD = /^[a-z0-9][\w.:-]*$/i;

/** Without a namespace, a namespaced type is fetched from all of them. */
export function listCommand(view: View, types: string[], namespace?: string): Command {
  const words = types
    .filter((type) => WORD.test(type))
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
  if (!WORD.test(type) || !WORD.test(name)) return undefined;
  return invoke('kubectl', 'get', type, name, ...(namespace ? ['-n', namespace] : []), '-o', 'yaml');
}

/** Every type that may hold a namespace or be a dependent, apart from Secrets, which do not belong in a dump. */
export function everythingCommand(namespace: string | undefined): Command {
  const types = pipe(
    invoke('kubectl', 'api-resources', '--verbs=list', namespace ? '--namespaced' : undefined, '-o', 'name'),
    invoke('grep', '-vx', 'secrets'),
    invoke('paste', '-sd,', '-'),
  );
  return invoke('kubectl', 'get', outputOf(types), ...(namespace ? ['-n', namespace] : ['-A']), '-o', 'yaml');
}

const IDENTIFYING = [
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

/** What it takes to name the controller of an object, as far as that was not read. */
export function fetchCommand(view: View, { namespace }: KubeObject): Command | undefined {
  const unread = IDENTIFYING.filter(
    (type) =>
      !view.isOnDemand(type) && view.coverage(type, type === Types.event ? namespace : undefined) === 'none',
  );
  return unread.length > 0 ? withArguments(listCommand(view, unread), '--show-managed-fields') : undefined;
}

/** By what the catalog knows of it, or by the name under which it writes. */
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
