import { kubectl } from '../../actions/command.ts';
import { listCommand } from '../../actions/fetching.ts';
import type { Fix } from '../../actions/fix.ts';
import { deleteByHand } from '../../actions/fix.ts';
import { guardOf } from '../../graph/guards.ts';
import { script } from '../../model/command.ts';
import { Finalizers } from '../../snapshot/finalizers.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import { Types } from '../../snapshot/types.ts';
import { listOf } from '../../text/phrases.ts';
import type { Draft } from '../finding.ts';
import type { BuiltInHold, LiveBlocker } from '../subjects.ts';

/** None of them deletes a claim or a Service: a disk, or an address that clients know, would go with it. */
const WAYS_OUT = new Map<string, { how: string; fixes: (user: KubeObject) => Fix[] }>([
  [
    Finalizers.attributesClass,
    {
      how: 'names the class',
      fixes: (user) => [
        {
          summary:
            'Set volumeAttributesClassName of each PVC to another class. Its volume follows, and keeps its data.',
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
  [
    Finalizers.resourceClaim,
    {
      how: 'is in its status.reservedFor',
      fixes: (user) => [
        { summary: 'Leave it: the deletion ends when its consumers do.', risk: 'repair' },
        {
          summary: 'Delete the consumer if it is no longer needed.',
          risk: 'data-loss',
          loses: 'The work that it does with the device.',
          ...deleteByHand([user]),
        },
      ],
    },
  ],
]);

export function guardedFor({ view, object: user, waiter, edge }: LiveBlocker): Draft | undefined {
  const way = edge === 'used-by' && waiter.finalizers?.map((name) => WAYS_OUT.get(name)).find(Boolean);
  if (!way) return undefined;
  return {
    key: waiter.uid,
    confidence: 'confirmed',
    summary: `${view.label(user)} still uses ${view.label(waiter)}.`,
    subject: view.nameOf(user),
    evidence: [],
    details: [{ text: `${view.label(user)} ${way.how}.`, source: view.label(user) }],
    fixes: way.fixes(user),
  };
}

/** Such a finalizer has one reason to stay, so that is the best guess where its users were not read. */
export function guardedForUnseen({ view, object, finalizer }: BuiltInHold): Draft | undefined {
  const guard = guardOf(finalizer);
  if (!guard || guard.users(view, object)) return undefined;
  const [type] = guard.reads;
  const { kind } = view.nameOf({ type, name: '' });
  const suspects = view.objects.select(type, object.namespace, ({ body }) => !body?.pod);
  const names = listOf(suspects.map((each) => view.label(each)));
  return {
    key: object.uid,
    confidence: 'possible',
    summary: `A ${kind} probably still uses ${view.label(object)}.`,
    subject: view.nameOf(object),
    evidence: [
      {
        text: `${finalizer} stays for as long as one does, and what would show which was not read.`,
        source: 'coverage',
      },
      ...(names
        ? [{ text: `It could be ${names.replace(/ and (?!\d+ more)/, ' or ')}.`, source: type }]
        : []),
    ],
    fixes: [
      {
        summary: `Find that ${kind}${finalizer === Finalizers.claim ? ' under "Used By"' : ''}, or fetch them all and diagnose those together with this object.`,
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
