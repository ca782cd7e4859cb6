// The commands that let a stopped operator's objects finish deleting without their cleanup.
import { targetOf } from '../../../actions/action.ts';
import { jsonPatch, kubectl } from '../../../actions/command.ts';
import { type PatchOp, pointer, testUid } from '../../../actions/patches.ts';
import { backendOf } from '../../../admission/backend.ts';
import type { Command } from '../../../model/command.ts';
import { groupBy } from '../../../model/group-by.ts';
import { type ConfiguredWebhook, webhooksFor } from '../../../snapshot/admission.ts';
import { ownedBy } from '../../../snapshot/ownership.ts';
import type { KubeObject } from '../../../snapshot/schema/object.ts';
import { Types } from '../../../snapshot/types.ts';
import type { View } from '../../../snapshot/view.ts';
import { isCustom } from '../obstacles.ts';
import type { SavedManifests } from './inventory.ts';

/** Returns the webhooks of stopped operators. They reject both the finalizer removal and the restored objects. */
export function stoppedWebhooks(
  view: View,
  { container }: SavedManifests,
  objects: KubeObject[],
): ConfiguredWebhook[] {
  const operations = ['CREATE', 'UPDATE', 'DELETE'] as const;
  const hooks = objects.flatMap((object) =>
    operations.flatMap((operation) => webhooksFor(view, { object, operation })),
  );
  return [...new Set(hooks)].filter(({ webhook: { service } }) => {
    const { state, workloads } = backendOf(view, service);
    const isAtZero = workloads.length > 0 && workloads.every(({ body }) => body?.workload?.replicas === 0);
    return state === 'gone' || isAtZero || service?.namespace === container.name;
  });
}

export function failurePolicyCommands(view: View, hooks: ConfiguredWebhook[], value: string): Command[] {
  return [...groupBy(hooks, ({ configuration }) => configuration)].map(([configuration, own]) =>
    jsonPatch(
      targetOf(view, configuration),
      own.flatMap(({ webhook, index }): PatchOp[] => [
        { op: 'test', path: pointer('webhooks', index, 'name'), value: webhook.name },
        { op: 'replace', path: pointer('webhooks', index, 'failurePolicy'), value },
      ]),
    ),
  );
}

/** Returns the command that removes the finalizers. A built-in kind's list changes meanwhile, so is not replaced. */
export function removeFinalizersCommand(view: View, object: KubeObject, finalizers: Set<string>): Command {
  const [target, { uid }] = [targetOf(view, object), object];
  if (!isCustom(view, object))
    return kubectl(
      'patch',
      target,
      '-p',
      JSON.stringify({ metadata: { uid, '$deleteFromPrimitiveList/finalizers': [...finalizers] } }),
    );
  const value = (object.finalizers ?? []).filter((name) => !finalizers.has(name));
  return jsonPatch(target, [testUid(uid), { op: 'add', path: '/metadata/finalizers', value }]);
}

/** Returns the commands that detach the dependents of a CRD's instances, so that the garbage collector keeps them. */
export function detachCommands(
  view: View,
  { container }: SavedManifests,
  owners: KubeObject[],
): Map<KubeObject, Command> {
  const dependents = container.type === Types.crd ? owners.flatMap((owner) => ownedBy(view, owner)) : [];
  return new Map(
    dependents
      .filter((each) => each.type !== container.name && !each.deletionTimestamp)
      .map((each) => {
        const ops = (each.owners ?? []).flatMap(({ uid }, index): PatchOp[] => {
          const path = pointer('metadata', 'ownerReferences', index);
          return owners.some((owner) => owner.uid === uid)
            ? [
                { op: 'remove', path },
                { op: 'test', path: `${path}/uid`, value: uid },
              ]
            : [];
        });
        // Remove from the end, so that the other indexes stay valid.
        return [each, jsonPatch(targetOf(view, each), ops.reverse())];
      }),
  );
}
