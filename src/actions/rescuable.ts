// Decides which objects `rescue` accepts. `diagnose` uses this too, to suggest a rescue.
import { honoursDryRun } from '../admission/dry-run.ts';
import { type Command, invoke } from '../model/command.ts';
import { reachable } from '../model/traversal.ts';
import { allDeletions } from '../safety/cascade.ts';
import { ownersOf } from '../snapshot/ownership.ts';
import type { ObjectRef } from '../snapshot/question.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { isBuiltInGroup, splitTypeKey, Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import { objectArgs } from './command.ts';

export const isStorage = ({ type }: ObjectRef): boolean => type === Types.claim || type === Types.volume;
export const isSnapshot = ({ type }: ObjectRef): boolean =>
  type === Types.volumeSnapshot || type === Types.volumeSnapshotContent;
export const isContainer = ({ type }: ObjectRef): boolean => type === Types.namespace || type === Types.crd;
/** Returns true for a custom resource. An aggregated API has its own storage, and may not honour a dry run. */
export const isCustom = (view: View, { type }: ObjectRef): boolean =>
  !isBuiltInGroup(splitTypeKey(type).group) && honoursDryRun(view, type);

export const rescueCommand = (ref: ObjectRef): Command => invoke('stuckctl', 'rescue', ...objectArgs(ref));

function containersOf(view: View, { type, namespace }: ObjectRef): KubeObject[] {
  const namespaceObject = namespace ? view.fetch({ type: Types.namespace, name: namespace }) : undefined;
  return [namespaceObject, view.objects.get({ type: Types.crd, name: type })].filter((each) => !!each);
}

/** Returns the topmost terminating owner, Namespace or CRD above the object. It would delete a recreated one too. */
export function terminatingAncestorOf(view: View, object: KubeObject): KubeObject | undefined {
  const deletingParents = (each: KubeObject): KubeObject[] =>
    [...containersOf(view, each), ...ownersOf(view, each)].filter(
      (above) => above.deletionTimestamp || allDeletions(view).has(above),
    );
  const terminating = [...reachable([object], deletingParents)].filter(
    (each) => each !== object && each.deletionTimestamp,
  );
  return terminating.findLast((each) => deletingParents(each).length === 0) ?? terminating[0];
}

export const canRescue = (view: View, ref: ObjectRef): boolean =>
  isContainer(ref) || isStorage(ref) || isCustom(view, ref);
