import { kubectl } from '../../actions/command.ts';
import { nonEmpty } from '../../model/json.ts';
import { hasOperatorFinalizer } from '../../preflight/cleanup.ts';
import { named } from '../../preflight/hazard.ts';
import { idOf } from '../../snapshot/object-index.ts';
import { leftoversIn, type Traces } from '../leftovers/leftovers.ts';
import { lossOf } from '../leftovers/losses.ts';
import { isSpared } from '../leftovers/spared.ts';
import type { Ending } from '../next.ts';
import { type Leftover, type Outcome, outcomeOf } from '../outcome.ts';
import type { DeleteReading } from './reading.ts';
import { type DeleteState, stillThere } from './state.ts';

export function leftoversOf({ view, progress }: DeleteReading, traces: Traces): Leftover[] {
  const spared = progress.spared
    .filter((object) => !isSpared(view, traces.departed, object))
    .map((object) => ({
      ...named(view, object),
      reason: [
        'Part of the Helm release, but Helm did not delete it.',
        lossOf(view, traces.departed, object, true),
      ]
        .filter(Boolean)
        .join(' '),
      command: kubectl('delete', object),
    }));
  const found = leftoversIn(view, traces);
  return [...found, ...spared.filter(({ id }) => !found.some((each) => each.id === id))];
}

export function deleteOutcomeOf(
  state: DeleteState,
  latest: DeleteReading,
  ended: Ending,
  traces: Traces,
): Outcome {
  const { view, progress, report } = latest;
  const outcome = outcomeOf(
    { ...state, tracked: new Map([...state.taken, ...state.tracked]) },
    latest,
    ended,
  );
  const isGone = ended === 'cleared' || ended === 'nothing-to-do';
  // Omit most of a Namespace's content. It lasts as long as the Namespace, and would bury the objects that matter.
  const telling = new Set(
    [
      ...stillThere(view, state.tracked.values()),
      ...progress.request.own.objects,
      ...(progress.stages[0]?.objects ?? []).filter((each) => progress.inTarget.has(each)),
      ...progress.unread,
    ].map(idOf),
  );
  const live = new Set(
    stillThere(view, state.taken.values()).flatMap((each) => (each.deletionTimestamp ? [] : idOf(each))),
  );
  const offered = new Set(state.entries.map(({ step }) => step.cause?.key));
  const recreated = new Set(progress.recreated.map(idOf));
  const isStuck = ended === 'timeout' || ended === 'no-more-steps';
  const next = isStuck ? progress.stages.slice(1).flatMap(({ due }) => due.filter(hasOperatorFinalizer)) : [];
  const refused = [...state.refusals, ...outcome.refused];
  return {
    ...outcome,
    command: 'delete',
    notes:
      next.length > 0
        ? [
            `Later stages delete ${view.labels(next)}. If the cleanup is waiting for one of these objects, delete it yourself.`,
          ]
        : outcome.notes,
    gone: outcome.gone.filter(({ id }) => !recreated.has(id)),
    remaining: [
      ...(isGone ? [] : outcome.remaining)
        .filter(({ id }) => telling.has(id) && !recreated.has(id))
        .map((each) => (live.has(each.id) ? { ...each, live: true as const } : each)),
      ...progress.recreated.map((each) => ({ ...named(view, each), causes: [], live: true as const })),
    ],
    // The timeout may have expired before a cause got its step.
    manual: ended === 'timeout' ? report.causes.filter(({ key }) => !offered.has(key)) : outcome.manual,
    refused,
    refusals: refused.map(({ reason }) => reason),
    absent: nonEmpty(state.target.absent),
    stranded: state.target.includeStranded
      ? undefined
      : nonEmpty(progress.stranded.map(({ object }) => named(view, object))),
    leftovers: isGone || (ended === 'dry-run' && refused.length === 0) ? leftoversOf(latest, traces) : [],
  };
}
