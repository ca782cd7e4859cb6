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
import { rebinding } from '../disks.ts';
import { isCustom } from '../obstacles.ts';
import type { Advice } from '../task.ts';
import { caveats, MOST_NAMED } from './caveats.ts';
import { type Item, onShelf, type Saved, SECRETS_TEMPLATE } from './inventory.ts';
import type { Operators } from './operators.ts';
import { detaching, letGo, setPolicy, stoppedWebhooks } from './release.ts';

/** With kubectl's own name, an apply would overwrite a Secret that kubectl has created since, where this one conflicts. */
const OWN_MANAGER = '--field-manager=stuckctl-restore';

const apply = (...paths: string[]): Command =>
  invoke('kubectl', 'apply', '--server-side', ...paths.flatMap((path) => ['-f', path]));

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

/** `held` has the finalizers whose operator is stopped. An earlier attempt may have let some of their objects go. */
export function restoreAdvice(
  view: View,
  saved: Saved,
  volumes: KubeObject[],
  held: Operators['held'],
): Advice[] {
  const { container, folder, holding, items } = saved;
  const waiting = [...held].filter(([object]) => view.objects.get(object)?.uid === object.uid);
  const detached = detaching(
    view,
    saved,
    waiting.map(([object]) => object),
  );
  const staying = new Set([...reachable(detached.keys(), (each) => ownedBy(view, each))].map(idOf));
  // Of several volumes that name one PVC, its manifest tells the right one, even once the PVC has gone.
  const bound = new Map(items.flatMap((item) => (item.volume ? [[idOf(item), item.volume]] : [])));
  const own = volumes.filter((each) => {
    const claim = idOf(claimOf(each) ?? each);
    return !staying.has(claim) && (bound.get(claim) ?? each.name) === each.name;
  });
  const { commands: rebind, doubts } = rebinding(view, own);

  const [all, content, copies] = [onShelf(items, ''), onShelf(items, 'content'), copiedSecrets(view, saved)];
  const top = all.filter(
    ({ volume: name }) =>
      !name ||
      all.some((each) => each.type === Types.volume && each.name === name) ||
      !view.isAbsent({ type: Types.volume, name }),
  );
  const restored = [...top, ...content, ...copies];
  // An operator finds what it has made by the status, so that is back before any workload. Where its cleanup may have
  // run, the status would mislead it.
  const isHeld = new Set([...held.keys()].map(({ uid }) => uid));
  const withStatus = content.filter((item) => item.hasStatus && isHeld.has(item.uid) && isCustom(view, item));
  const dead = stoppedWebhooks(view, saved, [
    ...held.keys(),
    ...restored.map((item) => view.objects.get(item) ?? item),
  ]);
  const closed = dead.filter(({ webhook }) => webhook.failsClosed);
  const open = dead.filter((each) => !closed.includes(each));
  const template = ['-o=go-template-file', '--template', `${folder}/${SECRETS_TEMPLATE}`];
  const commands = [
    ...setPolicy(view, closed, 'Ignore'),
    ...detached.values(),
    ...waiting.map(([object, finalizers]) => letGo(view, object, finalizers)),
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
    ...setPolicy(view, closed, 'Fail'),
  ].filter((each) => each !== false);
  const texts = [
    `To restore it with ${count(restored.length, 'object')}, run these commands in order.`,
    closed.length && 'They let requests pass the webhooks that are down, until the objects are back.',
    open.length &&
      `If an earlier attempt set failurePolicy to Ignore on webhook ${listOf(open.map(({ webhook }) => webhook.name))}, set it back to Fail afterwards.`,
    detached.size &&
      `They remove the owner reference from ${view.labels([...detached.keys()], MOST_NAMED)}, which then stay.`,
    withStatus.some((item) => !view.objects.get(item)) &&
      'Skip the status patch of an object that its operator has cleaned up.',
    waiting.length &&
      `They remove the operator's finalizers from ${view.labels(
        waiting.map(([object]) => object),
        MOST_NAMED,
      )}, so that no cleanup runs.`,
  ];
  return [
    ...caveats(view, saved, own, restored),
    ...doubts,
    { text: texts.filter(Boolean).join(' '), commands },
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
