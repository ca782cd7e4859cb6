import { groupBy } from '../../model/group-by.ts';
import { KEEP } from '../../preflight/kept.ts';
import { listOf } from '../../text/phrases.ts';
import type { Refused } from '../step.ts';
import type { DeleteReading } from './reading.ts';
import type { Target } from './state.ts';

/** The JSON has them all, in `stranded`. */
const MOST_NAMED = 20;

/** Why nothing, or nothing more, may be deleted. */
export function refusalsOf({ view, progress, recreation }: DeleteReading, target: Target): Refused[] {
  const { order, stranded } = progress;
  const leftOut = (order?.leftOut ?? []).map((each) => view.label(each));
  const losing = [...groupBy(target.includeStranded ? [] : stranded, ({ threat }) => threat?.summary)]
    .filter(([summary]) => summary)
    .map(([summary, alike]) => {
      const names = listOf(
        alike.map(({ object }) => view.label(object)),
        MOST_NAMED,
      );
      return `${names} ${alike.length > 1 ? 'are' : 'is'} outside the target. ${summary}`;
    });
  const reasons = [
    recreation,
    losing.length > 0 &&
      `${losing.join(' ')} To delete what is outside the target first, add --include-stranded, and see all that it takes with --dry-run. That is data-loss, so --yes also needs --max-risk data-loss.`,
    order?.refusal,
    leftOut.length > 0 &&
      `To delete ${listOf(leftOut)} would take along what bears ${KEEP}: keep. Leave ${leftOut.length > 1 ? 'them' : 'it'} out of the manifests, or remove the annotation.`,
  ];
  return reasons.flatMap((reason) => (reason ? { reason } : []));
}
