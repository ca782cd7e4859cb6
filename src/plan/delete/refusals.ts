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
    whyNotUninstalled(progress, target),
    losing.length > 0 &&
      `${losing.join(' ')} To delete what is outside the target first, add --include-stranded, and see all that it takes with --dry-run. That is data-loss, so --yes also needs --max-risk data-loss.`,
    order?.refusal,
    leftOut.length > 0 &&
      `To delete ${listOf(leftOut)} would take along what bears ${KEEP}: keep. Leave ${leftOut.length > 1 ? 'them' : 'it'} out of the manifests, or remove the annotation.`,
  ];
  return reasons.flatMap((reason) => (reason ? { reason } : []));
}

/** Helm deletes all that its manifest names, even what another release has taken over since. */
function whyNotUninstalled({ request, stages }: Progress, { release, roots }: Target): string | undefined {
  if (!release || !stages.some(({ byHelm }) => byHelm)) return undefined;
  const { view, own } = request;
  const present = stillThere(view, roots);
  const adopted = present.filter(
    (each) => !each.deletionTimestamp && releaseOf(each).name && !bearsRelease(each, release),
  );
  if (adopted.length === 0) return undefined;
  // The upgrade that is advised deletes any that is left unnamed.
  const namesOf = (objects: KubeObject[]): string => view.labels(objects, objects.length);
  const heirs = listOf([...new Set(adopted.flatMap((each) => installerOf(each) ?? []))]);
  // The chart's Namespace or CRD would still take it along.
  const takers = cascadeOf(view, deleting(own.objects, own.propagation)).leadingTo(adopted);
  const toKeep = present.filter((each) => takers.has(each));
  const [them, belong] = adopted.length > 1 ? ['them', 'belong'] : ['it', 'belongs'];
  return `helm uninstall would delete ${namesOf(adopted)}, which now ${belong} to ${heirs}. To keep ${them}, annotate ${toKeep.length > adopted.length ? namesOf(toKeep) : them} with ${KEEP}=keep, and upgrade ${release.name} to a chart without ${toKeep.length > 1 ? 'them' : 'it'}. Otherwise delete ${them} yourself. Then run the same command again.`;
}
