import type { Scene } from '../actions/change.ts';
import type { Fix } from '../actions/fix.ts';
import { remedyFrom, retainRemedies } from '../actions/remedy.ts';
import type { Finding } from '../causes/finding.ts';
import { traitsOf } from '../causes/registry.ts';
import { groupBy } from '../model/group-by.ts';
import type { Remedy } from '../model/report.ts';
import { footprint } from '../safety/footprint.ts';
import { isInScope } from '../safety/scope.ts';
import type { Blockage } from './outcome.ts';
import { referral } from './referral.ts';

/** The fixes of one cause, best first, each at the risk of all that follows from it. */
export function remediesFor(scene: Scene, best: Finding, blockages: Blockage[]): Remedy[] {
  // Where to look next ends nothing. Nor is a stale cache a thing to live with, whatever waits behind it.
  const { unexplained, taintsReads, stopsController } = traitsOf(best);
  const proposals = [...blockages]
    .sort((a, b) => Number(b.finding === best) - Number(a.finding === best))
    .flatMap(({ finding, ...held }) => finding.fixes.map((fix) => ({ fix, finding, ...held })));
  // A part of another code adds only its way around the fault, which is of no use while a controller is stopped too.
  // Its repair still counts where starting the controller is of no use to the leading finding.
  const isForced = best.fixes.some(({ forces }) => forces);
  const isOffered = ({ fix, finding }: (typeof proposals)[number]): boolean =>
    (finding.code === best.code && finding.actsAs === best.actsAs) ||
    (fix.risk === 'repair' ? isForced : !stopsController);
  const endsNothing = ({ fix }: { fix: Fix }): boolean =>
    !!fix.prepares || (fix.risk === 'repair' && !!(unexplained || taintsReads));
  const judged = [...groupBy(proposals, ({ fix }) => fix.summary).values()]
    .filter((alike) => alike.some(isOffered))
    .map((alike) => remedyFrom(scene, alike, alike.every(endsNothing)));
  const ending = footprint(
    scene.view,
    blockages.map(({ holder }) => ({ releases: holder })),
    scene.premises,
  );
  // A disk that only a lesser fix endangers, outside the scope, is named with that fix and is no advice for the cause.
  const { view, premises } = scene;
  const inScope = judged.map(({ disks }, index) =>
    index === 0
      ? disks
      : view.memoFor(disks, premises.covers, () => {
          const own = disks.filter(({ lostWith }) => isInScope(view, premises.covers, lostWith));
          return own.length === disks.length ? disks : own;
        }),
  );
  const [first = [], ...others] = [...new Set([ending.disks, ...inScope])].filter(({ length }) => length > 0);
  // Causes in one tangle share their lists of disks, and so their remedy for those.
  const disks = others.reduce((all, more) => scene.view.memoFor(more, all, () => all.concat(more)), first);
  return [
    ...scene.view.memoFor(disks, retainRemedies, () => retainRemedies(scene.view, disks)),
    ...(isForced ? referral(scene.view, best, blockages) : []),
    ...judged.map(({ remedy }) => remedy),
  ];
}
