import { targetOf } from '../../actions/action.ts';
import { jsonPatch } from '../../actions/command.ts';
import { type PatchOp, pointer } from '../../actions/patches.ts';
import { groupBy } from '../../model/group-by.ts';
import { allWebhooks } from '../../snapshot/admission.ts';
import { templateOf } from '../../snapshot/facts.ts';
import type { Named } from '../../snapshot/schema/body.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import { selects } from '../../snapshot/selector.ts';
import { Types } from '../../snapshot/types.ts';
import type { View } from '../../snapshot/view.ts';
import { listOf, qualifiedName } from '../../text/phrases.ts';
import type { LeftoverCandidate } from './candidate.ts';
import type { DeletedSet } from './deleted-set.ts';
import { anyRemainingWorkload } from './remaining-workloads.ts';

/** Returns true if the Service still selects a pod or workload, or may. */
export function isServing(view: View, deleted: DeletedSet, service: KubeObject): boolean {
  const matchLabels = view.fetch(service)?.body?.service?.selector;
  return (
    !matchLabels ||
    anyRemainingWorkload(view, deleted, service.namespace, (each) =>
      selects({ matchLabels }, templateOf(each)?.labels),
    )
  );
}

/** Returns the name of the Service, or of the workload behind it, that was deleted with the target. */
export function deletedBackendOf(
  view: View,
  deleted: DeletedSet,
  service: Named | undefined,
): string | undefined {
  if (!service) return undefined;
  const ref = { type: Types.service, ...service };
  const object = view.objects.get(ref);
  if (!object || deleted.has(object))
    return deleted.hasRef(ref) ? `Service ${qualifiedName(service)}` : undefined;
  const near = deleted.workloads.filter(({ namespace }) => namespace === service.namespace);
  if (near.length === 0 || isServing(view, deleted, object)) return undefined;
  const matchLabels = object.body?.service?.selector;
  const workload = near.find(({ body }) => selects({ matchLabels }, body?.workload?.template.labels));
  return workload && view.label(workload);
}

function webhooks(view: View, deleted: DeletedSet): LeftoverCandidate[] {
  const dead = allWebhooks(view).flatMap((each) => {
    const backend = deletedBackendOf(view, deleted, each.webhook.service);
    return backend ? { ...each, backend } : [];
  });
  return [...groupBy(dead, ({ configuration }) => configuration)].map(([object, own]) => {
    const harm = own.some(({ webhook }) => webhook.failsClosed) ? ' Matching requests are rejected.' : '';
    const backends = [...new Set(own.map(({ backend }) => backend))];
    const backendText = `${listOf(backends)}, which ${backends.length > 1 ? 'are' : 'is'} deleted with the target.${harm}`;
    if (own.length === object.body?.webhooks?.length) return { object, reason: `Calls only ${backendText}` };
    const patch = own.toReversed().flatMap(({ webhook, index }): PatchOp[] => [
      { op: 'test', path: pointer('webhooks', index, 'name'), value: webhook.name },
      { op: 'remove', path: pointer('webhooks', index) },
    ]);
    const reason = `${own.length > 1 ? 'Webhooks' : 'Webhook'} ${listOf(own.map(({ webhook }) => webhook.name))} ${own.length > 1 ? 'call' : 'calls'} ${backendText} The other webhooks are kept.`;
    return { object, reason, part: jsonPatch(targetOf(view, object), patch) };
  });
}

/** Returns the webhook configurations and APIServices whose backend was deleted. */
export function withoutBackend(view: View, deleted: DeletedSet): LeftoverCandidate[] {
  return [
    ...webhooks(view, deleted),
    ...view.bodies(Types.apiService).items.flatMap((object) => {
      const backend = deletedBackendOf(view, deleted, object.body?.apiService?.service);
      const reason = `Served by ${backend}, which is deleted with the target. This APIService blocks every namespace deletion.`;
      return backend ? { object, reason } : [];
    }),
  ];
}
