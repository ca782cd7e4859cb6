import { distilMetadata } from '../snapshot/distil/metadata.ts';
import type { QuestionOf } from '../snapshot/question.ts';
import { Types } from '../snapshot/types.ts';
import { addressOf, type Collection, distilBody } from './collection.ts';

/** Up to this many Events in a cluster or namespace, one full list is cheaper than selecting them. */
export const FEW_EVENTS = 500;

/** Lists the Events that the metadata scan skipped: in full if there are few, otherwise only their metadata. */
export async function readEvents(
  collection: Collection,
  { namespace, fieldSelector }: QuestionOf<'events'>,
): Promise<true> {
  const { reader, objects, snapshot, catalog } = collection;
  const type = Types.event;
  const address = addressOf(collection, { type, namespace });
  const few = fieldSelector ? undefined : await reader.list(address, { atMost: FEW_EVENTS });
  const bodies = !!few && !few.more;
  const listed = bodies
    ? few.items.map((raw) => distilBody(collection, type, raw))
    : (await reader.listMetadata(address, (raw) => distilMetadata(type, raw, catalog), { fieldSelector }))
        .items;
  for (const event of listed) if (!objects.get(event)?.body) objects.put(event);
  if (!fieldSelector) snapshot.reads.push({ type, namespace, bodies });
  return true;
}
