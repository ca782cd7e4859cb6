import type { Gap } from '../model/report.ts';
import type { ObjectType, Read } from '../snapshot/schema/snapshot.ts';
import { splitTypeKey, Types, typeKey } from '../snapshot/types.ts';
import type { Contents } from './contents.ts';

/** Types in order of usefulness for finding a controller. A message names only the first few. */
const TYPES_BY_PRIORITY: string[] = [
  Types.pod,
  Types.deployment,
  Types.clusterRole,
  Types.clusterRoleBinding,
  Types.role,
  Types.roleBinding,
  Types.serviceAccount,
  Types.lease,
  Types.event,
  Types.crd,
  Types.namespace,
  Types.validatingWebhooks,
  Types.mutatingWebhooks,
  Types.apiService,
];
const MAX_NAMED = 4;

/** Returns a gap for each file that could not be read. */
export function fileGaps({ gaps, layouts }: Contents): Gap[] {
  return gaps
    .filter(({ foreign }) => !foreign || layouts.size === 0)
    .map(({ resource, reason, message }) => ({ resource, reason, message }))
    .sort((a, b) => (`${a.resource} ${a.message}` < `${b.resource} ${b.message}` ? -1 : 1));
}

/** Returns gaps for the data that the dump lacks. There is always one, because a dump cannot run live checks. */
export function collectionGaps({ logs }: Contents, types: ObjectType[], reads: Read[]): Gap[] {
  const gaps: Gap[] = [];
  const add = (resource: string, message: string): void => {
    gaps.push({ resource, reason: 'not-collected', message });
  };
  const typesOf = (listed: Read[]): Set<string> => new Set(listed.map(({ type }) => type));
  const read = typesOf(reads);
  const everywhere = typesOf(reads.filter(({ namespace }) => !namespace));
  const partial = reads.filter(({ type }) => !everywhere.has(type));
  const assumed = typesOf(reads.filter((one) => one.assumed));
  const unread = types.map(typeKey).filter((type) => !read.has(type));

  if (unread.length > 0) add('other types', `the dump has no list of ${listTypes(unread)}`);
  if (partial.length > 0) {
    const namespaces = [...new Set(partial.flatMap(({ namespace }) => namespace ?? []))].sort();
    add(
      'other namespaces',
      `the dump has ${listTypes([...typesOf(partial)])} only for ${listFirstFew(namespaces)}`,
    );
  }
  if (assumed.size > 0) add('other objects', `the dump may have only some of the ${listTypes([...assumed])}`);
  if (logs.dropped > 0) add('pods/log', `the dump has too many logs, so stuckctl skipped ${logs.dropped}`);
  else if (logs.tails.size === 0 && logs.withoutPod > 0)
    add(
      'pods/log',
      'no logs were read, because only a must-gather or support bundle shows which pod wrote a log',
    );
  else if (logs.tails.size === 0) add('pods/log', 'the dump has no pod logs');
  if (gaps.length === 0) add('live checks', 'dry runs and stale-cache checks need a live cluster');
  return gaps;
}

function listTypes(types: string[]): string {
  const rank = (type: string): number =>
    TYPES_BY_PRIORITY.includes(type) ? TYPES_BY_PRIORITY.indexOf(type) : TYPES_BY_PRIORITY.length;
  return listFirstFew(types.toSorted((a, b) => rank(a) - rank(b)).map((type) => splitTypeKey(type).resource));
}

function listFirstFew(names: string[]): string {
  const shown = [...new Set(names)].slice(0, MAX_NAMED);
  return shown.join(', ') + (names.length > shown.length ? ` and ${names.length - shown.length} more` : '');
}
