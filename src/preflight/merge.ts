import { definitionOf } from '../actions/action.ts';
import type { PlanContext } from '../actions/change.ts';
import type { Fix } from '../actions/fix.ts';
import { remedyFrom } from '../actions/remedy.ts';
import { leadingFinding, mergeKey } from '../causes/finding.ts';
import { traitsOf } from '../causes/registry.ts';
import { groupBy } from '../model/group-by.ts';
import { compareRefs, compareText } from '../snapshot/object-index.ts';
import { type Hazard, nameWithId, type ObjectHazard } from './hazard.ts';

/** Returns the deletes and fixes with which a delete order prevents a group of similar hazards. */
export type Prevention = (alike: ObjectHazard[]) => Pick<Hazard, 'deleteFirst' | 'remedies'>;

/** Returns true if the fix applies before a delete. Removing a finalizer or bypassing a webhook does not. */
const appliesBeforeDelete = ({ actions = [], forces }: Fix): boolean =>
  !forces && actions.every((action) => definitionOf(action).use !== 'once-stuck');

/** Merges the per-object hazards that share a culprit, and sorts them by the number of affected objects. */
export function mergeHazards(
  scene: PlanContext,
  objectHazards: ObjectHazard[],
  prevention?: Prevention,
): Hazard[] {
  const hazards = [...groupBy(objectHazards, mergeKey).values()].flatMap((alike): Hazard[] => {
    const best = leadingFinding(alike);
    if (!best) return [];
    const { unexplained } = traitsOf(best);
    const stopsController = alike.some((each) => traitsOf(each).stopsController);
    const proposals = alike.flatMap(({ fixes, object, finalizer }) =>
      fixes.filter(appliesBeforeDelete).map((fix) => ({ fix, chainEnd: object, finalizer, stopsController })),
    );
    const remedies = best.fixes.filter(appliesBeforeDelete).map(({ summary, risk, prepares }) => {
      const like = proposals.filter(({ fix }) => fix.summary === summary);
      const { automatic: _, ...remedy } = remedyFrom(
        scene,
        like,
        !!prepares || (!!unexplained && risk === 'repair'),
      ).remedy;
      return remedy;
    });
    const ordered = prevention?.(alike);
    return [
      {
        code: best.code,
        confidence: best.confidence,
        summary: best.summary,
        subject: best.subject,
        evidence: [...best.evidence, ...(best.details ?? [])],
        objects: [...new Set(alike.map(({ object }) => object))]
          .sort(compareRefs)
          .map((object) => nameWithId(scene.view, object)),
        deleteFirst: ordered?.deleteFirst ?? [],
        remedies: [...(ordered?.remedies ?? []), ...remedies],
      },
    ];
  });
  return hazards.sort((a, b) => b.objects.length - a.objects.length || compareText(a.summary, b.summary));
}
