import type { CauseCode } from '../causes/code.ts';
import {
  distinctActions,
  type Move,
  mergeBypasses,
  movesOf,
  type RootCause,
  sentences,
} from '../diagnosis/causes.ts';
import type { Diagnosis } from '../diagnosis/diagnose.ts';
import type { Pin } from '../diagnosis/outcome.ts';
import type { Cause, Risk } from '../diagnosis/report.ts';
import { groupBy } from '../group-by.ts';
import { actionKey, targetOf } from '../remedies/action.ts';
import { describeDestruction, describeDisk, diskDestroyedWith } from '../remedies/disks.ts';
import { exceeds, highest } from '../remedies/risk.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { Types } from '../snapshot/types.ts';
import { forcedOffers } from './force.ts';
import { takeBackOffers } from './leftovers.ts';
import { ORDER, ordered, settleFrees } from './order.ts';
import { type Offer, type Policy, whyHeldBack } from './policy.ts';
import type { Step } from './step.ts';

/** One value stands behind the dry run, the prompt and the apply. */
export interface Plan {
  steps: Step[];
  /** The causes that, for some object, no step deals with. */
  manual: Cause[];
  /** Why --force-finalizer is not obeyed for some object. */
  refusals: string[];
}

/** While one of these stands, the server refuses any write to the object. */
const GATES: CauseCode[] = ['webhook-unavailable', 'admission-denied', 'namespace-gone'];

export function planFor(diagnosis: Diagnosis, policy: Policy): Plan {
  const { causes } = diagnosis;
  const { offers: forced, refusals } = forcedOffers(diagnosis, policy);
  const overruled = new Set(forced.flatMap(({ moves }) => moves.map(({ holder }) => holder)));
  const manual = new Set<Cause>();
  const chosen = causes.flatMap((root) =>
    root.pins.flatMap((pin) => {
      if (
        overruled.has(pin.holder) &&
        policy.force.includes(pin.finalizer ?? '') &&
        !GATES.includes(root.cause.code)
      )
        return [];
      const offer = bestOffer(diagnosis, root, pin, policy);
      if (!offer) manual.add(root.cause);
      return offer ?? [];
    }),
  );
  const steps = toSteps(diagnosis, [...takeBackOffers(diagnosis, policy), ...chosen, ...forced], policy);
  linkGates(steps, causes);
  const retains = policy.retainVolumes ? retainSteps(diagnosis, steps) : [];
  const all = ordered(diagnosis, [...retains, ...steps]);
  settleFrees(diagnosis, all);
  return { steps: all, manual: [...manual], refusals };
}

function riskOf({ risk, disks }: Move, { retainVolumes }: Policy): Risk {
  return disks.some(({ volume }) => !volume || !retainVolumes) ? 'data-loss' : risk;
}

/** The best fix that is allowed, or failing that the best one, to be listed as held back. */
function bestOffer(
  { view }: Diagnosis,
  { cause }: RootCause,
  { finding, holder }: Pin,
  policy: Policy,
): Offer | undefined {
  // Just after a write, a deletion that is under way looks like an unknown cause or a stale cache.
  if (finding.confidence === 'possible' && !policy.actOnGuesses) return undefined;
  const offers = finding.fixes.flatMap((fix, index): Offer[] => {
    const moves = movesOf(view, fix, holder).map((move) =>
      move.action.do === 'recreate-namespace'
        ? {
            ...move,
            disks: view.objects
              .select(Types.claim, move.action.name)
              .flatMap((claim) => diskDestroyedWith(view, claim)),
          }
        : move,
    );
    // Whatever a rule offers, nothing but a controller that is surely missing loses its finalizer.
    const strips = moves.some(({ action }) => action.do === 'remove-finalizer');
    const mayStrip = finding.code === 'controller-missing' && finding.confidence !== 'possible';
    return moves.length === 0 || (strips && !mayStrip)
      ? []
      : [
          {
            summary: fix.summary,
            cause,
            reason: cause.summary,
            moves,
            safer: finding.fixes.slice(0, index).flatMap(({ summary, actions }) => (actions ? [] : summary)),
          },
        ];
  });
  return (
    offers.find(({ moves }) => moves.every((move) => !exceeds(riskOf(move, policy), policy.maxRisk))) ??
    offers[0]
  );
}

