import { pipeline, Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { FileError } from '../file-error.ts';
import { Limits, sizeText } from '../limits.ts';
import { checkMemory } from './memory.ts';

export type Bytes = AsyncIterable<Buffer>;

const TAR_HEADER = 512;
const UNSUPPORTED_FORMATS = { zip: '504b0304', xz: 'fd377a585a', bzip2: '425a68', zstd: '28b52ffd' };

export async function* bytesOf(stream: NodeJS.ReadableStream): Bytes {
  for await (const chunk of stream) yield typeof chunk === 'string' ? Buffer.from(chunk) : chunk;
}

/** Decompresses gzip, and detects from the content whether the result is a tar archive. */
export async function unwrap(source: Bytes): Promise<{ bytes: Bytes; archive: boolean }> {
  let [head, bytes] = await peek(source);
  if (head.toString('hex', 0, 2) === '1f8b') {
    // An error in either stream reaches the reader of the last stream.
    const gunzip = pipeline(Readable.from(bytes), createGunzip({ chunkSize: 256 * 1024 }), () => undefined);
    [head, bytes] = await peek(gunzip);
  }
  for (const [name, magic] of Object.entries(UNSUPPORTED_FORMATS)) {
    if (head.toString('hex', 0, 8).startsWith(magic)) {
      throw new FileError(`${name} is not supported, so unpack the file first`);
    }
  }
  return { bytes, archive: head.toString('latin1', 257, 262) === 'ustar' && head.includes(0) };
}

async function peek(source: Bytes): Promise<[Buffer, Bytes]> {
  const iterator = source[Symbol.asyncIterator]();
  let head = Buffer.alloc(0);
  while (head.length < TAR_HEADER) {
    const next = await iterator.next();
    if (next.done) break;
    head = Buffer.concat([head, next.value]);
  }
  async function* all(): Bytes {
    try {
      yield head;
      yield* { [Symbol.asyncIterator]: () => iterator };
    } finally {
      await iterator.return?.();
    }
  }
  return [head.subarray(0, TAR_HEADER), all()];
}

export function checkSize(size: number): void {
  if (size > Limits.fileBytes) {
    throw new FileError(`the file is larger than the limit of ${sizeText(Limits.fileBytes)}`);
  }
}

export async function readAllBytes(bytes: Bytes): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of bytes) {
    size += chunk.length;
    checkSize(size);
    chunks.push(chunk);
  }
  const all = Buffer.concat(chunks);
  checkMemory(all);
  return all;
}

/** Returns the last chunks of a stream: more than `size` bytes, or the whole stream if it is shorter. */
export async function lastChunks(bytes: Bytes, size: number): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let keptBytes = 0;
  for await (const chunk of bytes) {
    chunks.push(chunk);
    keptBytes += chunk.length;
    while (keptBytes - (chunks[0]?.length ?? 0) > size) keptBytes -= chunks.shift()?.length ?? 0;
  }
  return Buffer.concat(chunks);
}
