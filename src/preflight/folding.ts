import { commandFor, definitionOf, isFollowUp } from '../actions/action.ts';
import { type Command, distinctCommands, script } from '../model/command.ts';
import { surest } from '../model/confidence.ts';
import { groupBy } from '../model/group-by.ts';
import { compareRefs, compareText } from '../snapshot/object-index.ts';
import type { View } from '../snapshot/view.ts';
import { type Hazard, named, type Threat } from './hazard.ts';
import { deleteCommands, firstsOf } from './order.ts';

/** Folds the threats that share a culprit, and ranks them by how much they hold. */
export function hazardsOf(view: View, threats: Threat[]): Hazard[] {
  const hazards = [...groupBy(threats, ({ code, key }) => `${code}|${key}`).values()].flatMap(
    (alike): Hazard[] => {
      const best = surest(alike);
      if (!best) return [];
      // Removing a finalizer, or stepping around a webhook, is for after a delete has hung.
      const early = best.fixes.filter(
        ({ actions = [], forces }) =>
          !forces && actions.every((action) => definitionOf(action).use !== 'once-stuck'),
      );
      return [
        {
          code: best.code,
          confidence: best.confidence,
          summary: best.summary,
          subject: best.subject,
          evidence: [...best.evidence, ...(best.details ?? [])],
          objects: [...new Set(alike.map(({ object }) => object))]
            .sort(compareRefs)
            .map((object) => named(view, object)),
          deleteFirst: deleteCommands(firstsOf(alike)),
          remedies: early.map(({ summary, risk, loses, command }) => ({
            summary,
            risk,
            loses,
            command: commandsFor(alike, summary) ?? command,
          })),
        },
      ];
    },
  );
  return hazards.sort((a, b) => b.objects.length - a.objects.length || compareText(a.summary, b.summary));
}

/** A fix that is made on each object takes a command for each. */
function commandsFor(threats: Threat[], summary: string): Command | undefined {
  const fixes = new Set(threats.flatMap((threat) => threat.fixes.filter((fix) => fix.summary === summary)));
  const actions = [...fixes].flatMap((fix) => fix.actions ?? []).filter((action) => !isFollowUp(action));
  return script(distinctCommands(actions.map(commandFor)));
}
