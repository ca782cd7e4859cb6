import { type Action, targetOf } from '../../actions/action.ts';
import type { Target } from '../../actions/definition.ts';
import { whyUntouchable } from '../../actions/reach.ts';
import { RESCUED_FROM } from '../../actions/successor.ts';
import { isBuiltInFinalizer } from '../../snapshot/finalizers.ts';
import { compareRefs, idOf } from '../../snapshot/object-index.ts';
import { ownedBy, referenceFlawOf } from '../../snapshot/ownership.ts';
import type { ObjectRef } from '../../snapshot/question.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import { Types } from '../../snapshot/types.ts';
import type { View } from '../../snapshot/view.ts';
import { count, listOf, sentences } from '../../text/phrases.ts';
import { plainStep } from '../step.ts';
import { controllersOf } from './controllers.ts';
import { isStorage, rescueCommand, whyDoomed, whyNotWhole, whyUnseen } from './obstacles.ts';
import { pruneAdvice } from './pruning.ts';
import {
  type Advice,
  type Replacement,
  type RescuePlan,
  refusal,
  type Situation,
  type Unfinished,
} from './task.ts';

export const WENT_BY_ITSELF =
  'It went before rescue removed its finalizers, so its controller may have cleaned up.';

/** An object that needs a rescue. It may have gone already, if that rescue has begun. */
export interface Patient {
  object: KubeObject;
  isThere: boolean;
  unfinished?: Unfinished;
  /** The rescue of an earlier object of its name, which must not be forgotten for this one. */
  supersedes?: Unfinished;
  controllerStopped?: boolean;
}

export function patientAt(
  { view, unfinished: recall, controllerStopped }: Situation,
  ref: ObjectRef,
): Patient | undefined {
  const [found, unfinished] = [view.fetch(ref), recall(ref)];
  // A later deletion, of the successor or of a namesake, is a rescue of its own.
  if (found?.deletionTimestamp) {
    const continues = [found.uid, found.annotations?.[RESCUED_FROM]].includes(unfinished?.was.uid ?? '');
    return {
      object: found,
      isThere: true,
      controllerStopped,
      ...(continues ? { unfinished } : { supersedes: unfinished }),
    };
  }
  return unfinished && { object: unfinished.was, isThere: false, unfinished };
}

/** Why an object that needs no rescue, or has gone beyond one, gets none. */
export function withoutPatient(view: View, ref: ObjectRef): RescuePlan {
  const found = view.objects.get(ref);
  const doomed = found && whyDoomed(view, found);
  if (doomed) return refusal(ref, doomed);
  if (found) return { tasks: [], verdicts: [{ ref, result: 'live', advice: [] }] };
  const namesakes = view.objects.select(
    ref.type,
    undefined,
    (each) => each.name === ref.name && !!each.deletionTimestamp,
  );
  return refusal(
    ref,
    namesakes.length > 0
      ? {
          text: 'It was not found. One of that name is being deleted in another namespace:',
          commands: namesakes.map(rescueCommand),
        }
      : {
          text: 'It was not found, and no rescue of it was begun on this machine. Only a backup can bring back an object that has gone.',
        },
  );
}

/** What the rescue of a PVC or volume adds. */
export interface Particulars extends Pick<Replacement, 'binding'> {
  summary: string;
  before: Action[];
  after: string[];
  warnings: (string | undefined)[];
  afterwards: Advice[];
}

