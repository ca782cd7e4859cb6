import { isAnnotatedWithRelease, MANAGED_BY } from '../diagnosis/release.ts';
import type { RawMetadata } from '../kube/metadata.ts';
import { groupBy } from '../model/group-by.ts';
import { at } from '../model/json.ts';
import { KEEP } from '../preflight/kept.ts';
import type { Installed } from '../preflight/membership.ts';
import type { Manifest } from '../preflight/target.ts';
import { distilMetadata } from '../snapshot/distil/metadata.ts';
import { RECORD, RECORD_TYPES } from '../snapshot/managed-by.ts';
import { maskTexts } from '../snapshot/mask.ts';
import { refOf } from '../snapshot/object-index.ts';
import type { Named } from '../snapshot/schema/body.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import type { Read } from '../snapshot/schema/snapshot.ts';
import { typeKey } from '../snapshot/types.ts';
import { addressOf, type Collection } from './collection.ts';
import { gapFrom } from './gap.ts';
import { isTypeDeleted } from './not-found.ts';

type Labelled = Omit<Installed, 'ref'> & { object: KubeObject };

/**
 * Returns the objects in any namespace that have a Helm release's annotations. The release's manifest is in a Secret,
 * which is never read, and the metadata scan skips annotations of live objects. So Helm's objects are listed again.
 */
export async function findInstalled(collection: Collection, release: Named): Promise<Installed[]> {
  const { reader, objects, snapshot, catalog } = collection;
  const list = async (read: Read): Promise<Installed[]> => {
    const own = (await listLabelled(collection, read)).filter(({ object }) =>
      isAnnotatedWithRelease(object, release),
    );
    for (const { object } of own) objects.put(object);
    return own.map(({ object, ...managers }) => ({ ref: refOf(object), ...managers }));
  };
  // The field manager on a release record is the name that Helm writes under.
  const readRecords = async (type: string): Promise<void> => {
    const { name, namespace } = release;
    if (!objects.select(type, namespace).some((each) => RECORD.exec(each.name)?.[1] === name)) return;
    const { items } = await reader.listMetadata(
      addressOf(collection, { type, namespace }),
      (raw) => distilMetadata(type, raw, catalog),
      { details: true, labelSelector: `owner=helm,name=${name}` },
    );
    for (const record of items) objects.put(record);
  };
  const [lists] = await Promise.all([
    Promise.all(snapshot.reads.map(list)),
    ...RECORD_TYPES.map((type) => readRecords(type).catch((error) => noteGap(collection, type, error))),
  ]);
  return lists.flat();
}

/** Reads the annotations of the manifests' objects that Helm labelled. Uses metadata lists, so it works for Secrets. */
export async function readHelmAnnotations(collection: Collection, manifests: Manifest[]): Promise<void> {
  const { objects, snapshot } = collection;
  const byKind = groupBy(manifests, ({ kind }) => kind);
  const byType = new Map(snapshot.types.map((type) => [typeKey(type), byKind.get(type.kind)]));
  const lists = snapshot.reads.map(async (read) => {
    const names = new Set(byType.get(read.type)?.map(({ name }) => name));
    const labelled = names.size > 0 ? await listLabelled(collection, read) : [];
    for (const { object } of labelled) if (names.has(object.name)) objects.put(object);
  });
  await Promise.all(lists);
}

async function listLabelled(collection: Collection, read: Read): Promise<Labelled[]> {
  const { reader, objects, catalog } = collection;
  const { type, namespace } = read;
  if (objects.select(type, namespace).length === 0) return [];
  const { items } = await reader
    .listMetadata(
      addressOf(collection, { type, namespace }),
      (raw) => ({
        object: distilMetadata(type, raw, catalog),
        installedBy: writersOf(raw, 'meta.helm.sh/release-name'),
        keptBy: writersOf(raw, KEEP),
      }),
      { details: true, labelSelector: `${MANAGED_BY.key}=${MANAGED_BY.value}` },
    )
    .catch((error) => noteGap(collection, type, error));
  return items;
}

async function noteGap(
  { reader, snapshot }: Collection,
  type: string,
  error: unknown,
): Promise<{ items: never[] }> {
  if (!(await isTypeDeleted(reader, type, error)))
    snapshot.gaps.push(maskTexts(gapFrom(error, type, `list ${type}`)));
  return { items: [] };
}

function writersOf({ managedFields = [] }: RawMetadata, annotation: string): string[] {
  return managedFields.flatMap(({ manager, fieldsV1 }) =>
    manager && at(fieldsV1, 'f:metadata', 'f:annotations', `f:${annotation}`) ? manager : [],
  );
}
