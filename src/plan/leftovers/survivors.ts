import { templateOf } from '../../snapshot/facts.ts';
import type { Named } from '../../snapshot/schema/body.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import { Types } from '../../snapshot/types.ts';
import type { View } from '../../snapshot/view.ts';
import { type Departed, SERVING } from './departed.ts';

function hasFinished({ type, body }: KubeObject): boolean {
  if (type !== Types.job) return ['Succeeded', 'Failed'].includes(body?.pod?.phase ?? '');
  return !!body?.conditions?.some(
    (each) => ['Complete', 'Failed'].includes(each.type) && each.status === 'True',
  );
}

export const survives = (departed: Departed, object: KubeObject): boolean =>
  !departed.takes(object) && !object.deletionTimestamp && !hasFinished(object);

/** Returns true if a remaining workload or pod in the namespace passes the test, or if some could not be read. */
export function anySurvivor(
  view: View,
  departed: Departed,
  namespace: string | undefined,
  test: (survivor: KubeObject) => boolean,
): boolean {
  // There are many pods, so read them only if no workload passes the test.
  return [SERVING, [Types.cronJob, Types.job, Types.pod]].some((types) =>
    types
      .map((type) => view.bodies(type, namespace))
      .some(
        ({ items, coverage }) =>
          coverage !== 'whole' || items.some((each) => survives(departed, each) && test(each)),
      ),
  );
}

export function isAccountInUse(view: View, departed: Departed, { namespace, name }: Named): boolean {
  return (
    !departed.namespaces.has(namespace) &&
    anySurvivor(view, departed, namespace, (each) => templateOf(each)?.serviceAccount === name)
  );
}
