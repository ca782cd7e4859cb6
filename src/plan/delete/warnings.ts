// The warnings that the user sees before confirming a stage.
import { hasKeepPolicy, KEEP } from '../../preflight/kept.ts';
import { recreatorsOf } from '../../preflight/managers.ts';
import type { Footprint } from '../../safety/footprint.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import type { DeleteScan } from './scan.ts';
import type { DeleteTarget } from './state.ts';

export function managersOutside({ view, progress }: DeleteScan, object: KubeObject): KubeObject[] {
  return recreatorsOf(view, object).filter(
    (each) => !progress.request.asked.has(each) && !each.deletionTimestamp,
  );
}

export function warningsOf(seen: DeleteScan, objects: KubeObject[], { deletions }: Footprint): string[] {
  const { view, progress } = seen;
  const sentence = (subjects: KubeObject[], one: string, many: string, rest: string): string[] =>
    subjects.length > 0 ? [`${view.labels(subjects)} ${new Set(subjects).size > 1 ? many : one}${rest}`] : [];
  const managed = objects.filter((each) => managersOutside(seen, each).length > 0);
  const managers = managed.flatMap((each) => managersOutside(seen, each));
  const users = progress.possibleHazards.flatMap(({ object, needs }) =>
    needs?.some((each) => deletions.has(each)) ? object : [],
  );
  const passedOver = progress.leftToParent.filter((each) => deletions.has(each));
  return [
    ...sentence(
      managers,
      'is not deleted',
      'are not deleted',
      `, and may recreate ${view.labels(managed)}${users.some((each) => managers.includes(each)) ? ', or need the deleted objects for a later cleanup' : ''}.`,
    ),
    ...sentence(
      users.filter((each) => !managers.includes(each)),
      'is not deleted',
      'are not deleted',
      ', and may need the deleted objects for a later cleanup.',
    ),
    ...sentence(
      passedOver,
      'could not be deleted first, and is deleted',
      'could not be deleted first, and are deleted',
      ' with the rest.',
    ),
  ];
}

/** `uninstalled` lists the objects that Helm deletes; undefined if this is not the `helm uninstall` stage. */
export function helmWarnings(
  { view }: DeleteScan,
  { hasPreDeleteHook }: NonNullable<DeleteTarget['release']>,
  uninstalled: KubeObject[] | undefined,
): string[] {
  if (!uninstalled) return hasPreDeleteHook ? ["The chart's pre-delete hook runs only after this step."] : [];
  const marked = uninstalled.filter(hasKeepPolicy);
  return marked.length > 0
    ? [`Helm deletes ${view.labels(marked)}, because it honours ${KEEP} only in the chart.`]
    : [];
}
