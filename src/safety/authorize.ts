// The one gate. Nothing reaches the writer without a Permit, and only this file can make one.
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

const OLDEST_READING = 10_000;

/** One reading of the cluster. The times are by this machine's clock. */
export interface Reading {
  view: View;
  premises: Premises;
  startedAt: number;
  endedAt: number;
}

/** What a person, their flags or a saved plan agreed to. Objects are UIDs. */
export interface Approval {
  risk: Risk;
  objects: ReadonlySet<string>;
  /** Those of them through which something is lost, and the workloads that someone had stopped. */
  losses: ReadonlySet<string>;
  unread: readonly string[];
}

export interface Terms {
  /** When the step starts. */
  now: number;
  /** When the last prompt was answered, or the last step ended whose result the reading has to show. */
  notBefore: number;
  retainVolumes: boolean;
  grants: boolean;
}

export interface Refusal {
  refused: string;
}

class Permit {
  readonly #objects: ReadonlySet<string>;
  /** It allows only writes that the server is told not to apply. */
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

export function isFresh({ startedAt, endedAt }: Reading, { now, notBefore }: Terms): boolean {
  return startedAt >= notBefore && now - endedAt <= OLDEST_READING;
}

/** Why a footprint is more than was agreed to, if it is. */
export function whyBeyond(
  view: View,
  print: Footprint,
  approved: Approval,
  retaining: boolean,
): string | undefined {
  const added = [...print.deletions.keys()].filter(({ uid }) => !approved.objects.has(uid));
  if (added.length > 0) return `It would now also delete ${listOf(added.map((each) => view.label(each)))}.`;
  const lost = lossesOf(print, retaining).filter(({ uid }) => !approved.losses.has(uid));
  if (lost.length > 0)
    return `It would now lose data through ${listOf(lost.map((each) => view.label(each)))}.`;
  const unread = mayHideMore(view, print)
    ? print.unread.filter((type) => !approved.unread.includes(type))
    : [];
  if (unread.length > 0) return `It may now delete more, since ${listOf(unread)} could not be listed.`;
  const risk = riskOf(view, print, retaining);
  return exceeds(risk, approved.risk) ? `Its risk is now ${risk}.` : undefined;
}

function whyNotAllowed(view: View, effect: Effect, terms: Terms): string | undefined {
  const subject = 'deletes' in effect ? effect.deletes : 'strips' in effect ? effect.strips : undefined;
  if (subject && !resolve(view, subject) && view.coverage(subject.type, subject.namespace) === 'none')
    return `${view.label(subject)} could not be read.`;
  if (!('grants' in effect)) return undefined;
  if (!terms.grants) return 'It grants a permission, which takes --allow-grants.';
  const stuck = resolve(view, effect.for);
  const excess = stuck ? whyNotGranted(view, stuck, effect.grants) : 'its object has gone';
  return excess && `The permission is not granted: ${excess}.`;
}

/** It can only refuse: what to do is for the rules to propose. */
export function authorize(
  fresh: Reading,
  effects: readonly Effect[],
  approved: Approval,
  terms: Terms,
): Permit | Refusal {
  const { view, premises } = fresh;
  if (!isFresh(fresh, terms)) return { refused: 'The cluster has to be read again first.' };
  const print = footprint(view, effects, premises);
  // By now each retention has run, so a disk that the reading still shows at risk is not kept.
  const unkept = disksLost(print, false).map(({ lostWith }) => view.label(lostWith));
  const refused =
    print.handsOff ??
    (terms.retainVolumes && (unkept.length > 0 || mayHideMore(view, print))
      ? `It may destroy a disk that is not retained${unkept.length > 0 ? `, with ${listOf(unkept)}` : ''}.`
      : undefined) ??
    whyBeyond(view, print, approved, false) ??
    effects.map((effect) => whyNotAllowed(view, effect, terms)).find(Boolean);
  return refused ? { refused } : new Permit(effects, false);
}
