import { targetOf } from '../actions/action.ts';
import type { Change } from '../actions/change.ts';
import { contentOf, isInEveryNamespace } from '../snapshot/content.ts';
import { describeMarker, MARKED_TYPES, markersOn } from '../snapshot/marker.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import type { Observation } from './policy.ts';
import type { Proposal } from './step.ts';

/** Proposes reverting the temporary changes of dead runs, regardless of the scope. */
export function revertProposals({ view, runs }: Observation): Proposal[] {
  return MARKED_TYPES.flatMap((type) => view.objects.select(type)).flatMap((object) =>
    markersOn(object).flatMap(({ run, marker }): Proposal[] => {
      if (view.since(marker.expiresAt) <= 0 && runs?.get(run) !== 'dead') return [];
      const isNamespace = object.type === Types.namespace;
      const adopted = isNamespace && isInUseAgain(view, object);
      const change: Change = {
        action: { do: 'take-back', target: targetOf(view, object), run, expiresAt: marker.expiresAt },
        chainEnd: object,
        risk: adopted ? 'data-loss' : 'repair',
        loses: isNamespace
          ? `Deletes the namespace and everything in it${adopted ? '. Someone may have created new objects in it' : ''}.`
          : undefined,
        intended: [],
      };
      const summary = `Revert a temporary change from an earlier run: ${describeMarker(object, marker)}.`;
      const reason = `Run ${run} of unblock ended without reverting the change.`;
      return [{ origin: 'leftover', summary, reason, changes: [change] }];
    }),
  );
}

/** Returns true if the namespace may have new objects besides the default ServiceAccount and ConfigMap. */
function isInUseAgain(view: View, namespace: KubeObject): boolean {
  const isNew = (object: KubeObject): boolean =>
    view.since(object.createdAt) <= view.since(namespace.createdAt) && !isInEveryNamespace(object);
  return view.snapshot.gaps.length > 0 || contentOf(view, namespace).some(isNew);
}
