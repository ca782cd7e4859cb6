import { targetOf } from '../../actions/action.ts';
import { jsonPatch } from '../../actions/command.ts';
import { removeFinalizerPatch } from '../../actions/patches.ts';
import { domainOf } from '../../snapshot/finalizers.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import { splitTypeKey, Types } from '../../snapshot/types.ts';
import type { View } from '../../snapshot/view.ts';
import { listOf } from '../../text/phrases.ts';
import type { LeftoverCandidate } from './candidate.ts';
import { isOfGroup } from './crds.ts';
import type { DeletedSet } from './deleted-set.ts';

/** Returns the objects that still have a finalizer of the deleted controller of these types. */
export function leftoverFinalizers(
  view: View,
  deleted: DeletedSet,
  types: ReadonlySet<string>,
): LeftoverCandidate[] {
  if (types.size === 0) return [];
  const groupOf = (type: string): string => splitTypeKey(type).group;
  const others = view.objects.select(Types.crd, undefined, ({ name }) => !types.has(name));
  // On an object of another type, a matching domain is not enough if the same project has other CRDs.
  const isTheirs = ({ type }: KubeObject, finalizer: string): boolean =>
    types.has(type)
      ? isOfGroup(finalizer, groupOf(type))
      : [...types].some((each) => `.${domainOf(finalizer)}`.endsWith(`.${groupOf(each)}`)) &&
        !others.some(({ name }) => isOfGroup(finalizer, groupOf(name)));
  return view.objects
    .select(undefined, undefined, (object) => !!object.finalizers && !deleted.has(object))
    .flatMap((object) => {
      const finalizers = (object.finalizers ?? []).flatMap((name, index) =>
        isTheirs(object, name) ? { name, index } : [],
      );
      if (finalizers.length === 0) return [];
      const patch = finalizers
        .toReversed()
        .flatMap(({ name, index }) => removeFinalizerPatch(object.uid, name, index));
      return {
        object,
        reason: `Still has ${listOf(finalizers.map(({ name }) => name))}, whose controller is deleted with the target. Removing the finalizer skips its cleanup, so external resources may be orphaned.`,
        part: jsonPatch(targetOf(view, object), patch),
      };
    });
}
