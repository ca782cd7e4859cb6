import { objectWords } from '../../actions/command.ts';
import { honoursDryRun } from '../../admission/dry-run.ts';
import { type Command, invoke } from '../../model/command.ts';
import { reachable } from '../../model/traversal.ts';
import { doomedIn } from '../../safety/cascade.ts';
import { ownersOf } from '../../snapshot/ownership.ts';
import type { ObjectRef } from '../../snapshot/question.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import { wholeVersionOf } from '../../snapshot/stored-version.ts';
import { isBuiltInGroup, splitTypeKey, Types, typeKey } from '../../snapshot/types.ts';
import type { View } from '../../snapshot/view.ts';
import { listOf } from '../../text/phrases.ts';
import type { Advice } from './task.ts';

export const isStorage = ({ type }: ObjectRef): boolean => type === Types.claim || type === Types.volume;
export const isContainer = ({ type }: ObjectRef): boolean => type === Types.namespace || type === Types.crd;
/** An aggregated API keeps its objects in its own way, and may not honour a dry run. */
export const isCustom = (view: View, { type }: ObjectRef): boolean =>
  !isBuiltInGroup(splitTypeKey(type).group) && honoursDryRun(view, type);

export const rescueCommand = (ref: ObjectRef): Command => invoke('stuckctl', 'rescue', ...objectWords(ref));

function containersOf(view: View, { type, namespace }: ObjectRef): KubeObject[] {
  const around = namespace ? view.fetch({ type: Types.namespace, name: namespace }) : undefined;
  return [around, view.objects.get({ type: Types.crd, name: type })].filter((each) => !!each);
}

/** Whatever takes the object along would take its successor too. */
export function doomOf(view: View, object: KubeObject): KubeObject | undefined {
  const goingAbove = (each: KubeObject): KubeObject[] =>
    [...containersOf(view, each), ...ownersOf(view, each)].filter(
      (above) => above.deletionTimestamp || doomedIn(view).has(above),
    );
  const going = [...reachable([object], goingAbove)].filter(
    (each) => each !== object && each.deletionTimestamp,
  );
  return going.findLast((each) => goingAbove(each).length === 0) ?? going[0];
}

export const canRescue = (view: View, ref: ObjectRef): boolean =>
  isContainer(ref) || isStorage(ref) || isCustom(view, ref);

export function whyDoomed(view: View, object: KubeObject): Advice | undefined {
  const root = doomOf(view, object);
  if (!root) return undefined;
  const text = `It goes with ${view.label(root)}, which is being deleted.`;
  return canRescue(view, root)
    ? { text: `${text} Rescue that instead:`, commands: [rescueCommand(root)] }
    : { text: `${text} rescue cannot keep a ${view.nameOf(root).kind}. Once that has gone, run this again.` };
}

/** Why fields of a custom resource may be hidden from a read, and so be missing from its backup. */
export function whyNotWhole(view: View, { type }: ObjectRef): string | undefined {
  if (!isCustom(view, { type, name: '' })) return undefined;
  // With one version served, only the CRD shows that another is stored.
  view.fetch({ type: Types.crd, name: type });
  const { version, doubt } = wholeVersionOf(view, type);
  return doubt && `${doubt} Fields that ${version} lacks cannot be read or saved.`;
}

/** The garbage collector would delete a dependent that was not seen, and so not detached. */
export function whyUnseen(view: View, { namespace }: ObjectRef): string | undefined {
  const unlisted = view.snapshot.types
    .filter((type) => (type.namespaced || !namespace) && view.coverage(typeKey(type), namespace) !== 'whole')
    .map(typeKey);
  return unlisted.length > 0
    ? `${listOf(unlisted)} could not be listed. A dependent among those would be deleted.`
    : undefined;
}
