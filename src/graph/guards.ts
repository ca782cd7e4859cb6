import { isInRange } from '../model/cidr.ts';
import { Finalizers } from '../snapshot/finalizers.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { usersOf } from '../snapshot/storage.ts';
import { Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import { referrersOf } from './links.ts';

/** A built-in finalizer that protects an object while other objects use it. */
export interface Guard {
  /** The types to read to find the object's users, the most common first. */
  reads: [string, ...string[]];
  /** Returns the objects that use this one; undefined if the necessary types were not read. */
  users(view: View, object: KubeObject): KubeObject[] | undefined;
}

const GUARDS = new Map<string, Guard>([
  [
    Finalizers.claim,
    {
      reads: [Types.pod],
      users: (view, claim) =>
        known(usersOf(view, claim), view.bodies(Types.pod, claim.namespace).coverage !== 'none'),
    },
  ],
  [Finalizers.attributesClass, { reads: [Types.claim, Types.volume], users: volumesOfClass }],
  [Finalizers.resourceClaim, { reads: [Types.pod], users: consumersOf }],
  [Finalizers.podGroup, { reads: [Types.pod], users: activePodsOf }],
  [Finalizers.serviceCidr, { reads: [Types.service, Types.ipAddress, Types.serviceCidr], users: servicesIn }],
]);

export function guardOf(finalizer: string): Guard | undefined {
  return GUARDS.get(finalizer);
}

function known(users: KubeObject[], complete: boolean): KubeObject[] | undefined {
  return users.length > 0 || complete ? users : undefined;
}

/** A PVC or PV uses the class in its spec. A PVC also uses its current class and the class it is changing to. */
function volumesOfClass(view: View, attributesClass: KubeObject): KubeObject[] | undefined {
  const types = [Types.claim, Types.volume];
  const read = types.map((type) => view.bodies(type).coverage !== 'none');
  return known(referrersOf(view, attributesClass, ...types), read.every(Boolean));
}

function activePodsOf(view: View, group: KubeObject): KubeObject[] | undefined {
  const { coverage } = view.bodies(Types.pod, group.namespace);
  const pods = referrersOf(view, group, Types.pod);
  return known(
    pods.filter((pod) => !hasFinished(pod)),
    coverage !== 'none',
  );
}

export const hasFinished = ({ body }: KubeObject): boolean =>
  ['Succeeded', 'Failed'].includes(body?.pod?.phase ?? '');

function consumersOf(view: View, claim: KubeObject): KubeObject[] | undefined {
  const reserved = claim.body?.references?.filter(({ path }) => path === 'status.reservedFor');
  const users = (reserved ?? []).flatMap(({ kind, group = '', name }) => {
    const type = group ? `${kind}.${group}` : kind;
    return view.objects.get({ type, namespace: claim.namespace, name }) ?? [];
  });
  return known(
    users,
    !!reserved && (reserved.length === 0 || view.coverage(Types.pod, claim.namespace) !== 'none'),
  );
}

/** Returns the Services with an IP that no other ServiceCIDR covers. An IPAddress is named after its address. */
function servicesIn(view: View, range: KubeObject): KubeObject[] | undefined {
  const ranges = view.bodies(Types.serviceCidr).items;
  if (!range.body?.cidrs || view.coverage(Types.ipAddress) === 'none') return undefined;
  const others = ranges.filter((other) => other !== range);
  const addresses = view.objects.select(
    Types.ipAddress,
    undefined,
    ({ name }) => covers(range, name) && !others.some((other) => covers(other, name)),
  );
  if (addresses.length > 0) view.bodies(Types.ipAddress);
  const users = addresses.map((address) => {
    const [parent] = address.body?.references ?? [];
    const { namespace, name = '' } = parent ?? {};
    return (
      (parent?.kind === Types.service && view.objects.get({ type: Types.service, namespace, name })) ||
      address
    );
  });
  return [...new Set(users)];
}

function covers({ body }: KubeObject, address: string): boolean {
  return (body?.cidrs ?? []).some((cidr) => isInRange(address, cidr));
}
