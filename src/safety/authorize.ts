// The safety kernel. Every write needs a Permit, and only this file can create one. Read the files in this order:
//   effect.ts              what an action does directly
//   links.ts, cascade.ts   what Kubernetes deletes as a result; disks.ts adds PVs and snapshots
//   ties.ts, reach.ts      what operators may delete as well; uses controllers.ts, cleanups.ts and removals.ts
//   footprint.ts           the total, its losses and its risk; uses scope.ts and gaps.ts
//   authorize.ts           compares the footprint on a fresh scan with the footprint that the user approved
import type { Risk } from '../model/report.ts';
import { exceeds } from '../model/risk.ts';
import { whyNotGranted } from '../rbac/escalation.ts';
import { idOf } from '../snapshot/object-index.ts';
import type { ObjectRef } from '../snapshot/question.ts';
import type { View } from '../snapshot/view.ts';
import { listOf } from '../text/phrases.ts';
import type { Effect } from './effect.ts';
import { disksLost, type Footprint, footprint, lossesOf, mayHideMore, riskOf } from './footprint.ts';
import { type Premises, resolve } from './reach.ts';

const MAX_SCAN_AGE_MS = 10_000;

/** One scan of the cluster. The times are from this machine's clock. */
export interface TimedScan {
  view: View;
  premises: Premises;
  startedAt: number;
  endedAt: number;
}

/** The footprint that the user approved at the prompt, with flags or in a saved plan. The sets contain UIDs. */
export interface Approval {
  risk: Risk;
  objects: ReadonlySet<string>;
  /** The objects whose deletion loses data, and the workloads that someone had scaled to zero. */
  losses: ReadonlySet<string>;
  unread: readonly string[];
}

export interface Terms {
  /** The time at which the step starts. */
  now: number;
  /** The scan must start after this time: the last answer at a prompt, or the end of a step that it must show. */
  notBefore: number;
  retainVolumes: boolean;
  grants: boolean;
}

export interface Refusal {
  refused: string;
}

class Permit {
  readonly #objects: ReadonlySet<string>;
  /** If true, the permit allows only server-side dry runs. */
  readonly dryRun: boolean;

  constructor(effects: readonly Effect[], dryRun: boolean) {
    this.#objects = new Set(effects.flatMap((effect) => ('changes' in effect ? idOf(effect.changes) : [])));
    this.dryRun = dryRun;
  }

  allows(ref: ObjectRef): boolean {
    return this.#objects.has(idOf(ref));
  }
}

export type { Permit };

export const dryRunPermit = (effects: readonly Effect[]): Permit => new Permit(effects, true);

export function approvalOf(view: View, print: Footprint, risk: Risk, retaining: boolean): Approval {
  return {
    risk,
    objects: view.memoFor(
      print.deletions,
      approvalOf,
      () => new Set([...print.deletions.keys()].map(({ uid }) => uid)),
    ),
    losses: new Set(lossesOf(print, retaining).map(({ uid }) => uid)),
    unread: print.unread,
  };
}

export function isFresh({ startedAt, endedAt }: TimedScan, { now, notBefore }: Terms): boolean {
  return startedAt >= notBefore && now - endedAt <= MAX_SCAN_AGE_MS;
}

/** Returns the reason why a footprint exceeds the approval, or undefined if the approval covers it. */
export function whyNotApproved(
  view: View,
  print: Footprint,
  approved: Approval,
  retaining: boolean,
): string | undefined {
  const added = [...print.deletions.keys()].filter(({ uid }) => !approved.objects.has(uid));
  if (added.length > 0) return `The step would now also delete ${view.labels(added)}.`;
  const lost = lossesOf(print, retaining).filter(({ uid }) => !approved.losses.has(uid));
  if (lost.length > 0) return `The step would now lose data through ${view.labels(lost)}.`;
  const unread = mayHideMore(view, print)
    ? print.unread.filter((type) => !approved.unread.includes(type))
    : [];
  if (unread.length > 0) return `The step may now delete more: ${listOf(unread)} could not be listed.`;
  const risk = riskOf(view, print, retaining);
  return exceeds(risk, approved.risk) ? `The step's risk is now ${risk}.` : undefined;
}

function whyNotAllowed(view: View, effect: Effect, terms: Terms): string | undefined {
  const subject = 'deletes' in effect ? effect.deletes : 'strips' in effect ? effect.strips : undefined;
  if (subject && !resolve(view, subject) && view.coverage(subject.type, subject.namespace) === 'none')
    return `${view.label(subject)} could not be read.`;
  if (!('grants' in effect)) return undefined;
  if (!terms.grants) return 'Granting a permission requires --allow-grants.';
  const stuck = resolve(view, effect.for);
  const excess = stuck ? whyNotGranted(view, stuck, effect.grants) : 'the stuck object was not found';
  return excess && `The permission is not granted: ${excess}.`;
}

/** Returns a Permit for the effects, or the reason to refuse them. The kernel never proposes or changes an action. */
export function authorize(
  fresh: TimedScan,
  effects: readonly Effect[],
  approved: Approval,
  terms: Terms,
): Permit | Refusal {
  const { view, premises } = fresh;
  if (!isFresh(fresh, terms)) return { refused: 'The last scan of the cluster is out of date.' };
  const print = footprint(view, effects, premises);
  // The Retain step has already run, so a disk that the scan still shows at risk was not retained.
  const unretained = disksLost(print, false).map(({ lostWith }) => view.label(lostWith));
  const refused =
    print.handsOff ??
    (terms.retainVolumes && (unretained.length > 0 || mayHideMore(view, print))
      ? `The step may destroy a disk that is not retained${unretained.length > 0 ? ` (${listOf(unretained)})` : ''}.`
      : undefined) ??
    whyNotApproved(view, print, approved, false) ??
    effects.map((effect) => whyNotAllowed(view, effect, terms)).find(Boolean);
  return refused ? { refused } : new Permit(effects, false);
}
