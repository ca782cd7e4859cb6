// The commands that bring back what a rescue has saved. They are printed, since they can run only once the deletion has ended.
import { targetOf } from '../../../actions/action.ts';
import { jsonPatch, kubectl } from '../../../actions/command.ts';
import { type PatchOp, pointer, testUid } from '../../../actions/patches.ts';
import { backendOf, isDead } from '../../../admission/backend.ts';
import { type Command, invoke, pipe } from '../../../model/command.ts';
import { claimOf } from '../../../safety/disks.ts';
import { webhooksFor } from '../../../snapshot/admission.ts';
import { isBuiltInFinalizer } from '../../../snapshot/finalizers.ts';
import { idOf } from '../../../snapshot/object-index.ts';
import type { KubeObject } from '../../../snapshot/schema/object.ts';
import { Types } from '../../../snapshot/types.ts';
import type { View } from '../../../snapshot/view.ts';
import { count, label, listOf } from '../../../text/phrases.ts';
import { rebinding } from '../disks.ts';
import { isCustom } from '../obstacles.ts';
import type { Advice } from '../task.ts';
import { type Item, onShelf, type Saved, SECRETS_TEMPLATE } from './inventory.ts';

const MOST_NAMED = 10;

const apply = (path: string): Command => invoke('kubectl', 'apply', '--server-side', '-f', path);
const namesOf = (items: Item[]): string => listOf(items.map(label), MOST_NAMED);

/** The Secrets whose copy is seen in the holding namespace. */
export function copiedSecrets(
  view: View,
  { holding, items }: Pick<Saved, 'holding'> & { items: Item[] },
): Item[] {
  const secrets = onShelf(items, 'secrets');
  const home = secrets.length > 0 && view.fetch({ type: Types.namespace, name: holding });
  if (!home || home.deletionTimestamp) return [];
  return secrets.filter(({ type, name }) => {
    const ref = { type, namespace: holding, name };
    const copy = view.objects.get(ref) ?? view.fetch(ref);
    return copy && !copy.deletionTimestamp;
  });
}

/** The webhooks of a stopped operator refuse both the removal of its finalizers and the new objects. */
function webhookPolicies(view: View, held: KubeObject[]): (policy: string) => Command[] {
  const hooks = new Set(
    held.flatMap((object) =>
      (['CREATE', 'UPDATE', 'DELETE'] as const).flatMap((operation) =>
        webhooksFor(view, { object, operation }),
      ),
    ),
  );
  const dead = [...hooks].filter(
    ({ webhook }) => webhook.failsClosed && isDead(backendOf(view, webhook.service)),
  );
  return (value) =>
    dead.map(({ configuration, webhook, index }) =>
      jsonPatch(targetOf(view, configuration), [
        { op: 'test', path: pointer('webhooks', index, 'name'), value: webhook.name },
        { op: 'replace', path: pointer('webhooks', index, 'failurePolicy'), value },
      ]),
    );
}

/** Kubernetes' own finalizers on a custom resource only order its deletion, so they stay. */
function letGo(view: View, object: KubeObject): Command {
  const value = (object.finalizers ?? []).filter(isBuiltInFinalizer);
  const ops: PatchOp[] = [testUid(object.uid), { op: 'add', path: '/metadata/finalizers', value }];
  return jsonPatch(targetOf(view, object), ops);
}

