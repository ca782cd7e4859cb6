import { getHeapStatistics } from 'node:v8';
import { FileError } from '../file-error.ts';

// A file is parsed whole, and V8 aborts when its heap is full. These figures are from measured peaks.

/** Memory per input byte: the text, a copy without terminal output, and the strings sliced from that copy. */
const MEMORY_PER_BYTE = 3;
const MEMORY_PER_VALUE = 64;
/** The bytes that start a value or separate two values. */
const DELIMITERS = new Uint8Array(256);
for (const mark of Buffer.from('{[,\n')) DELIMITERS[mark] = 1;

export function checkMemory(bytes: Buffer): void {
  const { heap_size_limit: heap, used_heap_size: used } = getHeapStatistics();
  const free = Math.min(heap, process.constrainedMemory() || heap) - used;
  if (bytes.length * (MEMORY_PER_BYTE + MEMORY_PER_VALUE) < free) return;
  let values = 0;
  // Count a comma followed by a newline as one value.
  for (let index = 0, previous = 0; index < bytes.length; index++) {
    const byte = bytes[index] ?? 0;
    if (byte !== 0x0a || previous === 0) values += DELIMITERS[byte] ?? 0;
    previous = DELIMITERS[byte] ?? 0;
  }
  const needed = bytes.length * MEMORY_PER_BYTE + values * MEMORY_PER_VALUE;
  if (needed < free) return;
  const mib = (amount: number): string => `${Math.ceil(amount / 2 ** 20)} MiB`;
  throw new FileError(
    `parsing needs about ${mib(needed)} of memory, but only ${mib(free)} is free. Split the file by resource type, or raise NODE_OPTIONS=--max-old-space-size`,
  );
}
