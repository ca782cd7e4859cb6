import { actionKey, isFollowUp, isTemporary } from '../actions/action.ts';
import type { ObjectName } from '../model/report.ts';
import type { ObjectRef } from '../snapshot/question.ts';
import type { Entry } from './ledger.ts';
import type { Briefing } from './step.ts';

/** Resources that a step may have orphaned or destroyed, and the identifiers to look for. */
export interface Orphaned<Name = ObjectName> extends Pick<Briefing, 'externalIds'> {
  objects: Name[];
  text: string;
  /** True if the step's risk was data-loss, in which case `text` describes what was destroyed. */
  dataLoss?: true;
  /** True if the write may have been applied: the reply was lost, and the object could not be read back. */
  uncertain?: true;
}

export function orphanedBy<Name extends ObjectName>(
  entries: readonly Entry[],
  named: (ref: ObjectRef) => Name,
): Orphaned<Name>[] {
  // If a change was tried several times, count only the last attempt that may have been applied.
  const last = new Map(
    entries.flatMap(({ results }) =>
      [...results]
        .filter(([, { status }]) => status === 'done' || status === 'uncertain')
        .map(([action, result]) => [actionKey(action), result] as const),
    ),
  );
  return entries.flatMap(({ step, results }) =>
    (['done', 'uncertain'] as const).flatMap((status): Orphaned<Name>[] => {
      const writes = step.actions.flatMap((action) => {
        const result = results.get(action);
        const isPermanent = 'target' in action && !isTemporary(action) && !isFollowUp(action);
        return isPermanent && result?.status === status && last.get(actionKey(action)) === result
          ? { object: named(action.target), ids: result.externalIds ?? [] }
          : [];
      });
      // A stage of `delete` skips no cleanup, so it can destroy data but cannot orphan anything.
      const isStage = step.origin === 'delete';
      const externalIds = isStage
        ? []
        : writes.flatMap(({ object, ids }) => ids.map((id) => ({ object, ...id })));
      const text = step.loses ?? (externalIds.length > 0 ? 'External resources may be orphaned.' : '');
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
