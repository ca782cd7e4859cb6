import { kubectl } from '../../actions/command.ts';
import { nonEmpty } from '../../model/json.ts';
import { hasOperatorFinalizer } from '../../preflight/cleanup.ts';
import { nameWithId } from '../../preflight/hazard.ts';
import { idOf } from '../../snapshot/object-index.ts';
import { type LeftoverEvidence, leftoversIn } from '../leftovers/leftovers.ts';
import { describeLeftoverLoss } from '../leftovers/losses.ts';
import { isStillNeeded } from '../leftovers/still-needed.ts';
import type { Ending } from '../next.ts';
import { type Leftover, type Outcome, outcomeOf } from '../outcome.ts';
import type { DeleteScan } from './scan.ts';
import { type DeleteState, stillExisting } from './state.ts';

export function leftoversOf({ view, progress }: DeleteScan, evidence: LeftoverEvidence): Leftover[] {
  const spared = progress.keptByHelm
    .filter((object) => !isStillNeeded(view, evidence.deleted, object))
    .map((object) => ({
      ...nameWithId(view, object),
      reason: [
        'Part of the Helm release, but Helm did not delete it.',
        describeLeftoverLoss(view, evidence.deleted, object, true),
      ]
        .filter(Boolean)
        .join(' '),
      command: kubectl('delete', object),
    }));
  const found = leftoversIn(view, evidence);
  return [...found, ...spared.filter(({ id }) => !found.some((each) => each.id === id))];
}

export function deleteOutcomeOf(
  state: DeleteState,
  latest: DeleteScan,
  ended: Ending,
  evidence: LeftoverEvidence,
): Outcome {
  const { view, progress, report } = latest;
  const outcome = outcomeOf(
    { ...state, tracked: new Map([...state.taken, ...state.tracked]) },
    latest,
    ended,
  );
  const isGone = ended === 'cleared' || ended === 'nothing-to-do';
  // Omit most of a Namespace's content. It lasts as long as the Namespace, and would bury the objects that matter.
  const relevant = new Set(
    [
      ...stillExisting(view, state.tracked.values()),
      ...progress.request.own.objects,
      ...(progress.stages[0]?.objects ?? []).filter((each) => progress.inTarget.has(each)),
      ...progress.unread,
    ].map(idOf),
  );
  const live = new Set(
    stillExisting(view, state.taken.values()).flatMap((each) => (each.deletionTimestamp ? [] : idOf(each))),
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
        .filter(({ id }) => relevant.has(id) && !recreated.has(id))
        .map((each) => (live.has(each.id) ? { ...each, live: true as const } : each)),
      ...progress.recreated.map((each) => ({ ...nameWithId(view, each), causes: [], live: true as const })),
    ],
    // The timeout may have expired before a cause got its step.
    manual: ended === 'timeout' ? report.causes.filter(({ key }) => !offered.has(key)) : outcome.manual,
    refused,
    refusals: refused.map(({ reason }) => reason),
    absent: nonEmpty(state.target.absent),
    stranded: state.target.includeStranded
      ? undefined
      : nonEmpty(progress.stranded.map(({ object }) => nameWithId(view, object))),
    leftovers: isGone || (ended === 'dry-run' && refused.length === 0) ? leftoversOf(latest, evidence) : [],
  };
}
