import { targetOf } from '../actions/action.ts';
import type { Change } from '../actions/change.ts';
import { contentOf, isInEveryNamespace } from '../snapshot/content.ts';
import { describeMarker, MARKED_TYPES, markersOn } from '../snapshot/marker.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import type { Observation } from './policy.ts';
import type { Proposal } from './step.ts';

/** Reverts the temporary changes of runs that have died, whatever the scope. */
export function takeBackProposals({ view, runs }: Observation): Proposal[] {
  return MARKED_TYPES.flatMap((type) => view.objects.select(type)).flatMap((object) =>
    markersOn(object).flatMap(({ run, marker }): Proposal[] => {
      if (view.since(marker.expiresAt) <= 0 && runs?.get(run) !== 'dead') return [];
      const isNamespace = object.type === Types.namespace;
      const adopted = isNamespace && isInUseAgain(view, object);
      const change: Change = {
        action: { do: 'take-back', target: targetOf(view, object), run, expiresAt: marker.expiresAt },
        holder: object,
        risk: adopted ? 'data-loss' : 'repair',
        loses: isNamespace
          ? `The namespace is deleted with all that it holds${adopted ? ', and someone has put new objects in it' : ''}.`
          : undefined,
        intended: [],
      };
      const summary = `Revert what an earlier run left behind: ${describeMarker(object, marker)}.`;
      const reason = `Run ${run} of unblock ended without reverting it.`;
      return [{ origin: 'leftover', summary, reason, changes: [change] }];
    }),
  );
}

/** Every new namespace is given a ServiceAccount and a ConfigMap. Anything else is somebody's. */
function isInUseAgain(view: View, namespace: KubeObject): boolean {
  const isNew = (object: KubeObject): boolean =>
    view.since(object.createdAt) <= view.since(namespace.createdAt) && !isInEveryNamespace(object);
  return view.snapshot.gaps.length > 0 || contentOf(view, namespace).some(isNew);
}
