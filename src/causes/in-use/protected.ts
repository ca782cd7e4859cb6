import { kubectl } from '../../actions/command.ts';
import { listCommand } from '../../actions/fetch-commands.ts';
import type { Fix } from '../../actions/fix.ts';
import { guardOf } from '../../graph/guards.ts';
import { script } from '../../model/command.ts';
import { Finalizers } from '../../snapshot/finalizers.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import { Types } from '../../snapshot/types.ts';
import { label, listOf } from '../../text/phrases.ts';
import type { Draft } from '../finding.ts';
import type { LiveBlocker, PendingBuiltInFinalizer } from '../subjects.ts';
import { waitOrFix } from './blocker.ts';
import { deleteUsersFix } from './referenced.ts';

/**
 * Evidence and fixes by protection finalizer. No fix deletes a PVC or Service, which would lose a disk or an address
 * that clients use. An entry without `fixes` is for a pod, which finishes by itself.
 */
const PROTECTION_FIXES = new Map<string, { how: string; fixes?: (user: KubeObject) => Fix[] }>([
  [
    Finalizers.attributesClass,
    {
      how: 'uses the VolumeAttributesClass',
      fixes: (user) => [
        {
          summary:
            'Set volumeAttributesClassName of each PVC to another class. The PV is updated and keeps its data.',
          risk: 'repair',
          command: user.type === Types.claim ? kubectl('edit', user) : undefined,
        },
      ],
    },
  ],
  [
    Finalizers.serviceCidr,
    {
      how: 'has an address in the range that no other ServiceCIDR covers',
      fixes: (user) => [
        {
          summary:
            'Create another ServiceCIDR that covers these addresses, or move the Services to new ones.',
          risk: 'repair',
          command: kubectl('get', user, '-o', 'wide'),
        },
      ],
    },
  ],
  [Finalizers.resourceClaim, { how: "is in the ResourceClaim's status.reservedFor" }],
  [Finalizers.podGroup, { how: 'is in the PodGroup, and has not finished' }],
]);

export function protectedInUse({ view, object: user, waiter, edge }: LiveBlocker): Draft | undefined {
  const protection =
    edge === 'used-by' && waiter.finalizers?.map((name) => PROTECTION_FIXES.get(name)).find(Boolean);
  if (!protection) return undefined;
  const advice = protection.fixes ? undefined : waitOrFix(view, user);
  return {
    key: waiter.uid,
    confidence: 'confirmed',
    summary: `${view.label(user)} still uses ${view.label(waiter)}.`,
    subject: view.nameOf(user),
    evidence: [],
    details: [
      { text: `${view.label(user)} ${protection.how}.`, source: view.label(user) },
      ...(advice?.evidence ?? []),
    ],
    fixes: advice ? [advice.fix, deleteUsersFix([user])] : (protection.fixes?.(user) ?? []),
  };
}

/** A PV's Bound phase shows that its PVC exists, even if PVCs were not read. */
export function boundToUnreadClaim({ view, object, finalizer }: PendingBuiltInFinalizer): Draft | undefined {
  const { phase, claim } = object.body?.volume ?? {};
  if (finalizer !== Finalizers.volume || phase !== 'Bound' || !claim) return undefined;
  if (view.coverage(Types.claim, claim.namespace) === 'whole') return undefined;
  const subject = { kind: 'PersistentVolumeClaim', namespace: claim.namespace, name: claim.name };
  return {
    key: object.uid,
    confidence: 'likely',
    summary: `${label(subject)} still uses ${view.label(object)}.`,
    subject,
    evidence: [{ text: 'The PV is Bound to the PVC, which was not read.', source: view.label(object) }],
    fixes: [
      {
        summary: 'Check "Used By" of the PVC. The PV is deleted only after the PVC.',
        risk: 'repair',
        prepares: true,
        command: kubectl('describe', { type: Types.claim, ...claim }),
      },
    ],
  };
}

/** A protection finalizer remains for only one reason, so assume that reason if its users were not read. */
export function protectedWithUnreadUsers({
  view,
  object,
  finalizer,
}: PendingBuiltInFinalizer): Draft | undefined {
  const guard = guardOf(finalizer);
  if (!guard || guard.users(view, object)) return undefined;
  const [type] = guard.reads;
  const { kind } = view.nameOf({ type, name: '' });
  const suspects = view.objects.select(type, object.namespace, ({ body }) => !body?.pod);
  const names = listOf(suspects.map((each) => view.label(each)));
  return {
    key: object.uid,
    confidence: 'possible',
    summary: `A ${kind} may still use ${view.label(object)}.`,
    subject: view.nameOf(object),
    evidence: [
      {
        text: `${finalizer} remains while any ${kind} uses the object. The ${kind} objects were not fully read.`,
        source: 'coverage',
      },
      ...(names
        ? [{ text: `The blocker could be ${names.replace(/ and (?!\d+ more)/, ' or ')}.`, source: type }]
        : []),
    ],
    fixes: [
      {
        summary: `Find the ${kind}${finalizer === Finalizers.claim ? ' under "Used By"' : ''}, or dump all ${kind} objects and diagnose them with this object.`,
        risk: 'repair',
        prepares: true,
        command: script([
          ...(object.namespace ? [kubectl('describe', object)] : []),
          listCommand(view, guard.reads, object.namespace),
        ]),
      },
    ],
  };
}