function notRestored(view: View, { folder, items }: Saved, volumes: KubeObject[]): Advice[] {
  const restored = new Set(onShelf(items, '').map(idOf));
  const claims = new Set(
    volumes.flatMap((volume) => {
      const claim = volume.type === Types.volume && claimOf(volume);
      return claim && !restored.has(idOf(claim)) ? view.label(claim) : [];
    }),
  );
  const oneShots = onShelf(items, 'jobs');
  const owned = onShelf(items, 'owned').filter((item) => item.finalizers.length > 0 && isCustom(view, item));
  const snapshots = onShelf(items, 'volumes').filter(({ type }) => type === Types.volumeSnapshot);
  return [
    oneShots.length > 0 &&
      `Not restored, since they would run again, perhaps over the restored data: ${namesOf(oneShots)}. To apply one yourself, see ${folder}/jobs`,
    owned.length > 0 &&
      `Left for their owners to create again, without their status: ${namesOf(owned)}. See ${folder}/owned`,
    snapshots.length > 0 && `Not restored, since no snapshot was found to bind: ${namesOf(snapshots)}.`,
    claims.size > 0 &&
      `Not restored, being ephemeral or gone already: ${listOf([...claims], MOST_NAMED)}. Each volume is reserved for the next PVC of that name, which a StatefulSet or a pod of the same name creates. Otherwise create a PVC with that name.`,
  ].flatMap((text) => (text ? { text } : []));
}

/** `held` are the objects whose operator is stopped. */
export function restoreAdvice(view: View, saved: Saved, volumes: KubeObject[], held: KubeObject[]): Advice[] {
  const { container, folder, holding, items } = saved;
  // Of several volumes that name one PVC, its manifest tells the right one, even once the PVC has gone.
  const bound = new Map(items.flatMap((item) => (item.volume ? [[idOf(item), item.volume]] : [])));
  const own = volumes.filter((each) => (bound.get(idOf(claimOf(each) ?? each)) ?? each.name) === each.name);
  const { commands: rebind, doubts } = rebinding(view, own);
  const copies = copiedSecrets(view, saved);
  const content = onShelf(items, 'content');
  const setPolicy = webhookPolicies(view, held);
  const isHeld = new Set(held.map(({ uid }) => uid));
  const preparation = [
    setPolicy('Ignore').length > 0 && 'lets requests pass the webhooks that are down',
    held.length > 0 &&
      `removes the finalizers of ${listOf(held.map((each) => view.label(each)))}, so that no cleanup runs`,
  ].filter((text) => text !== false);
  const commands = [
    ...setPolicy('Ignore'),
    ...held.map((object) => letGo(view, object)),
    ...(view.objects.get(container)?.uid === container.uid
      ? [kubectl('wait', container, '--for=delete', '--timeout=10m')]
      : []),
    ...rebind,
    apply(folder),
    ...(container.type === Types.crd ? [kubectl('wait', container, '--for=condition=Established')] : []),
    ...(copies.length > 0
      ? [
          pipe(
            invoke(
              'kubectl',
              'get',
              'secrets',
              '-n',
              holding,
              '-o=go-template-file',
              '--template',
              `${folder}/${SECRETS_TEMPLATE}`,
            ),
            apply('-'),
          ),
        ]
      : []),
    ...(content.length > 0 ? [apply(`${folder}/content`)] : []),
    // An operator finds what it has made by the status. Where its cleanup may have run, that would mislead it.
    ...content
      .filter(({ uid, hasStatus }) => hasStatus && isHeld.has(uid))
      .map((item) =>
        kubectl('patch', item, '--subresource=status', '--type=merge', `--patch-file=${item.file}`),
      ),
    ...setPolicy('Fail'),
  ];
  const restored = count(onShelf(items, '').length + content.length + copies.length, 'object');
  return [
    ...notRestored(view, saved, own),
    ...doubts,
    {
      text: `To restore it with ${restored}, run these commands in order.${preparation.length > 0 ? ` This first ${listOf(preparation)}.` : ''}`,
      commands,
    },
  ];
}

export function copiesAdvice(view: View, saved: Saved): Advice[] {
  const copies = copiedSecrets(view, saved);
  if (copies.length === 0) return [];
  return [
    {
      text: `Namespace ${saved.holding} holds a copy of ${count(copies.length, 'Secret')}. Once the restored workloads run, delete the copy:`,
      commands: [invoke('kubectl', 'delete', 'namespace', saved.holding)],
    },
  ];
}
