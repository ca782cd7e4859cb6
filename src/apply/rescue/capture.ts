import { randomBytes } from 'node:crypto';
import type { Target } from '../../actions/definition.ts';
import type { Collection, CollectOptions } from '../../collect/collection.ts';
import { runRules } from '../../collect/run-rules.ts';
import { readStored } from '../../collect/stored.ts';
import { ApiError } from '../../kube/api-error.ts';
import { textAt } from '../../model/json.ts';
import { contentsToBind } from '../../plan/rescue/disks.ts';
import { itemsOf, type RawObject } from '../../plan/rescue/salvage/classify.ts';
import type { Captured } from '../../plan/rescue/salvage/inventory.ts';
import { claimOf, isVolume } from '../../safety/disks.ts';
import { distil } from '../../snapshot/distil/object.ts';
import { idOf, ObjectIndex } from '../../snapshot/object-index.ts';
import type { ObjectType } from '../../snapshot/schema/snapshot.ts';
import { losslessVersionOf } from '../../snapshot/stored-version.ts';
import { Types, typeKey } from '../../snapshot/types.ts';
import { View } from '../../snapshot/view.ts';
import { addressOf } from '../guarded-write.ts';
import { restorable } from '../restorable.ts';
import { snapshotFor } from '../same-snapshot.ts';

/** The namespace controller waits this long before it deletes anything. */
const NAMESPACE_DELETION_DELAY_MS = 5000;

/** Contains the values of Secrets, so it is never stored whole or passed to the planner. */
export interface Capture extends Captured {
  /** The full objects by UID, including the Namespace or CRD itself. */
  bodies: Map<string, unknown>;
}

/** Pairs each VolumeSnapshot with one content. Returns their UIDs, and a manifest for each deleted VolumeSnapshot. */
function snapshotPairs(
  { snapshot, catalog }: Collection,
  all: RawObject[],
): { paired: Set<string>; added: RawObject[] } {
  const snapshotObjects = all.filter(({ target }) =>
    [Types.volumeSnapshot, Types.volumeSnapshotContent].some((type) => type === target.type),
  );
  const objects = snapshotObjects.map(({ target, raw }) => distil(target.type, raw));
  const view = new View(snapshot, new ObjectIndex(objects), catalog);
  const [paired, added] = [new Set<string>(), [] as RawObject[]];
  for (const content of contentsToBind(view, objects)) {
    const [claim, stored] = [claimOf(content), snapshotObjects[objects.indexOf(content)]];
    if (!claim || !stored) continue;
    const own = view.objects.get(claim);
    const boundTo = content.body?.snapshotContent?.snapshotUid;
    if (own && boundTo && own.uid !== boundTo) continue;
    paired.add(content.uid).add(own?.uid ?? idOf(claim));
    const target = { ...stored.target, ...claim, kind: 'VolumeSnapshot', uid: idOf(claim) };
    if (!own) added.push({ target, raw: snapshotFor(restorable(stored.target, stored.raw)) });
  }
  return { paired, added };
}

/**
 * Reads every object left in a Namespace or CRD, and the PVs of a Namespace. Reading needs no confirmation, and is too
 * urgent to wait for a prompt or a full scan. `holding` is the namespace for Secret copies, if an earlier run chose it.
 */
export async function capture(
  collection: Collection,
  options: CollectOptions,
  container: Target,
  // Use a random name, so that nobody can create the namespace first and receive the Secrets.
  holding = `rescue-${container.name.slice(0, 40)}-${randomBytes(4).toString('hex')}`,
): Promise<Capture> {
  const { reader, snapshot } = collection;
  const namespace = container.type === Types.namespace ? container.name : undefined;
  const types = snapshot.types.filter((each) =>
    namespace
      ? (each.namespaced && each.kind !== 'Event') || isVolume({ type: typeKey(each), name: '' })
      : typeKey(each) === container.name,
  );
  const unread: string[] = [];
  const read = async (each: ObjectType): Promise<RawObject[]> => {
    const type = typeKey(each);
    const version = await runRules(collection, options, (view) => losslessVersionOf(view, type));
    const pinned = version !== each.version || undefined;
    try {
      const { items } = await reader.list({
        ...each,
        version,
        namespace: each.namespaced ? namespace : undefined,
      });
      return items
        .filter((raw) => each.namespaced || !namespace || claimOf(distil(type, raw))?.namespace === namespace)
        .map((raw) => {
          const [name = '', uid = '', itemNamespace] = ['name', 'uid', 'namespace'].map((key) =>
            textAt(raw, 'metadata', key),
          );
          return {
            raw,
            target: { type, kind: each.kind, version, pinned, namespace: itemNamespace, name, uid },
          };
        });
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      unread.push(type);
      return [];
    }
  };
  const [own, ...lists] = await Promise.all([readStored(reader, addressOf(container)), ...types.map(read)]);
  const { paired, added } = snapshotPairs(collection, lists.flat());
  const all = [...lists.flat(), ...added];
  const deletedAt = Date.parse(textAt(own, 'metadata', 'deletionTimestamp') ?? '') || 0;
  const bare = { metadata: { name: container.name } };
  return {
    container,
    items: itemsOf(all, paired),
    // Since Kubernetes 1.33 pods are deleted first, and the namespace's conditions do not record that.
    wasLate: !namespace || Date.parse(snapshot.source.observedAt) - deletedAt >= NAMESPACE_DELETION_DELAY_MS,
    unread: unread.sort(),
    holding,
    bodies: new Map([
      [container.uid, own ?? bare],
      ...all.map(({ target, raw }) => [target.uid, raw] as const),
    ]),
  };
}
