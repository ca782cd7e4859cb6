import { installerOf, releaseOf } from '../../attribution/identity.ts';
import { isAnnotatedWithRelease } from '../../diagnosis/release.ts';
import { groupBy } from '../../model/group-by.ts';
import { KEEP } from '../../preflight/kept.ts';
import { cascadeOf, deleteStarts } from '../../safety/cascade.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import { listOf } from '../../text/phrases.ts';
import type { Refused } from '../step.ts';
import type { Progress } from './progress.ts';
import type { DeleteScan } from './scan.ts';
import { type DeleteTarget, stillExisting } from './state.ts';

/** The most objects to name in a message. The JSON lists all of them in `stranded`. */
const MAX_NAMED = 20;

/** Returns the reasons why the delete must not start or continue. */
export function refusalsOf({ view, progress, recreation }: DeleteScan, target: DeleteTarget): Refused[] {
  const { order, stranded } = progress;
  const leftOut = (order?.leftOut ?? []).map((each) => view.label(each));
  const outsideReasons = [...groupBy(target.includeStranded ? [] : stranded, ({ hazard }) => hazard?.summary)]
    .filter(([summary]) => summary)
    .map(([summary, similar]) => {
      const names = listOf(
        similar.map(({ object }) => view.label(object)),
        MAX_NAMED,
      );
      return `${names} ${similar.length > 1 ? 'are' : 'is'} outside the target. ${summary}`;
    });
  const reasons = [
    recreation,
    whyNotUninstalled(progress, target),
    outsideReasons.length > 0 &&
      `${outsideReasons.join(' ')} Add --include-stranded to delete the objects outside the target first, and preview with --dry-run. The risk is data-loss, so --yes also needs --max-risk data-loss.`,
    order?.refusal,
    leftOut.length > 0 &&
      `Deleting ${listOf(leftOut)} would also delete objects annotated ${KEEP}: keep. Remove the annotation, or leave ${listOf(leftOut)} out of the manifests.`,
  ];
  return reasons.flatMap((reason) => (reason ? { reason } : []));
}

/** Returns the reason not to uninstall: Helm deletes its whole manifest, even objects that another release adopted. */
function whyNotUninstalled(
  { request, stages }: Progress,
  { release, roots }: DeleteTarget,
): string | undefined {
  if (!release || !stages.some(({ byHelm }) => byHelm)) return undefined;
  const { view, own } = request;
  const present = stillExisting(view, roots);
  const adopted = present.filter(
    (each) => !each.deletionTimestamp && releaseOf(each).name && !isAnnotatedWithRelease(each, release),
  );
  if (adopted.length === 0) return undefined;
  // Name every object, since the suggested upgrade deletes any that the user does not annotate.
  const namesOf = (objects: KubeObject[]): string => view.labels(objects, objects.length);
  const adopters = listOf([...new Set(adopted.flatMap((each) => installerOf(each) ?? []))]);
  // Deleting the chart's Namespace or CRD would still delete an adopted object, so keep those too.
  const leadingToAdopted = cascadeOf(view, deleteStarts(own.objects, own.propagation)).leadingTo(adopted);
  const toKeep = present.filter((each) => leadingToAdopted.has(each));
  const [them, belong] = adopted.length > 1 ? ['them', 'belong'] : ['it', 'belongs'];
  return `helm uninstall would delete ${namesOf(adopted)}, which now ${belong} to ${adopters}. To keep ${them}, annotate ${toKeep.length > adopted.length ? namesOf(toKeep) : them} with ${KEEP}=keep, and upgrade ${release.name} to a chart without ${toKeep.length > 1 ? 'them' : 'it'}. Otherwise delete ${them} yourself. Then rerun this command.`;
}