function toSteps(diagnosis: Diagnosis, offers: Offer[], policy: Policy): (Step & { moves: Move[] })[] {
  // One change can serve several objects, and is as risky as it is for any of them.
  const main = ({ moves }: Offer): string => (moves[0] ? actionKey(moves[0].action) : '');
  const byChange = groupBy(offers, main);
  const riskOfChange = new Map(
    [...byChange].map(([key, alike]) => [
      key,
      highest(alike.flatMap(({ moves }) => moves.map((move) => riskOf(move, policy)))),
    ]),
  );
  const stepKey = (offer: Offer): string => {
    const first = byChange.get(main(offer))?.[0] ?? offer;
    return `${first.cause?.id}|${first.summary}|${riskOfChange.get(main(offer))}`;
  };
  return [...groupBy(offers, stepKey).values()].flatMap((alike) => {
    const [offer] = alike;
    if (!offer) return [];
    const moves = mergeBypasses(alike.flatMap((each) => each.moves));
    const disks = moves
      .flatMap((move) => move.disks)
      .filter(({ volume }) => !volume || !policy.retainVolumes);
    const actions = distinctActions(moves).sort((a, b) => ORDER.indexOf(a.do) - ORDER.indexOf(b.do));
    const risk = riskOfChange.get(main(offer)) ?? 'data-loss';
    return {
      summary: offer.summary,
      cause: offer.cause,
      reason: offer.reason,
      actions,
      risk,
      loses: sentences(
        [
          ...new Set(disks.map((disk) => describeDestruction(diagnosis.view, disk))),
          ...new Set(moves.map(({ loses }) => loses)),
        ],
        8,
      ),
      warning: sentences([
        ...new Set(moves.map(({ warning }) => warning)),
        disks.some(({ volume }) => volume) ? 'To keep the data, add --retain-volumes.' : undefined,
      ]),
      safer: offer.safer ?? [],
      holders: [...new Set(moves.map(({ holder }) => holder))],
      frees: [],
      destroys: [...new Set(disks.flatMap(({ volume }) => volume ?? []))],
      after: [],
      heldBack: whyHeldBack(diagnosis, policy, { actions, risk, forced: !!offer.forced }),
      moves,
    };
  });
}

/** A write to an object behind a gate waits for the step that opens it, and is pointless without one. */
function linkGates(steps: Step[], causes: RootCause[]): void {
  for (const { cause, pins } of causes.filter((root) => GATES.includes(root.cause.code))) {
    const gated = new Set(pins.map(({ holder }) => holder.uid));
    const openers = steps.filter((step) => step.cause === cause && !step.heldBack);
    for (const step of steps) {
      const behind = step.actions.filter(
        (action) => action.do !== 'wake' && 'target' in action && gated.has(action.target.uid),
      );
      if (behind.length === 0 || step.cause === cause) continue;
      step.after.push(...openers);
      // A refusal of the controller's own account need not apply to the caller.
      const refusesAll = cause.code !== 'admission-denied' && cause.confidence === 'confirmed';
      if (openers.length === 0 && refusesAll && behind.length === step.actions.length) {
        step.heldBack ??= { reason: `The server would refuse it. ${cause.summary}` };
      }
    }
  }
}

function retainSteps({ view }: Diagnosis, steps: (Step & { moves: Move[] })[]): Step[] {
  const volumesOf = (step: { moves: Move[] }): KubeObject[] =>
    step.moves.flatMap(({ disks }) => disks.flatMap(({ volume }) => volume ?? []));
  const needing = steps.filter((step) => !step.heldBack && volumesOf(step).length > 0);
  const volumes = [...new Set(needing.flatMap(volumesOf))];
  if (volumes.length === 0) return [];
  const retain: Step = {
    summary: 'Switch the volumes to reclaim policy Retain.',
    cause: undefined,
    reason: 'Their claims are about to be freed, and you asked to keep the data.',
    actions: volumes.map((volume) => ({ do: 'retain', target: targetOf(view, volume) })),
    risk: 'repair',
    loses: sentences(
      volumes.map((volume) => `The disk of ${describeDisk(volume)} stays until you delete it yourself.`),
      20,
    ),
    warning: undefined,
    safer: [],
    holders: [],
    frees: [],
    destroys: [],
    after: [],
    heldBack: undefined,
  };
  for (const step of needing) step.after.push(retain);
  return [retain];
}
