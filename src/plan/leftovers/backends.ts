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
import type { Departed } from './departed.ts';
import { anySurvivor } from './survivors.ts';
import type { Suspect } from './suspect.ts';

/** Whether a Service still leads to something, or may. */
export function isServing(view: View, departed: Departed, service: KubeObject): boolean {
  const matchLabels = view.fetch(service)?.body?.service?.selector;
  return (
    !matchLabels ||
    anySurvivor(view, departed, service.namespace, (each) =>
      selects({ matchLabels }, templateOf(each)?.labels),
    )
  );
}

/** What went of the backend behind a Service, if it went with the target. */
export function lostBackend(view: View, departed: Departed, service: Named | undefined): string | undefined {
  if (!service) return undefined;
  const ref = { type: Types.service, ...service };
  const object = view.objects.get(ref);
  if (!object || departed.takes(object))
    return departed.took(ref) ? `Service ${qualifiedName(service)}` : undefined;
  const near = departed.workloads.filter(({ namespace }) => namespace === service.namespace);
  if (near.length === 0 || isServing(view, departed, object)) return undefined;
  const matchLabels = object.body?.service?.selector;
  const workload = near.find(({ body }) => selects({ matchLabels }, body?.workload?.template.labels));
  return workload && view.label(workload);
}

function webhooks(view: View, departed: Departed): Suspect[] {
  const dead = allWebhooks(view).flatMap((each) => {
    const backend = lostBackend(view, departed, each.webhook.service);
    return backend ? { ...each, backend } : [];
  });
  return [...groupBy(dead, ({ configuration }) => configuration)].map(([object, own]) => {
    const harm = own.some(({ webhook }) => webhook.failsClosed) ? ' Matching requests are rejected.' : '';
    const went = `${listOf([...new Set(own.map(({ backend }) => backend))])}, which went with the target.${harm}`;
    if (own.length === object.body?.webhooks?.length) return { object, reason: `It calls only ${went}` };
    const patch = own.toReversed().flatMap(({ webhook, index }): PatchOp[] => [
      { op: 'test', path: pointer('webhooks', index, 'name'), value: webhook.name },
      { op: 'remove', path: pointer('webhooks', index) },
    ]);
    const reason = `For ${listOf(own.map(({ webhook }) => webhook.name))} it calls ${went} Its other webhooks stay.`;
    return { object, reason, part: jsonPatch(targetOf(view, object), patch) };
  });
}

/** The webhook configurations and APIServices whose backend went. */
export function withoutBackend(view: View, departed: Departed): Suspect[] {
  return [
    ...webhooks(view, departed),
    ...view.bodies(Types.apiService).items.flatMap((object) => {
      const backend = lostBackend(view, departed, object.body?.apiService?.service);
      const reason = `${backend} served it, and went with the target. No namespace can be deleted while it stays.`;
      return backend ? { object, reason } : [];
    }),
  ];
}
