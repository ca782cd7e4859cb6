import { bearsRelease, MANAGED_BY } from '../diagnosis/release.ts';
import type { RawMetadata } from '../kube/metadata.ts';
import { at } from '../model/json.ts';
import { KEEP } from '../preflight/kept.ts';
import type { Installed } from '../preflight/membership.ts';
import { distilMetadata } from '../snapshot/distil/metadata.ts';
import { RECORD, RECORD_TYPES } from '../snapshot/managed-by.ts';
import { maskTexts } from '../snapshot/mask.ts';
import { refOf } from '../snapshot/object-index.ts';
import type { Named } from '../snapshot/schema/body.ts';
import type { Read } from '../snapshot/schema/snapshot.ts';
import { addressOf, type Collection } from './answers.ts';
import { gapFrom } from './gap.ts';
import { isTypeGone } from './not-found.ts';

/**
 * What bears a release's annotations, in any namespace. The release's manifest is in a Secret, which is never read,
 * and the census has no annotations of live objects. So the metadata of what Helm has labelled is listed again.
 */
export async function findInstalled(collection: Collection, release: Named): Promise<Installed[]> {
  const { reader, objects, snapshot, catalog } = collection;
  const list = async ({ type, namespace }: Read): Promise<Installed[]> => {
    if (objects.select(type, namespace).length === 0) return [];
    const { items } = await reader.listMetadata(
      addressOf(collection, { type, namespace }),
      (raw) => ({
        object: distilMetadata(type, raw, catalog),
        installedBy: writersOf(raw, 'meta.helm.sh/release-name'),
        keptBy: writersOf(raw, KEEP),
      }),
      { details: true, labelSelector: `${MANAGED_BY.key}=${MANAGED_BY.value}` },
    );
    const own = items.filter(({ object }) => bearsRelease(object, release));
    for (const { object } of own) objects.put(object);
    return own.map(({ object, ...managers }) => ({ ref: refOf(object), ...managers }));
  };
  // The field manager of a record shows under which name Helm writes.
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
  const noteGap =
    (type: string) =>
    async (error: unknown): Promise<Installed[]> => {
      if (!(await isTypeGone(reader, type, error)))
        snapshot.gaps.push(maskTexts(gapFrom(error, type, `list ${type}`)));
      return [];
    };
  const [lists] = await Promise.all([
    Promise.all(snapshot.reads.map((read) => list(read).catch(noteGap(read.type)))),
    ...RECORD_TYPES.map((type) => readRecords(type).catch(noteGap(type))),
  ]);
  return lists.flat();
}

function writersOf({ managedFields = [] }: RawMetadata, annotation: string): string[] {
  return managedFields.flatMap(({ manager, fieldsV1 }) =>
    manager && at(fieldsV1, 'f:metadata', 'f:annotations', `f:${annotation}`) ? manager : [],
  );
}
