import { bearsRelease, MANAGED_BY } from '../diagnosis/release.ts';
import type { RawMetadata } from '../kube/metadata.ts';
import { at } from '../model/json.ts';
import { KEEP } from '../preflight/kept.ts';
import type { Installed } from '../preflight/uninstall.ts';
import { distilMetadata } from '../snapshot/distil/metadata.ts';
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
      (raw) => ({ object: distilMetadata(type, raw, catalog), keptBy: writersOfKeep(raw) }),
      { details: true, labelSelector: `${MANAGED_BY.key}=${MANAGED_BY.value}` },
    );
    const own = items.filter(({ object }) => bearsRelease(object, release));
    for (const { object } of own) objects.put(object);
    return own.map(({ object, keptBy }) => ({ ref: refOf(object), keptBy }));
  };
  const lists = snapshot.reads.map((read) =>
    list(read).catch(async (error: unknown) => {
      if (!(await isTypeGone(reader, read.type, error)))
        snapshot.gaps.push(maskTexts(gapFrom(error, read.type, `list ${read.type}`)));
      return [];
    }),
  );
  return (await Promise.all(lists)).flat();
}

function writersOfKeep({ managedFields = [] }: RawMetadata): string[] {
  return managedFields.flatMap(({ manager, fieldsV1 }) =>
    manager && at(fieldsV1, 'f:metadata', 'f:annotations', `f:${KEEP}`) ? manager : [],
  );
}
