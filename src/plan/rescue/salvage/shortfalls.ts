import { invoke } from '../../../model/command.ts';
import { isRetained, isVolume } from '../../../safety/disks.ts';
import { isInEveryNamespace } from '../../../snapshot/content.ts';
import type { KubeObject } from '../../../snapshot/schema/object.ts';
import { Types } from '../../../snapshot/types.ts';
import type { View } from '../../../snapshot/view.ts';
import { label, listOf } from '../../../text/phrases.ts';
import { isCustom, whyNotWhole } from '../obstacles.ts';
import type { Advice } from '../task.ts';
import { type Inventory, type Item, onShelf, type Saved } from './inventory.ts';
import { mayDestroy } from './operators.ts';
import { copiedSecrets } from './restore.ts';

const said = (...texts: (string | false | undefined)[]): Advice[] =>
  texts.flatMap((text) => (text ? { text } : []));

/** What was read once, and has gone before it was safe. */
export function lossesOf(view: View, { captured }: Inventory, saved: Saved): Advice[] {
  const gone = saved.items.filter((item) => view.objects.get(item)?.uid !== item.uid && view.isAbsent(item));
  const cleaned = gone.filter(
    (item) =>
      item.finalizers.some((name) => mayDestroy(view, item, name)) && isCustom(view, item) && !isVolume(item),
  );
  const volumes = gone.filter(isVolume);
  const kept = new Set([...copiedSecrets(view, saved), ...(captured?.items ?? [])].map(({ uid }) => uid));
  const secrets = onShelf(saved.items, 'secrets').filter(({ uid }) => !kept.has(uid));
  return said(
    cleaned.length > 0 &&
      `Gone since the save: ${listOf(cleaned.map(label))}. Unless you removed the finalizers, the operator has cleaned up, and a manifest does not bring that data back.`,
    volumes.length > 0 &&
      `Gone since the save, perhaps with the data: ${listOf(volumes.map(label))}. The handles are in the manifests under ${saved.folder}`,
    secrets.length > 0 && `The values of ${listOf(secrets.map(label))} are lost: there is no copy.`,
  );
}

/** What may be there, and is not saved whole. A type that no reading could list is a gap in the coverage instead. */
export function unsavedOf(view: View, { captured }: Inventory): Advice[] {
  const { unread = [], items = [], container } = captured ?? {};
  const namespace = container?.type === Types.namespace ? container.name : undefined;
  const failed = unread.filter((type) => type === Types.secret || view.coverage(type, namespace) !== 'none');
  const partial = new Set(
    [...new Set(items.map(({ type }) => type))].map((type) => whyNotWhole(view, { type, name: '' })),
  );
  return said(failed.length > 0 && `${listOf(failed)} could not be read, and are not saved.`, ...partial);
}

export function notCopied(view: View, { captured }: Inventory): Advice[] {
  const copied = new Set(captured && copiedSecrets(view, captured));
  const secrets = onShelf(captured?.items ?? [], 'secrets').filter((item) => !copied.has(item));
  if (!captured || secrets.length === 0) return [];
  return [
    {
      text: `The values of ${listOf(secrets.map(label))} are not copied. Have someone who may create namespaces and Secrets run this at once. Or read them yourself while they last:`,
      commands: [invoke('kubectl', 'get', 'secrets', '-n', captured.container.name, '-o', 'yaml')],
    },
  ];
}

/** Kubernetes puts two objects in every namespace, and deletes them with the rest. A CRD's instances go at once. */
function wasSwept({ captured, saved }: Inventory): boolean {
  const items = saved?.items ?? captured?.items ?? [];
  return (
    captured?.container.type === Types.crd ||
    [Types.serviceAccount, 'configmaps'].some(
      (type) =>
        !captured?.unread.includes(type) &&
        !items.some((item) => item.type === type && isInEveryNamespace(item)),
    )
  );
}

/** Of a namespace that has been emptied, a stray pod or ConfigMap with a finalizer brings nothing back. */
export function cameTooLate(view: View, inventory: Inventory, volumes: KubeObject[]): boolean {
  const items = inventory.saved?.items ?? inventory.captured?.items ?? [];
  const holdsData = (item: Item): boolean => item.shelf === 'secrets' || isCustom(view, item);
  return wasSwept(inventory) && volumes.length === 0 && !items.some(holdsData);
}

export function remarksOn(
  view: View,
  inventory: Inventory,
  volumes: KubeObject[],
  held: KubeObject[],
): Advice[] {
  const retained = volumes.filter(isRetained);
  const begun = held.filter(({ deletionTimestamp }) => deletionTimestamp);
  return said(
    inventory.saved?.wasLate &&
      'Kubernetes had begun to delete its objects. Any that had gone before the rescue are not saved, nor are their disks.',
    begun.length > 0 &&
      `If an operator ran after the deletion of ${listOf(begun.map((each) => view.label(each)))} began, what it cleaned up does not come back.`,
    retained.length > 0 &&
      `Policy Retain stays on ${listOf(retained.map((each) => view.label(each)))} after the restore.`,
  );
}
