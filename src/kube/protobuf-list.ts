import { type BodySink, MalformedBody } from './body.ts';
import type { Page, RawMetadata } from './metadata.ts';
import { BYTES, Cursor, malformed, PROTOBUF_MAGIC, VARINT } from './protobuf.ts';
import { decodeMetadata } from './protobuf-metadata.ts';

/** Tags of fields 1 and 2: the type and the list in the envelope, or the ListMeta and an item in the list. */
const FIRST = (1 << 3) | BYTES;
const SECOND = (2 << 3) | BYTES;
/** Far above etcd's limit for an object. A longer field is garbage, and must not be allocated. */
const MAX_FIELD_BYTES = 64 << 20;
const EMPTY: Buffer = Buffer.alloc(0);

/** Decodes a list item by item as its chunks arrive. Only an item that straddles chunks is copied. */
export function protobufListSink<T>(keep: (metadata: RawMetadata) => T, details: boolean): BodySink<Page<T>> {
  const page: Page<T> = { items: [], resourceVersion: '', continue: '' };
  let sawMagic = false;
  let sawListType = false;
  let sawList = false;
  /** Bytes of the list that are still to come; 0 while in the envelope. */
  let listLeft = 0;
  /** The start of a field that the last chunk cut off. `needed` is the size at which to try parsing it again. */
  let partial: Buffer[] = [];
  let partialSize = 0;
  let needed = 0;

  function readField(tag: number, value: Cursor, inList: boolean): void {
    if (inList && tag === SECOND) {
      const metadata = value.find(1);
      if (!metadata) throw malformed();
      page.items.push(keep(decodeMetadata(metadata, details)));
    } else if (inList && tag === FIRST) {
      page.resourceVersion = value.find(2)?.rest() ?? '';
      page.continue = value.find(3)?.rest() ?? '';
    } else if (tag === FIRST) {
      sawListType = value.find(2)?.rest().endsWith('List') ?? false;
    }
  }

  /** Reads every whole field from `at` on, and returns what is left over. */
  function readFields(bytes: Buffer, at: number): Buffer {
    const cursor = new Cursor(bytes, at, bytes.length);
    if (!sawMagic) {
      needed = PROTOBUF_MAGIC.length;
      if (bytes.length < needed) return bytes;
      if (!bytes.subarray(0, needed).equals(PROTOBUF_MAGIC)) throw malformed();
      sawMagic = true;
      cursor.at = needed;
    }
    while (cursor.at < cursor.end) {
      const start = cursor.at;
      if (!hasCompleteHeader(bytes, start)) {
        needed = bytes.length - start + 1;
        return bytes.subarray(start);
      }
      const tag = cursor.varint();
      const number = cursor.varint();
      if ((tag & 7) !== BYTES && (tag & 7) !== VARINT) throw malformed();
      const inList = listLeft > 0;
      if (!inList && tag === SECOND) {
        if (!sawListType) throw new MalformedBody('the response is not a list');
        sawList = true;
        listLeft = number;
        continue;
      }
      const end = cursor.at + ((tag & 7) === BYTES ? number : 0);
      needed = end - start;
      if (needed > MAX_FIELD_BYTES || (inList && needed > listLeft)) throw malformed();
      if (end > bytes.length) return bytes.subarray(start);
      if (inList) listLeft -= needed;
      readField(tag, new Cursor(bytes, cursor.at, end), inList);
      cursor.at = end;
    }
    return EMPTY;
  }

  function savePartial(rest: Buffer): void {
    partial = rest.length === 0 ? [] : [rest];
    partialSize = rest.length;
  }

  return {
    write(chunk) {
      let at = 0;
      while (partialSize > 0 && at < chunk.length) {
        const piece = chunk.subarray(at, at + needed - partialSize);
        at += piece.length;
        partial.push(piece);
        partialSize += piece.length;
        if (partialSize === needed) savePartial(readFields(Buffer.concat(partial), 0));
      }
      if (at < chunk.length) savePartial(readFields(chunk, at));
    },
    end() {
      if (!sawList || listLeft > 0 || partialSize > 0) throw malformed();
      return page;
    },
  };
}

/** Returns true if the two varints that start a field, its tag and its length, are complete. */
function hasCompleteHeader(bytes: Buffer, start: number): boolean {
  if (bytes.length - start >= 20) return true;
  let ends = 0;
  for (let at = start; at < bytes.length; at++) if ((bytes[at] as number) < 0x80) ends++;
  return ends >= 2;
}
