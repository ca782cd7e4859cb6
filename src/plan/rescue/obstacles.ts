import {
  canRescue,
  isContainer,
  isCustom,
  isStorage,
  rescueCommand,
  terminatingAncestorOf,
} from '../../actions/rescuable.ts';
import type { ObjectRef } from '../../snapshot/question.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import { whyFieldsHidden } from '../../snapshot/stored-version.ts';
import { typeKey } from '../../snapshot/types.ts';
import type { View } from '../../snapshot/view.ts';
import { listOf } from '../../text/phrases.ts';
import type { Advice } from './task.ts';

export { canRescue, isContainer, isCustom, isStorage, rescueCommand, terminatingAncestorOf };

export function whyDeletedWithParent(view: View, object: KubeObject): Advice | undefined {
  const root = terminatingAncestorOf(view, object);
  if (!root) return undefined;
  const text = `${view.label(root)} is being deleted, and this object will be deleted with it.`;
  return canRescue(view, root)
    ? { text: `${text} Rescue the ${view.nameOf(root).kind} instead:`, commands: [rescueCommand(root)] }
    : {
        text: `${text} stuckctl cannot rescue ${view.nameOf(root).kind} objects. Rerun this command after the ${view.nameOf(root).kind} is deleted.`,
      };
}

/** Returns why a read may hide fields of a custom resource, which would then be missing from its backup. */
export const whyBackupIncomplete = (view: View, { type }: ObjectRef): string | undefined =>
  whyFieldsHidden(view, type);

/** Returns why a dependent may have been missed. It would not be detached, so the garbage collector would delete it. */
export function whyDependentsUnknown(view: View, { namespace }: ObjectRef): string | undefined {
  const unlisted = view.snapshot.types
    .filter((type) => (type.namespaced || !namespace) && view.coverage(typeKey(type), namespace) !== 'whole')
    .map(typeKey)
    .filter((type) => !view.isOnDemand(type));
  return unlisted.length > 0
    ? `${listOf(unlisted)} could not be listed. Any dependents among them would be deleted.`
    : undefined;
}
