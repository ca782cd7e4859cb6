import { confidences, type Fix } from '../causes/finding.ts';

import { groupBy } from '../group-by.ts';
import { type Action, actionKey } from '../remedies/action.ts';
import { commandFor } from '../remedies/command.ts';
import { type Disk, describeDestruction, disksFreedBy, disksLetGo, disksOwnedBy } from '../remedies/disks.ts';
import { highest } from '../remedies/risk.ts';
import { compareText, idOf } from '../snapshot/object-index.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import type { View } from '../snapshot/view.ts';
import { type Graph, waitersIn } from './graph.ts';
import type { Pin } from './outcome.ts';
import type { Cause, Remedy, Risk } from './report.ts';

/** One action of a remedy, with what it costs for the object that it frees. */
export interface Move {
  action: Action;
  holder: KubeObject;
  /** Before any disk is counted. */
  risk: Risk;
  loses: string | undefined;
  warning: string | undefined;
  disks: Disk[];
}

/** A cause of the report, with the objects behind it. */
export interface RootCause {
  cause: Cause;
  pins: Pin[];
  /** The objects that wait on it, the ends of the chains included. */
  waiting: Set<KubeObject>;
}

const MOST_COMMANDS = 20;

/** Merges the findings that share a culprit, and ranks them. */
export function rootCauses(view: View, graph: Graph): RootCause[] {
  const above = waitersIn(graph);
  const merged = [...groupBy(graph.pins, ({ finding }) => `${finding.code}|${finding.key}`).values()].flatMap(
    (pins) => {
      const waiting = above(pins.map(({ holder }) => holder));
      return merge(view, pins, waiting) ?? [];
    },
  );
  const rank = ({ cause }: RootCause): number =>
    Number(cause.code === 'unknown') * 2 + Number(cause.confidence === 'possible');
  merged.sort(
    (a, b) =>
      rank(a) - rank(b) ||
      b.cause.blocks.length - a.cause.blocks.length ||
      compareText(a.cause.code, b.cause.code) ||
      compareText(a.cause.holds[0] ?? '', b.cause.holds[0] ?? '') ||
      compareText(a.cause.summary, b.cause.summary),
  );
  merged.forEach(({ cause }, index) => {
    cause.id = `c${index + 1}`;
  });
  return merged;
}

function merge(view: View, pins: Pin[], waiting: Set<KubeObject>): RootCause | undefined {
  const best = confidences
    .map((level) => pins.find(({ finding }) => finding.confidence === level))
    .find(Boolean)?.finding;
  if (!best) return undefined;
  const details = new Map(
    pins.flatMap(({ finding }) => finding.details ?? []).map((detail) => [detail.text, detail]),
  );
  const offers = pins.flatMap(({ finding, holder }) => finding.fixes.map((fix) => ({ fix, holder })));
  const remedies = [...groupBy(offers, ({ fix }) => fix.summary).values()].map((alike) =>
    remedyFrom(view, alike),
  );
  const ids = (objects: KubeObject[]): string[] => [...new Set(objects)].map(idOf).sort();
  return {
    pins,
    waiting,

    cause: {
      id: '',
      code: best.code,
      confidence: best.confidence,
      summary: best.summary,
      subject: best.subject,
      evidence: [...best.evidence, ...[...details.values()].slice(0, 5)],
      ruledOut: best.ruledOut ?? [],
      finalizers: [...new Set(pins.flatMap(({ finalizer }) => finalizer ?? []))].sort(),
      holds: ids(pins.map(({ holder }) => holder)),
      blocks: ids([...waiting].filter((object) => object.deletionTimestamp)),
      remedies,
    },
  };
}

export function movesOf(view: View, fix: Fix, holder: KubeObject): Move[] {
  const disks = fix.actions
    ? [...disksFreedBy(view, holder), ...(fix.frees ? disksLetGo(view, fix.frees) : [])]
    : [];
  // A controller that is let finish decides for itself what becomes of the claims that its object owns.
  const owned = fix.actions?.some((action) => action.do === 'remove-finalizer')
    ? disksOwnedBy(view, holder)
    : [];
  return (fix.actions ?? []).map((action) => ({
    action,
    holder,
    risk: fix.risk,
    loses: fix.loses,
    warning: fix.warning,
    disks: [...disks, ...owned],
  }));
}

/** Several objects behind one webhook need one exemption. */
export function mergeBypasses(moves: Move[]): Move[] {
  const bypasses = groupBy(moves, ({ action }) =>
    action.do === 'bypass-webhook' ? `${action.target.uid}|${action.webhook}` : undefined,
  );
  bypasses.delete(undefined);
  const merged = new Map<Move, Action>();
  for (const alike of bypasses.values()) {
    const uids = [
      ...new Set(alike.flatMap(({ action }) => (action.do === 'bypass-webhook' ? action.uids : []))),
    ].sort();
    const first = alike[0]?.action;
    // A CEL expression has a limit on its size.
    const action =
      first?.do === 'bypass-webhook' &&
      ({ ...first, uids: uids.includes('all') || uids.length > 2000 ? 'all' : uids } as const);
    if (action) for (const move of alike) merged.set(move, action);
  }
  return merged.size === 0
    ? moves
    : moves.map((move) => ({ ...move, action: merged.get(move) ?? move.action }));
}

export function distinctActions(moves: Move[]): Action[] {
  return [
    ...new Map(
      [...new Set(moves.map(({ action }) => action))].map((action) => [actionKey(action), action]),
    ).values(),
  ];
}

export function sentences(texts: (string | undefined)[], limit = 4): string | undefined {
  const distinct = [...new Set(texts.flatMap((text) => text?.split(/(?<=\.) (?=[A-Z])/) ?? []))];
  const more =
    distinct.length > limit + 1 ? [`And ${distinct.length - limit} more like that.`] : distinct.slice(limit);
  return [...distinct.slice(0, limit), ...more].join(' ') || undefined;
}

function remedyFrom(view: View, offers: { fix: Fix; holder: KubeObject }[]): Remedy {
  const moves = mergeBypasses(offers.flatMap(({ fix, holder }) => movesOf(view, fix, holder)));
  const disks = moves.flatMap((move) => move.disks);
  const automatic = moves.length > 0;
  const changes: (Action | string)[] = automatic
    ? distinctActions(moves)
    : [...new Set(offers.flatMap(({ fix }) => fix.command ?? []))];
  const commands = changes
    .slice(0, MOST_COMMANDS)
    .map((change) => (typeof change === 'string' ? change : commandFor(change)));
  if (changes.length > MOST_COMMANDS)
    commands.push(`# and ${changes.length - MOST_COMMANDS} more like these`);
  const distinct = (texts: (string | undefined)[]): (string | undefined)[] => [...new Set(texts)];
  return {
    summary: sentences([offers[0]?.fix.summary, ...distinct(offers.map(({ fix }) => fix.warning))], 6) ?? '',
    risk: disks.length > 0 ? 'data-loss' : highest(offers.map(({ fix }) => fix.risk)),
    loses: sentences(
      [
        disks.length > 0 ? 'Use --retain-volumes to keep the data.' : undefined,
        ...disks.map((disk) => describeDestruction(view, disk)),
        ...distinct(offers.map(({ fix }) => fix.loses)),
      ],
      6,
    ),
    command: commands.join('\n') || undefined,
    automatic,
  };
}
