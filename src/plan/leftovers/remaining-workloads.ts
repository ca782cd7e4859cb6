import { templateOf } from '../../snapshot/facts.ts';
import type { Named } from '../../snapshot/schema/body.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import { Types } from '../../snapshot/types.ts';
import type { View } from '../../snapshot/view.ts';
import { type DeletedSet, LONG_RUNNING_TYPES } from './deleted-set.ts';

function hasFinished({ type, body }: KubeObject): boolean {
  if (type !== Types.job) return ['Succeeded', 'Failed'].includes(body?.pod?.phase ?? '');
  return !!body?.conditions?.some(
    (each) => ['Complete', 'Failed'].includes(each.type) && each.status === 'True',
  );
}

export const keepsRunning = (deleted: DeletedSet, object: KubeObject): boolean =>
  !deleted.has(object) && !object.deletionTimestamp && !hasFinished(object);

/** Returns true if a remaining workload or pod in the namespace passes the test, or if some could not be read. */
export function anyRemainingWorkload(
  view: View,
  deleted: DeletedSet,
  namespace: string | undefined,
  test: (workload: KubeObject) => boolean,
): boolean {
  // There are many pods, so read them only if no workload passes the test.
  return [LONG_RUNNING_TYPES, [Types.cronJob, Types.job, Types.pod]].some((types) =>
    types
      .map((type) => view.bodies(type, namespace))
      .some(
        ({ items, coverage }) =>
          coverage !== 'whole' || items.some((each) => keepsRunning(deleted, each) && test(each)),
      ),
  );
}

export function isAccountInUse(view: View, deleted: DeletedSet, { namespace, name }: Named): boolean {
  return (
    !deleted.namespaces.has(namespace) &&
    anyRemainingWorkload(view, deleted, namespace, (each) => templateOf(each)?.serviceAccount === name)
  );
}
