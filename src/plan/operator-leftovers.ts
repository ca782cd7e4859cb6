import { backendOf } from '../admission/backend.ts';
import { type Attribution, attribute } from '../attribution/attribution.ts';
import { crdOf } from '../attribution/identity.ts';
import { deletedControllerName } from '../attribution/verdict-evidence.ts';
import { traitsOf } from '../causes/registry.ts';
import type { Diagnosis } from '../diagnosis/diagnose.ts';
import { allWebhooks } from '../snapshot/admission.ts';
import type { Named } from '../snapshot/schema/body.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import { DeletedSet } from './leftovers/deleted-set.ts';
import { dropStillNeeded, leftoverBindings, leftoverRoles } from './leftovers/rbac.ts';
import { isManagedByKubernetes } from './leftovers/still-needed.ts';
import type { Step } from './step.ts';

/** Returns the leftovers of the missing operators whose finalizers a step removes. They are listed, never deleted. */
export function operatorLeftoversOf({ view, graph }: Diagnosis, { chainEnds }: Step): KubeObject[] {
  const blocked = new Set(chainEnds);
  const attributions = graph.blockages.flatMap(({ finding, chainEnd, finalizer }) =>
    finalizer && blocked.has(chainEnd) && traitsOf(finding).permitsRemoval
      ? attribute(view, chainEnd, finalizer)
      : [],
  );
  return [...new Set(attributions)].flatMap((each) => leftBy(view, each));
}

function leftBy(view: View, { inquiry, known }: Attribution): KubeObject[] {
  const departed = deletedControllerName(view, known);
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
  const departed = new DeletedSet({ view, deletions: new Set(object && [object]), named: [ref], kept: [] });
  const candidates = [...leftoverBindings(view, departed), ...leftoverRoles(view, departed)];
  return dropStillNeeded(view, departed, candidates).flatMap(({ object }) =>
    isManagedByKubernetes(object) ? [] : object,
  );
}
