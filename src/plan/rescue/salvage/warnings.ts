import { invoke } from '../../../model/command.ts';
import { isRetained, isVolume } from '../../../safety/disks.ts';
import { isInEveryNamespace } from '../../../snapshot/content.ts';
import type { KubeObject } from '../../../snapshot/schema/object.ts';
import { Types } from '../../../snapshot/types.ts';
import type { View } from '../../../snapshot/view.ts';
import { label, listOf } from '../../../text/phrases.ts';
import { isCustom, whyBackupIncomplete } from '../obstacles.ts';
import type { Advice } from '../task.ts';
import { type Inventory, type InventoryItem, inSubfolder, type SavedManifests } from './inventory.ts';
import { mayDestroy } from './operators.ts';
import { copiedSecrets } from './restore.ts';

const toAdvice = (...texts: (string | false | undefined)[]): Advice[] =>
  texts.flatMap((text) => (text ? { text } : []));

/** Returns warnings about objects that were read, but were deleted before their data was safe. */
export function lossesSinceSave(view: View, { captured }: Inventory, saved: SavedManifests): Advice[] {
  const gone = saved.items.filter((item) => view.objects.get(item)?.uid !== item.uid && view.isAbsent(item));
  const cleaned = gone.filter(
    (item) =>
      item.finalizers.some((name) => mayDestroy(view, item, name)) && isCustom(view, item) && !isVolume(item),
  );
  const volumes = gone.filter(isVolume);
  const kept = new Set([...copiedSecrets(view, saved), ...(captured?.items ?? [])].map(({ uid }) => uid));
  const secrets = inSubfolder(saved.items, 'secrets').filter(({ uid }) => !kept.has(uid));
  return toAdvice(
    cleaned.length > 0 &&
      `Deleted since the save: ${listOf(cleaned.map(label))}. Unless you removed the finalizers, the operator ran its cleanup, and a manifest cannot restore that data.`,
    volumes.length > 0 &&
      `Deleted since the save, possibly with the data: ${listOf(volumes.map(label))}. The storage handles are in the manifests under ${saved.folder}`,
    secrets.length > 0 && `The values of ${listOf(secrets.map(label))} are lost: there is no copy.`,
  );
}

/** Returns warnings about objects that may exist but are not fully saved. A type that no scan could list is a gap. */
export function unsavedOf(view: View, { captured }: Inventory): Advice[] {
  const { unread = [], items = [], container } = captured ?? {};
  const namespace = container?.type === Types.namespace ? container.name : undefined;
  const failed = unread.filter((type) => type === Types.secret || view.coverage(type, namespace) !== 'none');
  const partial = new Set(
    [...new Set(items.map(({ type }) => type))].map((type) => whyBackupIncomplete(view, { type, name: '' })),
  );
  return toAdvice(failed.length > 0 && `${listOf(failed)} could not be read, and are not saved.`, ...partial);
}

export function notCopied(view: View, { captured }: Inventory): Advice[] {
  const copied = new Set(captured && copiedSecrets(view, captured));
  const secrets = inSubfolder(captured?.items ?? [], 'secrets').filter((item) => !copied.has(item));
  if (!captured || secrets.length === 0) return [];
  return [
    {
      text: `The values of ${listOf(secrets.map(label))} are not copied. Ask a user who can create namespaces and Secrets to run this rescue immediately, or read the values yourself before they are deleted:`,
      commands: [invoke('kubectl', 'get', 'secrets', '-n', captured.container.name, '-o', 'yaml')],
    },
  ];
}

/**
 * Returns true if Kubernetes has already emptied the Namespace or CRD. Every namespace has a default ServiceAccount
 * and ConfigMap, which are deleted with the rest. A CRD's instances are deleted at once.
 */
function wasEmptied({ captured, saved }: Inventory): boolean {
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

/** Returns true if nothing useful is left. A stray pod or ConfigMap in an emptied namespace restores nothing. */
export function cameTooLate(view: View, inventory: Inventory, volumes: KubeObject[]): boolean {
  const items = inventory.saved?.items ?? inventory.captured?.items ?? [];
  const isWorthSaving = (item: InventoryItem): boolean => item.shelf === 'secrets' || isCustom(view, item);
  return wasEmptied(inventory) && volumes.length === 0 && !items.some(isWorthSaving);
}

export function restoreNotes(
  view: View,
  inventory: Inventory,
  volumes: KubeObject[],
  unhandled: KubeObject[],
): Advice[] {
  const retained = volumes.filter(isRetained);
  const begun = unhandled.filter(({ deletionTimestamp }) => deletionTimestamp);
  return toAdvice(
    inventory.saved?.wasLate &&
      'Kubernetes had already started deleting objects. Objects deleted before the rescue are not saved, nor are their disks.',
    begun.length > 0 &&
      `If an operator ran after the deletion of ${listOf(begun.map((each) => view.label(each)))} began, the resources that it cleaned up are not restored.`,
    retained.length > 0 &&
      `${listOf(retained.map((each) => view.label(each)))} will still have policy Retain after the restore.`,
  );
}
