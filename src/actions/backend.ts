import type { Backend } from '../admission/backend.ts';
import { Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import type { Fix } from './fix.ts';
import { scaleFix } from './workload.ts';

export function restoreBackendFix(view: View, backend: Backend, what: string): Fix {
  const idle = backend.workloads.find((workload) => workload.body?.workload?.replicas === 0);
  const closed =
    idle && view.objects.get({ type: Types.namespace, name: idle.namespace ?? '' })?.deletionTimestamp;
  return idle && !closed
    ? scaleFix(view, idle)
    : { summary: `Bring the backend of ${what} back.`, risk: 'repair' };
}
