import { installerOf, releaseOf } from '../../attribution/identity.ts';
import { bearsRelease } from '../../diagnosis/release.ts';
import { groupBy } from '../../model/group-by.ts';
import { KEEP } from '../../preflight/kept.ts';
import { cascadeOf, deleting } from '../../safety/cascade.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import { listOf } from '../../text/phrases.ts';
import type { Refused } from '../step.ts';
import type { Progress } from './progress.ts';
import type { DeleteReading } from './reading.ts';
import { stillThere, type Target } from './state.ts';

/** The most objects to name in a message. The JSON lists all of them in `stranded`. */
const MOST_NAMED = 20;

/** Returns the reasons why the delete must not start or continue. */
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
    whyNotUninstalled(progress, target),
    losing.length > 0 &&
      `${losing.join(' ')} Add --include-stranded to delete the objects outside the target first, and preview with --dry-run. The risk is data-loss, so --yes also needs --max-risk data-loss.`,
    order?.refusal,
    leftOut.length > 0 &&
      `Deleting ${listOf(leftOut)} would also delete objects annotated ${KEEP}: keep. Remove the annotation, or leave ${listOf(leftOut)} out of the manifests.`,
  ];
  return reasons.flatMap((reason) => (reason ? { reason } : []));
}

/** Returns the reason not to uninstall: Helm deletes its whole manifest, even objects that another release adopted. */
function whyNotUninstalled({ request, stages }: Progress, { release, roots }: Target): string | undefined {
  if (!release || !stages.some(({ byHelm }) => byHelm)) return undefined;
  const { view, own } = request;
  const present = stillThere(view, roots);
  const adopted = present.filter(
    (each) => !each.deletionTimestamp && releaseOf(each).name && !bearsRelease(each, release),
  );
  if (adopted.length === 0) return undefined;
  // Name every object, since the suggested upgrade deletes any that the user does not annotate.
  const namesOf = (objects: KubeObject[]): string => view.labels(objects, objects.length);
  const heirs = listOf([...new Set(adopted.flatMap((each) => installerOf(each) ?? []))]);
  // Deleting the chart's Namespace or CRD would still delete an adopted object, so keep those too.
  const takers = cascadeOf(view, deleting(own.objects, own.propagation)).leadingTo(adopted);
  const toKeep = present.filter((each) => takers.has(each));
  const [them, belong] = adopted.length > 1 ? ['them', 'belong'] : ['it', 'belongs'];
  return `helm uninstall would delete ${namesOf(adopted)}, which now ${belong} to ${heirs}. To keep ${them}, annotate ${toKeep.length > adopted.length ? namesOf(toKeep) : them} with ${KEEP}=keep, and upgrade ${release.name} to a chart without ${toKeep.length > 1 ? 'them' : 'it'}. Otherwise delete ${them} yourself. Then rerun this command.`;
}
