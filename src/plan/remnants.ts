import { backendOf } from '../admission/backend.ts';
import { type Attribution, attribute } from '../attribution/attribution.ts';
import { departedOf } from '../attribution/grounds.ts';
import { crdOf } from '../attribution/identity.ts';
import { traitsOf } from '../causes/registry.ts';
import type { Diagnosis } from '../diagnosis/diagnose.ts';
import { allWebhooks } from '../snapshot/admission.ts';
import type { Named } from '../snapshot/schema/body.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import { bindingsOfDeparted, rolesOfDeparted, unneeded } from './leftovers/accounts.ts';
import { Departed } from './leftovers/departed.ts';
import { isOfKubernetes } from './leftovers/spared.ts';
import type { Step } from './step.ts';

/** Returns the leftovers of the missing operators whose finalizers a step removes. They are listed, never deleted. */
export function remnantsOf({ view, graph }: Diagnosis, { holders }: Step): KubeObject[] {
  const held = new Set(holders);
  const attributions = graph.blockages.flatMap(({ finding, holder, finalizer }) =>
    finalizer && held.has(holder) && traitsOf(finding).permitsRemoval
      ? attribute(view, holder, finalizer)
      : [],
  );
  return [...new Set(attributions)].flatMap((each) => leftBy(view, each));
}

function leftBy(view: View, { inquiry, known }: Attribution): KubeObject[] {
  const departed = departedOf(view, known);
  const [trace] = known.traces;
  const idle = trace?.account?.health.state === 'gone' ? trace.account.principal.account : undefined;
  const account =
    departed?.kind === 'ServiceAccount' ? { namespace: departed.namespace ?? '', name: departed.name } : idle;
  const webhooks = allWebhooks(view).filter(
    ({ webhook: { service } }) =>
      service && service.namespace === departed?.namespace && backendOf(view, service).state === 'gone',
  );
  return [
    ...(account
      ? [view.objects.get({ type: Types.serviceAccount, ...account }), ...rbacOf(view, account)]
      : []),
    ...(trace?.firm ? trace.leases : []),
    ...webhooks.map(({ configuration }) => configuration),
    inquiry.native ? crdOf(view, inquiry) : undefined,
  ].filter((object) => !!object);
}

/** Returns the bindings and roles that only this ServiceAccount uses. */
function rbacOf(view: View, account: Named): KubeObject[] {
  const ref = { type: Types.serviceAccount, ...account };
  const object = view.objects.get(ref);
  const departed = new Departed({ view, going: new Set(object && [object]), named: [ref], kept: [] });
  const suspects = [...bindingsOfDeparted(view, departed), ...rolesOfDeparted(view, departed)];
  return unneeded(view, departed, suspects).flatMap(({ object }) => (isOfKubernetes(object) ? [] : object));
}
