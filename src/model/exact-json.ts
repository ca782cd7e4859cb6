// Kubernetes keeps 64-bit integers, and JSON.parse rounds those beyond 2^53. Here each of them is a bigint.

import { isInteger, parse, stringify } from 'lossless-json';

/** Rules out most documents in a fraction of the time that the next pattern takes. */
const LONG_NUMBER = new RegExp('\\d'.repeat(16));
const MAY_ROUND = /[:,[]\s*-?\d{16}/;

const exactly = (digits: string): number | bigint =>
  isInteger(digits) && !Number.isSafeInteger(Number(digits)) ? BigInt(digits) : Number(digits);

/** The built-in parser is several times faster, and nearly every document is safe with it. */
export function parseExact(text: string): unknown {
  return LONG_NUMBER.test(text) && MAY_ROUND.test(text)
    ? parse(text, null, { parseNumber: exactly, onDuplicateKey: ({ newValue }) => newValue })
    : JSON.parse(text);
}

export const stringifyExact = (value: unknown, indent?: number): string =>
  stringify(value, undefined, indent) ?? 'null';
