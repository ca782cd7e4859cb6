import { UserError } from '../model/errors.ts';
import type { Gap } from '../model/report.ts';
import { maskSnapshot } from '../snapshot/mask.ts';
import { namesAmong } from '../snapshot/names.ts';
import { noAnswers } from '../snapshot/question.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import type { Snapshot } from '../snapshot/schema/snapshot.ts';
import { isBuiltInGroup, typeKey } from '../snapshot/types.ts';
import { captureTime } from './capture-time.ts';
import type { Contents } from './contents.ts';
import { type DumpedObject, withResolvedType } from './dumped-object.ts';
import { collectionGaps, fileGaps } from './gaps.ts';
import { logAnswers, logFailures } from './logs.ts';
import { readsOf } from './reads.ts';
import { isFullyDiscovered, kindKey, resolveTypes } from './types/resolve.ts';

export const SUPPORTED_INPUTS_HINT =
  'Pass a stuckctl snapshot, the output of `kubectl get -o yaml` or `-o json`, a must-gather, a support bundle or a `kubectl cluster-info dump`.';

/** Builds a Snapshot from the contents of a dump's files. `label` names the dump in messages. */
export function assemble(contents: Contents, label: string): Snapshot {
  const dumpedObjects = objectsOfCluster(contents);
  const inFiles = fileGaps(contents);
  const broken = inFiles.filter(({ reason }) => reason !== 'not-collected');
  // An empty list is a valid dump. A broken or unrelated file is not.
  if (dumpedObjects.length === 0 && (broken.length > 0 || !contents.hasList))
    throw unusableDumpError(label, broken);

  const byKind = resolveTypes(contents, dumpedObjects);
  const types = [...byKind.values()];
  const objects: KubeObject[] = [];
  const loose: KubeObject[] = [];
  const names = new Set(dumpedObjects.map(({ object }) => object.name));
  for (const dumped of dumpedObjects) {
    const type = byKind.get(kindKey(dumped));
    const object = type ? withResolvedType(dumped, typeKey(type)) : dumped.object;
    if (object.body && dumped.words) Object.assign(object.body, namesAmong(dumped.words, names, types));
    objects.push(object);
    if (dumped.loose) loose.push(object);
  }
  const reads = readsOf(contents, types, objects, loose);
  const failures = logFailures(contents.logs);
  const observedAt = captureTime(contents, objects);
  const snapshot: Snapshot = {
    source: {
      type: 'dump',
      layout: [...contents.layouts].sort().join(', ') || 'kubectl',
      serverVersion: contents.serverVersion,
      observedAt,
    },
    types,
    discovered: isFullyDiscovered(contents),
    reads,
    gaps: [...inFiles, ...Object.values(failures).slice(0, 1), ...collectionGaps(contents, types, reads)],
    objects,
    answers: { ...noAnswers(), logs: logAnswers(contents.logs, objects, observedAt) },
    failures,
  };
  return maskSnapshot(snapshot);
}

/** Returns the objects that were stored in the cluster, without duplicates and in a fixed order. */
function objectsOfCluster({ dumpedObjects, layouts }: Contents): DumpedObject[] {
  const all = [...dumpedObjects].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, dumped]) => dumped);
  const identity = ({ object }: DumpedObject): string => `${object.uid} ${object.name}`;
  const builtIn = new Set(all.filter(({ group }) => isBuiltInGroup(group)).map(identity));
  return all.filter((dumped) => {
    // Dump tools also pick up manifests and configuration files, which were never stored in the cluster.
    if (dumped.loose && !dumped.stored && layouts.size > 0) return false;
    // OpenShift also serves RBAC objects in its own API group.
    return !dumped.group.endsWith('.openshift.io') || !builtIn.has(identity(dumped));
  });
}

function unusableDumpError(label: string, [first, ...others]: Gap[]): UserError {
  if (!first) return new UserError(`there are no Kubernetes objects in ${label}`, SUPPORTED_INPUTS_HINT);
  const more = others.length > 0 ? ` (and ${others.length} more)` : '';
  const within = first.message.startsWith(label) ? '' : `${label}: `;
  return new UserError(`cannot read ${within}${first.message}${more}`, SUPPORTED_INPUTS_HINT);
}
