import { templateOf } from '../../snapshot/facts.ts';
import type { Named } from '../../snapshot/schema/body.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import { Types } from '../../snapshot/types.ts';
import type { View } from '../../snapshot/view.ts';
import { type Departed, SERVING } from './departed.ts';

const RUNNERS = [...SERVING, Types.cronJob, Types.job, Types.pod];

function hasFinished({ type, body }: KubeObject): boolean {
  if (type !== Types.job) return ['Succeeded', 'Failed'].includes(body?.pod?.phase ?? '');
  return !!body?.conditions?.some(
    (each) => ['Complete', 'Failed'].includes(each.type) && each.status === 'True',
  );
}

export const survives = (departed: Departed, object: KubeObject): boolean =>
  !departed.takes(object) && !object.deletionTimestamp && !hasFinished(object);

/** The workloads and pods that stay in a namespace, or nothing if some could not be read. */
export function survivorsIn(
  view: View,
  departed: Departed,
  namespace: string | undefined,
): KubeObject[] | undefined {
  const lists = RUNNERS.map((type) => view.bodies(type, namespace));
  return lists.every(({ coverage }) => coverage === 'whole')
    ? lists.flatMap(({ items }) => items.filter((each) => survives(departed, each)))
    : undefined;
}

/** Those of them that run as this ServiceAccount. */
export function accountUsers(view: View, departed: Departed, account: Named): KubeObject[] | undefined {
  if (departed.namespaces.has(account.namespace)) return [];
  return survivorsIn(view, departed, account.namespace)?.filter(
    (each) => templateOf(each)?.serviceAccount === account.name,
  );
}
