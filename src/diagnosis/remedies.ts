import type { PlanContext } from '../actions/change.ts';
import type { Fix } from '../actions/fix.ts';
import { remedyFrom, retainRemedies } from '../actions/remedy.ts';
import type { Finding } from '../causes/finding.ts';
import { traitsOf } from '../causes/registry.ts';
import { groupBy } from '../model/group-by.ts';
import { IS_NEXT_STEP, type Remedy } from '../model/report.ts';
import { footprint } from '../safety/footprint.ts';
import { isInScope } from '../safety/scope.ts';
import { withAdminNotices } from './forbidden-commands.ts';
import type { Blockage } from './outcome.ts';
import { adminReferral } from './referral.ts';

/** Returns the fixes for one cause, best first. The risk of each includes its knock-on effects. */
export function remediesFor(scene: PlanContext, best: Finding, blockages: Blockage[]): Remedy[] {
  // Advice on where to look finishes no deletion. A stale cache should be fixed whatever it is blocking.
  const { unexplained, taintsReads, stopsController } = traitsOf(best);
  const proposals = [...blockages]
    .sort((a, b) => Number(b.finding === best) - Number(a.finding === best))
    .flatMap(({ finding, ...blocked }) => finding.fixes.map((fix) => ({ fix, finding, ...blocked })));
  // A merged finding with another code contributes only its workarounds, and none while a controller is stopped.
  // The merged finding's repairs are offered too if the leading finding has a fix that forces the finalizer.
  const isForced = best.fixes.some(({ forces }) => forces);
  const isOffered = ({ fix, finding }: (typeof proposals)[number]): boolean =>
    (finding.code === best.code && finding.actsAs === best.actsAs) ||
    (fix.risk === 'repair' ? isForced : !stopsController);
  const endsNothing = ({ fix }: { fix: Fix }): boolean =>
    !!fix.prepares || (fix.risk === 'repair' && !!(unexplained || taintsReads));
  const offered = [...groupBy(proposals, ({ fix }) => fix.summary).values()].filter((alike) =>
    alike.some(isOffered),
  );
  const judged = offered.map((alike) => remedyFrom(scene, alike, alike.every(endsNothing)));
  // A fix follows the previous one if it is only a place to look, or is for another finalizer or object.
  // Only the cause itself can present a fix that loses data as the thing to do next.
  const subjectOf = ({ chainEnd, finalizer }: (typeof proposals)[number]): string =>
    `${chainEnd.uid}|${finalizer}`;
  const isNextStep = offered.map((alike, index) => {
    if (alike.every(({ fix }) => fix.followsPrevious)) return true;
    const risk = judged[index]?.remedy.risk;
    const previous = new Set(offered[index - 1]?.map(subjectOf));
    const isForOthers = !alike.some((each) => previous.has(subjectOf(each)));
    return alike.every(endsNothing) ? risk === 'repair' : isForOthers && risk !== 'data-loss';
  });
  const ending = footprint(
    scene.view,
    blockages.map(({ chainEnd }) => ({ releases: chainEnd })),
    scene.premises,
  );
  // A disk outside the scope that only a later fix endangers is listed with that fix, not with the whole cause.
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
  // Related causes share their lists of disks, so memoize the Retain fix by list.
  const disks = others.reduce((all, more) => scene.view.memoFor(more, all, () => all.concat(more)), first);
  return withAdminNotices(view, [
    ...scene.view.memoFor(disks, retainRemedies, () => retainRemedies(scene.view, disks)),
    ...(isForced ? adminReferral(scene.view, best, blockages) : []),
    ...judged.map(({ remedy }, index) => ({ ...remedy, [IS_NEXT_STEP]: isNextStep[index] })),
  ]);
}
