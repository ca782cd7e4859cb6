import { actionKey, isFollowUp, isTemporary } from '../actions/action.ts';
import type { ObjectName } from '../model/report.ts';
import type { ObjectRef } from '../snapshot/question.ts';
import type { Entry } from './ledger.ts';
import type { Briefing } from './step.ts';

/** What may have been left or lost, and where to look. */
export interface Leak<Name = ObjectName> extends Pick<Briefing, 'externalIds'> {
  objects: Name[];
  text: string;
  /** Its step had risk data-loss, so the text tells of what was destroyed. */
  dataLoss?: true;
  /** The write may have been applied: its reply was lost, and it could not be read back. */
  uncertain?: true;
}

export function leaksOf<Name extends ObjectName>(
  entries: readonly Entry[],
  named: (ref: ObjectRef) => Name,
): Leak<Name>[] {
  // Of several attempts at one change, only the last that may have landed counts.
  const last = new Map(
    entries.flatMap(({ results }) =>
      [...results]
        .filter(([, { status }]) => status === 'done' || status === 'uncertain')
        .map(([action, result]) => [actionKey(action), result] as const),
    ),
  );
  return entries.flatMap(({ step, results }) =>
    (['done', 'uncertain'] as const).flatMap((status): Leak<Name>[] => {
      const writes = step.actions.flatMap((action) => {
        const result = results.get(action);
        const lasts = 'target' in action && !isTemporary(action) && !isFollowUp(action);
        return lasts && result?.status === status && last.get(actionKey(action)) === result
          ? { object: named(action.target), ids: result.externalIds ?? [] }
          : [];
      });
      // A stage of `delete` skips no cleanup, so it can only have destroyed something.
      const isStage = step.origin === 'delete';
      const externalIds = isStage
        ? []
        : writes.flatMap(({ object, ids }) => ids.map((id) => ({ object, ...id })));
      const text =
        step.loses ?? (externalIds.length > 0 ? 'What it names outside the cluster may remain.' : '');
      if (!text || writes.length === 0 || (isStage && step.risk !== 'data-loss')) return [];
      return [
        {
          objects: writes.map(({ object }) => object),
          text,
          dataLoss: step.risk === 'data-loss' || undefined,
          externalIds: externalIds.length > 0 ? externalIds : undefined,
          uncertain: status === 'uncertain' || undefined,
        },
      ];
    }),
  );
}
