import {
  canRescue,
  doomOf,
  isContainer,
  isCustom,
  isStorage,
  rescueCommand,
} from '../../actions/rescuable.ts';
import type { ObjectRef } from '../../snapshot/question.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import { whyFieldsHidden } from '../../snapshot/stored-version.ts';
import { typeKey } from '../../snapshot/types.ts';
import type { View } from '../../snapshot/view.ts';
import { listOf } from '../../text/phrases.ts';
import type { Advice } from './task.ts';

export { canRescue, doomOf, isContainer, isCustom, isStorage, rescueCommand };

export function whyDoomed(view: View, object: KubeObject): Advice | undefined {
  const root = doomOf(view, object);
  if (!root) return undefined;
  const text = `It goes with ${view.label(root)}, which is being deleted.`;
  return canRescue(view, root)
    ? { text: `${text} Rescue that instead:`, commands: [rescueCommand(root)] }
    : { text: `${text} rescue cannot keep a ${view.nameOf(root).kind}. Once that has gone, run this again.` };
}

/** Why fields of a custom resource may be hidden from a read, and so be missing from its backup. */
export const whyNotWhole = (view: View, { type }: ObjectRef): string | undefined =>
  whyFieldsHidden(view, type);

/** The garbage collector would delete a dependent that was not seen, and so not detached. */
export function whyUnseen(view: View, { namespace }: ObjectRef): string | undefined {
  const unlisted = view.snapshot.types
    .filter((type) => (type.namespaced || !namespace) && view.coverage(typeKey(type), namespace) !== 'whole')
    .map(typeKey)
    .filter((type) => !view.isOnDemand(type));
  return unlisted.length > 0
    ? `${listOf(unlisted)} could not be listed. A dependent among those would be deleted.`
    : undefined;
}