/** Back up, detach the dependents, let it go, create it again, and attach them. */
export function replacementPlan(view: View, patient: Patient, particulars?: Particulars): RescuePlan {
  const { object, isThere, unfinished, supersedes } = patient;
  const doomed = whyDoomed(view, object);
  if (doomed) return refusal(object, doomed);
  if (supersedes)
    return refusal(object, {
      text: `It is not the object that run ${supersedes.run} saved. To get that one back, let this one go, with unblock if it hangs, and run the same command. To give that one up and rescue this one, delete ${supersedes.file}.`,
    });
  const controllers = isStorage(object) ? undefined : controllersOf(view, object, patient.controllerStopped);
  if (isThere && controllers?.against.length) return refusal(object, ...controllers.against);
  // Hardly anything depends on a PVC, and its tenant is never able to list every type.
  const unseen = isThere ? whyUnseen(view, object) : undefined;
  if (unseen && !isStorage(object))
    return refusal(object, { text: `${unseen} Run this as someone who may list them.` });

  // An object that has gone is created at the version at which it was saved.
  const target = (!isThere && unfinished?.target) || targetOf(view, object);
  const attached = ownedBy(view, object).filter(
    (each) => each !== object && !referenceFlawOf(view, each, object),
  );
  // A patch of a dependent drops its hidden fields too.
  const partial = isThere && [object, ...attached].map((each) => whyNotWhole(view, each)).find(Boolean);
  if (partial)
    return refusal(object, {
      text: `${partial} Run this again once the stored version is served, as someone who may read the CRD.`,
    });
  const dependents = dependentsOf(view, attached, unfinished);
  const actions: Action[] = [
    ...attached.sort(compareRefs).map((each): Action => {
      const index = each.owners?.findIndex(({ uid }) => uid === object.uid) ?? 0;
      return { do: 'detach', target: targetOf(view, each), owner: target, index };
    }),
    ...(particulars?.before ?? []),
    ...(isThere ? [letGo(target, object)] : []),
    { do: 'recreate', target },
    ...dependents.map((each): Action => ({ do: 'attach', target: each, owner: target })),
    ...(isStorage(object) ? [] : [{ do: 'restore', target, part: 'status' } as const]),
    { do: 'restore', target, part: 'managedFields' },
  ];
  const untouchable = actions.map((action) => whyUntouchable(view, action)).find(Boolean);
  if (untouchable) return refusal(object, { text: untouchable });

  const named = new Set(object.owners?.map(({ uid }) => uid));
  const owners = view.objects
    .select(undefined, undefined, (each) => named.has(each.uid) && each !== object && !each.deletionTimestamp)
    .map(({ uid }) => uid);
  const ownerless = (object.owners ?? []).filter(({ uid }) => !owners.includes(uid));
  const going = attached.filter(({ deletionTimestamp }) => deletionTimestamp).map((each) => view.label(each));
  const hasCleanup = !isStorage(object) && !!object.finalizers?.some((name) => !isBuiltInFinalizer(name));
  const pruning = pruneAdvice(view, object, target);
  const warnings = [
    ...(particulars?.warnings ?? []),
    ...((isThere && controllers?.doubts) || []),
    pruning?.warning,
    unseen,
    hasCleanup && !isThere && !unfinished?.released ? WENT_BY_ITSELF : undefined,
    going.length > 0 ? `The deletion of ${listOf(going)} has begun, and goes on.` : undefined,
    ownerless.length > 0
      ? `It loses its reference to ${listOf(ownerless.map(({ kind, name }) => `${kind} ${name}`))}, which was not found.`
      : undefined,
  ];
  const summary =
    particulars?.summary ??
    `Recreate ${view.label(object)} without its cleanup${dependents.length > 0 ? `, and keep its ${count(dependents.length, 'dependent')}` : ''}.`;
  const step = plainStep({
    key: `replace|${idOf(object)}`,
    origin: 'rescue',
    summary: object.namespace
      ? `${summary} Custom resources in its namespace that refer to it get its new UID.`
      : summary,
    reason: unfinished
      ? `Run ${unfinished.run} saved it at ${unfinished.savedAt}, and did not finish its rescue.`
      : `It was deleted at ${object.deletionTimestamp}, and Kubernetes has no undelete.`,
    actions,
    risk: 'skip-cleanup',
    loses: isStorage(object) ? undefined : 'What its controller has cleaned up already does not come back.',
    warning: sentences(warnings, 20),
    after: particulars?.after ?? [],
    briefing: { targets: [view.nameOf(object), ...dependents.map((each) => view.nameOf(each))] },
  });
  const afterwards = [
    ...(pruning ? [pruning.afterwards] : []),
    ...(particulars?.afterwards ?? controllers?.restart ?? []),
  ];
  return {
    tasks: [
      {
        step,
        serves: [object],
        replacement: { target, dependents, owners, binding: particulars?.binding, hasCleanup, afterwards },
      },
    ],
    verdicts: [{ ref: object, result: 'planned', advice: [] }],
  };
}

function letGo(target: Target, { type, finalizers = [], body }: KubeObject): Action {
  return {
    do: 'let-go',
    target,
    finalizers,
    volume: type === Types.claim ? (body?.claim?.volume ?? '') : undefined,
  };
}

/** Those that an earlier run has detached no longer name their owner. */
function dependentsOf(view: View, attached: KubeObject[], unfinished: Unfinished | undefined): Target[] {
  const detached = (unfinished?.dependents ?? []).filter(
    (each) => view.objects.get(each)?.uid === each.uid || view.coverage(each.type, each.namespace) === 'none',
  );
  const all = [...detached, ...attached.map((each) => targetOf(view, each))];
  return [...new Map(all.map((each) => [each.uid, each])).values()].sort(compareRefs);
}
