import { kubectl } from '../../../actions/command.ts';
import { type Command, invoke, pipe, withArguments } from '../../../model/command.ts';
import { reachable } from '../../../model/traversal.ts';
import { claimOf } from '../../../safety/disks.ts';
import { idOf } from '../../../snapshot/object-index.ts';
import { ownedBy } from '../../../snapshot/ownership.ts';
import type { KubeObject } from '../../../snapshot/schema/object.ts';
import { Types } from '../../../snapshot/types.ts';
import type { View } from '../../../snapshot/view.ts';
import { count, listOf } from '../../../text/phrases.ts';
import { rebindPlan } from '../disks.ts';
import { isCustom } from '../obstacles.ts';
import type { Advice } from '../task.ts';
import { caveats, MAX_RESTORE_NAMES } from './caveats.ts';
import {
  detachCommands,
  failurePolicyCommands,
  removeFinalizersCommand,
  stoppedWebhooks,
} from './commands.ts';
import { type InventoryItem, inSubfolder, type SavedManifests, SECRETS_TEMPLATE } from './inventory.ts';
import type { Operators } from './operators.ts';

/** A separate field manager makes the restore conflict with, not overwrite, a Secret that kubectl created since. */
const OWN_MANAGER = '--field-manager=stuckctl-restore';

const apply = (...paths: string[]): Command =>
  invoke('kubectl', 'apply', '--server-side', ...paths.flatMap((path) => ['-f', path]));

/** Returns the Secrets that have a copy in the holding namespace. */
export function copiedSecrets(
  view: View,
  { holding, items }: Pick<SavedManifests, 'holding'> & { items: InventoryItem[] },
): InventoryItem[] {
  const secrets = inSubfolder(items, 'secrets');
  const holdingNamespace = secrets.length > 0 && view.fetch({ type: Types.namespace, name: holding });
  if (!holdingNamespace || holdingNamespace.deletionTimestamp) return [];
  return secrets.filter(({ type, name }) => {
    const ref = { type, namespace: holding, name };
    const copy = view.objects.get(ref) ?? view.fetch(ref);
    return copy && !copy.deletionTimestamp;
  });
}

/** Returns the restore commands. `unhandled` lists the finalizers of stopped operators, even on deleted objects. */
export function restoreAdvice(
  view: View,
  saved: SavedManifests,
  volumes: KubeObject[],
  unhandled: Operators['unhandled'],
): Advice[] {
  const { container, folder, holding, items } = saved;
  const waiting = [...unhandled].filter(([object]) => view.objects.get(object)?.uid === object.uid);
  const detached = detachCommands(
    view,
    saved,
    waiting.map(([object]) => object),
  );
  const staying = new Set([...reachable(detached.keys(), (each) => ownedBy(view, each))].map(idOf));
  // If several PVs name one PVC, the PVC's saved manifest identifies the right PV, even after the PVC is deleted.
  const bound = new Map(items.flatMap((item) => (item.volume ? [[idOf(item), item.volume]] : [])));
  const own = volumes.filter((each) => {
    const claim = idOf(claimOf(each) ?? each);
    return !staying.has(claim) && (bound.get(claim) ?? each.name) === each.name;
  });
  const { commands: rebind, doubts } = rebindPlan(view, own);

  const [all, content, copies] = [
    inSubfolder(items, ''),
    inSubfolder(items, 'content'),
    copiedSecrets(view, saved),
  ];
  const top = all.filter(
    ({ volume: name }) =>
      !name ||
      all.some((each) => each.type === Types.volume && each.name === name) ||
      !view.isAbsent({ type: Types.volume, name }),
  );
  const restored = [...top, ...content, ...copies];
  // An operator finds its resources through the status, so restore the status before any workload. Skip the status
  // if the cleanup may have run, because it would mislead the operator.
  const unhandledUids = new Set([...unhandled.keys()].map(({ uid }) => uid));
  const withStatus = content.filter(
    (item) => item.hasStatus && unhandledUids.has(item.uid) && isCustom(view, item),
  );
  const downWebhooks = stoppedWebhooks(view, saved, [
    ...unhandled.keys(),
    ...restored.map((item) => view.objects.get(item) ?? item),
  ]);
  const failClosed = downWebhooks.filter(({ webhook }) => webhook.failsClosed);
  const failOpen = downWebhooks.filter((each) => !failClosed.includes(each));
  const template = ['-o=go-template-file', '--template', `${folder}/${SECRETS_TEMPLATE}`];
  const commands = [
    ...failurePolicyCommands(view, failClosed, 'Ignore'),
    ...detached.values(),
    ...waiting.map(([object, finalizers]) => removeFinalizersCommand(view, object, finalizers)),
    view.objects.get(container)?.uid === container.uid &&
      kubectl('wait', container, '--for=delete', '--timeout=10m'),
    ...rebind,
    top.length < all.length ? apply(saved.file, ...top.map(({ file }) => file)) : apply(folder),
    container.type === Types.crd && kubectl('wait', container, '--for=condition=Established'),
    copies.length > 0 &&
      pipe(
        invoke('kubectl', 'get', 'secrets', '-n', holding, ...template),
        withArguments(apply('-'), OWN_MANAGER),
      ),
    ...withStatus.flatMap((item) => [
      apply(item.file),
      kubectl('patch', item, '--subresource=status', '--type=merge', `--patch-file=${item.file}`),
    ]),
    content.length > withStatus.length && apply(`${folder}/content`),
    ...failurePolicyCommands(view, failClosed, 'Fail'),
  ].filter((each) => each !== false);
  const texts = [
    `To restore the ${container.kind} and ${count(restored.length, 'object')}, run these commands in order.`,
    failClosed.length && 'The commands bypass the webhooks that are down until the objects are restored.',
    failOpen.length &&
      `If an earlier attempt set failurePolicy to Ignore on webhook ${listOf(failOpen.map(({ webhook }) => webhook.name))}, set it back to Fail afterwards.`,
    detached.size &&
      `The commands remove the owner reference from ${view.labels([...detached.keys()], MAX_RESTORE_NAMES)}, to prevent garbage collection.`,
    withStatus.some((item) => !view.objects.get(item)) &&
      'Skip the status patch for any object that its operator has cleaned up.',
    waiting.length &&
      `The commands remove the operator's finalizers from ${view.labels(
        waiting.map(([object]) => object),
        MAX_RESTORE_NAMES,
      )}, so that no cleanup runs.`,
  ];
  return [
    ...caveats(view, saved, own, restored),
    ...doubts,
    { text: texts.filter(Boolean).join(' '), commands },
  ];
}

export function copiesAdvice(view: View, saved: SavedManifests): Advice[] {
  const copies = copiedSecrets(view, saved);
  if (copies.length === 0) return [];
  return [
    {
      text: `Namespace ${saved.holding} contains a copy of ${count(copies.length, 'Secret')}. Delete that namespace once the restored workloads are running:`,
      commands: [invoke('kubectl', 'delete', 'namespace', saved.holding)],
    },
  ];
}
