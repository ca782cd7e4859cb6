import { type Action, isFollowUp } from '../actions/action.ts';
import type { FixSubject, PlanContext } from '../actions/change.ts';
import { effectsOfFix } from '../actions/change.ts';
import { objectArgs } from '../actions/command.ts';
import { whyWriteForbidden, writtenBy } from '../actions/effects.ts';
import type { Fix } from '../actions/fix.ts';
import type { Finding } from '../causes/finding.ts';
import type { Wait } from '../graph/wait.ts';
import { reachable } from '../model/traversal.ts';
import { footprint } from '../safety/footprint.ts';
import { hasHandsOff } from '../snapshot/hands-off.ts';
import type { ObjectRef } from '../snapshot/question.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { label, sentences } from '../text/phrases.ts';
import { commandLine } from '../text/shell.ts';
import type { Graph } from './graph.ts';
import { behindIgnored, IGNORE } from './ignored.ts';
import type { Blockage } from './outcome.ts';
import type { Scope } from './scope.ts';

/** The limits on what may be written to fix a diagnosis. */
export interface Bounds {
  /** Returns true if the object is inside the scope. */
  covers(ref: ObjectRef): boolean;
  /** Returns why writes outside the scope are refused for an object, if only a message links it to the scope. */
  whyMessageOnly(object: KubeObject): string | undefined;
  /** Returns why the user has to apply an action for the blocked object, and how to proceed. */
  whyWithheld(action: Action, blocked: KubeObject, finding?: Finding): string | undefined;
  /** Returns why stuckctl.io/hands-off forbids a whole fix, given what the fix would delete or release. */
  whyHandsOff(fix: Fix, blockedObject: FixSubject): string | undefined;
}

export function boundsOf(
  { view, premises }: PlanContext,
  scope: Scope,
  inScope: KubeObject[],
  graph: Graph,
): Bounds {
  const { covers } = premises;
  const messageLinks = messageOnlyLinksIn(graph, inScope);
  const whyMessageOnly = (blocked: KubeObject, finding?: Finding): string | undefined => {
    const link = messageLinks.get(blocked);
    if (link) {
      const target = commandLine(...objectArgs(link.on));
      return `Only a message (${link.via}) links ${view.label(link.on)} to the scope. If the link is real, widen the scope: run unblock on ${target}.`;
    }
    return finding?.messageOnly
      ? `Only a message links ${label(finding.subject)} to the scope. If the link is real, widen the scope: run unblock with -A and no target.`
      : undefined;
  };
  const ignored = behindIgnored(view, scope, inScope, graph);
  const whySkipped = (blocked: KubeObject): string | undefined => {
    const object = ignored.get(blocked);
    return (
      object &&
      `${view.label(object)} is ignored because of ${IGNORE}. To unblock it, name it: ${commandLine(...objectArgs(object))}.`
    );
  };
  return {
    covers,
    whyMessageOnly,
    whyHandsOff(fix, blockedObject) {
      // A forbidden follow-up is dropped on its own, and does not forbid the fix.
      const actions = fix.actions?.filter((action) => !isFollowUp(action));
      const effects = hasHandsOff(view) ? effectsOfFix(view, { ...fix, actions }, blockedObject) : [];
      return effects.length > 0 ? footprint(view, effects, premises).handsOff : undefined;
    },
    whyWithheld: (action, blocked, finding) =>
      whyWriteForbidden(view, action) ??
      whySkipped(blocked) ??
      (writtenBy(action).every(covers) ? undefined : whyMessageOnly(blocked, finding)),
  };
}

/** Maps each object that the scope reaches only through a message to the last such link on the path. */
function messageOnlyLinksIn({ waits }: Graph, inScope: KubeObject[]): Map<KubeObject, Wait> {
  const messageLinks = new Map<KubeObject, Wait>();
  const links = [...waits.values()].flatMap((list) => list.filter(({ messageOnly }) => messageOnly));
  if (links.length === 0) return messageLinks;
  const byField = (object: KubeObject): KubeObject[] =>
    waits.get(object)?.flatMap(({ on, messageOnly }) => (messageOnly ? [] : on)) ?? [];
  const trusted = reachable(inScope, byField);
  const isNew = (object: KubeObject): boolean => !trusted.has(object) && !messageLinks.has(object);
  for (const link of links)
    for (const object of reachable([link.on].filter(isNew), (each) => byField(each).filter(isNew)))
      messageLinks.set(object, link);
  return messageLinks;
}

/** Returns the graph with each fix that `unblock` must not apply turned into a manual fix. */
export function withinBounds(graph: Graph, { whyWithheld, whyHandsOff }: Bounds): Graph {
  const withheld = (fix: Fix, reason: string | undefined): Fix => ({
    ...fix,
    withheld: true,
    summary: `${fix.summary} stuckctl will not do this.`,
    warning: sentences([reason, fix.warning]),
  });
  const bounded = (fix: Fix, blockage: Blockage): Fix => {
    const { actions = [], forces } = fix;
    const handsOff = (forces || actions.length > 0) && whyHandsOff(fix, blockage);
    // unblock would refuse the --force-finalizer command, so show this like any other manual fix.
    if (handsOff && forces)
      return withheld({ ...fix, forces: undefined, command: undefined, actions: [forces] }, handsOff);
    if (handsOff) return withheld(fix, handsOff);
    const reasons = actions.map((action) => whyWithheld(action, blockage.chainEnd, blockage.finding));
    if (!reasons.some(Boolean)) return fix;
    const allowed = actions.filter((_, index) => !reasons[index]);
    // A follow-up only speeds up the other actions, so they can run without it.
    const barred = actions.findIndex((action, index) => reasons[index] && !isFollowUp(action));
    return barred < 0 && allowed.length > 0
      ? { ...fix, actions: allowed }
      : withheld(fix, reasons[barred] ?? reasons[0]);
  };
  const blockages = graph.blockages.map((blockage) => ({
    ...blockage,
    finding: { ...blockage.finding, fixes: blockage.finding.fixes.map((fix) => bounded(fix, blockage)) },
  }));
  return { ...graph, blockages };
}
