// The output of kubernetes/kubectl, pkg/cmd/clusterinfo/clusterinfo_dump.go.
import { listAt, textAt } from '../../model/json.ts';
import type { Read } from '../../snapshot/schema/snapshot.ts';
import { Types } from '../../snapshot/types.ts';
import { listedKind } from '../items.ts';
import type { Container, FileRole } from './role.ts';

const layout = 'cluster-info';

/** The lists of each namespace, in the order in which they are printed. */
const LISTS = [
  { file: 'events', kind: 'Event', type: Types.event },
  { file: 'replication-controllers', kind: 'ReplicationController', type: 'replicationcontrollers' },
  { file: 'services', kind: 'Service', type: Types.service },
  { file: 'daemonsets', kind: 'DaemonSet', type: Types.daemonSet },
  { file: 'deployments', kind: 'Deployment', type: Types.deployment },
  { file: 'replicasets', kind: 'ReplicaSet', type: Types.replicaSet },
  { file: 'pods', kind: 'Pod', type: Types.pod },
];

export function clusterInfoRole(path: string): FileRole | undefined {
  if (/[^/]\/[^/]+\/logs\.txt$/.test(path)) return { layout, content: 'marked-logs', ambiguous: true };
  const [, namespace, file] = /(?:^|([^/]+)\/)([a-z-]+)\.(?:json|yaml)$/.exec(path.slice(-400)) ?? [];
  const objects = { layout, content: 'objects', covers: 'typed-list' } as const;
  if (file === 'nodes') return { ...objects, type: Types.node, ambiguous: true };
  const type = LISTS.find((list) => list.file === file)?.type;
  if (!type || !namespace) return undefined;
  return { ...objects, type, namespace, ambiguous: file !== 'replication-controllers' };
}

/** Returns the complete lists among the documents, if they are in the order that a dump prints to stdout. */
export function streamedReads(documents: unknown[]): Read[] | undefined {
  const kinds = documents.map((document) => listedKind(document)?.kind);
  if (kinds[0] !== 'Node') return undefined;
  const reads: Read[] = [{ type: Types.node, bodies: true }];
  let start = 1;
  for (; LISTS.every(({ kind }, index) => kinds[start + index] === kind); start += LISTS.length) {
    // Only the objects name their namespace, so an empty namespace stays unknown.
    const namespace = documents
      .slice(start, start + LISTS.length)
      .map((list) => textAt(listAt(list, 'items')[0], 'metadata', 'namespace'))
      .find(Boolean);
    if (namespace) reads.push(...LISTS.map(({ type }) => ({ type, namespace, bodies: true })));
  }
  return start > 1 ? reads : undefined;
}

/** Adds the missing START line to the tail of a log file, using the container name in the first END line. */
export function withStartLine(tail: string): string {
  const closing = /^==== END logs for container .{1,600} ====$/m.exec(tail)?.[0] ?? '';
  return `${closing.replace('END', 'START')}${tail.slice(tail.indexOf('\n'))}`;
}

/** Extracts the logs from the text, and replaces them with empty lines to keep line numbers. */
export function splitLogs(text: string): { rest: string; logs: [Container, string][] } {
  const opening = /^==== START logs for container (\S+) of pod ([^\s/]+)\/(\S+) ====$/gm;
  const logs: [Container, string][] = [];
  let rest = '';
  let position = 0;
  for (let match = opening.exec(text); match; match = opening.exec(text)) {
    const [line, container = '', namespace = '', pod = ''] = match;
    const closing = line.replace('START', 'END');
    const found = text.indexOf(closing, match.index);
    const log = text.slice(opening.lastIndex, found < 0 ? text.length : found);
    // When kubectl cannot get a log, it prints its error in place of the log.
    if (!/^\r?\nRequest log error: /.test(log))
      logs.push([{ namespace, pod, container, previous: false }, log]);
    rest += text.slice(position, match.index) + log.replace(/[^\n]+/g, '');
    position = found < 0 ? text.length : found + closing.length;
    opening.lastIndex = position;
  }
  return { rest: rest + text.slice(position), logs };
}
