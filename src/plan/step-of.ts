import { isIrreversible } from '../actions/action.ts';
import { distinctActions, effectsOfChanges } from '../actions/change.ts';
import { diskRecord, isDiskGone, volumesOf } from '../actions/disks.ts';
import { describeLosses } from '../actions/losses.ts';
import type { Diagnosis } from '../diagnosis/diagnose.ts';
import { exceeds, highestRisk } from '../model/risk.ts';
import { approvalOf, whyNotApproved } from '../safety/authorize.ts';
import type { Footprint } from '../safety/footprint.ts';
import { disksLost, footprint, lossesOf, riskOf } from '../safety/footprint.ts';
import { workOf } from '../safety/reach.ts';
import { isOperatorWaiter } from '../safety/ties.ts';
import { idOf } from '../snapshot/object-index.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { whyFieldsHidden } from '../snapshot/stored-version.ts';
import type { View } from '../snapshot/view.ts';
import { sentences } from '../text/phrases.ts';
import { orderOf } from './order.ts';
import { overruledBy, whyNotAgreed } from './overruled.ts';
import type { Policy } from './policy.ts';
import { whyHeldBack } from './policy.ts';
import { whyDiskNotRetained } from './retention.ts';
import type { FootprintEntry, Proposal, Step } from './step.ts';

/** Merges similar proposals into one step, with the risk of its footprint. */
export function stepOf(diagnosis: Diagnosis, policy: Policy, key: string, similar: Proposal[]): Step[] {
  const [proposal] = similar;
  if (!proposal) return [];
  const { view, premises } = diagnosis;
  const { retainVolumes } = policy;
  const { origin, summary, cause, reason, safer = [] } = proposal;
  const changes = similar.flatMap((each) => each.changes);
  const actions = distinctActions(changes).sort((a, b) => orderOf([a]) - orderOf([b]));
  const effects = effectsOfChanges(view, changes);
  const print = footprint(view, effects, premises);
  const ownRisk = highestRisk([print.leastRisk, ...changes.map((each) => each.risk)]);
  const risk = highestRisk([ownRisk, riskOf(view, print, retainVolumes)]);
  const lost = new Set(disksLost(print, retainVolumes));
  const retains = volumesOf(print.disks.filter((disk) => !lost.has(disk)));
  const chainEnds = [...new Set(changes.map(({ chainEnd }) => chainEnd))];
  const overrules = origin === 'force' ? overruledBy(diagnosis, chainEnds) : undefined;
  const inPlan = changes[0] && policy.saved?.stepWith(changes[0].action);
  const saved = inPlan?.approval;
  const growth =
    saved &&
    (whyNotApproved(view, print, saved, retainVolumes) ??
      (overrules && whyNotAgreed(diagnosis, chainEnds, policy.saved?.steps[inPlan.index]?.overrules ?? [])) ??
      (exceeds(risk, saved.risk) && `The step's risk is now ${risk}.`));
  const worked = [...new Set(effects.map((effect) => workOf(view, effect)))]
    .flat()
    .map(({ object }) => object);
  const refusal =
    print.handsOff ??
    (growth &&
      `The step has grown since the plan was saved. ${growth} Save a new plan and have it reviewed.`);
  // If the footprint loses data, any other fix for the same wait loses it too, so do not call that fix safer.
  const isLossless = lossesOf(print, retainVolumes).length === 0;
  return [
    {
      ...{ key, origin, summary, cause, reason, actions, changes, risk, ownRisk, retains },
      approval: saved ?? approvalOf(view, print, risk, retainVolumes),
      safer: safer.flatMap((fix) => (isLossless || fix.prepares ? fix.summary : [])),
      loses: sentences(
        [...describeLosses(view, print, retainVolumes), ...new Set(changes.map(({ loses }) => loses))],
        14,
      ),
      warning: sentences([
        ...new Set(changes.map(({ warning }) => warning)),
        ...new Set(
          actions.map((action) =>
            'target' in action && isIrreversible(action)
              ? whyFieldsHidden(view, action.target.type)
              : undefined,
          ),
        ),
        !retainVolumes && print.disks.some((disk) => disk.retainable && !isDiskGone(view, disk))
          ? 'To keep the data, add --retain-volumes.'
          : undefined,
      ]),
      chainEnds,
      overrules,
      frees: [],
      goes: view.memoFor(print.deletions, retainVolumes, () =>
        footprintEntriesOf(view, print, new Set(retains), diagnosis.stakes.covers),
      ),
      cleans: [...new Set([...print.harms.map(({ object }) => object), ...print.outside, ...worked])].filter(
        isOperatorWaiter,
      ),
      disks: print.disks.map((disk) => ({ ...diskRecord(view, disk), retained: !lost.has(disk) })),
      unread: print.unread,
      destroys: volumesOf([...lost]),
      after: [],
      heldBack: refusal
        ? { reason: refusal }
        : (whyDiskNotRetained(view, policy, print) ??
          whyHeldBack(diagnosis, policy, { actions, risk, origin })),
    },
  ];
}

export function footprintEntriesOf(
  view: View,
  { deletions }: Footprint,
  retained: Set<KubeObject>,
  covers: (object: KubeObject) => boolean,
): FootprintEntry[] {
  return [...deletions]
    .filter(([object]) => !retained.has(object) || object.deletionTimestamp)
    .map(([object, { as, through }]) => ({
      id: idOf(object),
      ...view.nameOf(object),
      uid: object.uid,
      as,
      through: through && idOf(through),
      live: !object.deletionTimestamp,
      outsideScope: !covers(object),
    }));
}
