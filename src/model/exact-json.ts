// Kubernetes stores 64-bit integers, and JSON.parse rounds any above 2^53. This module parses those as bigints.

import { isInteger, parse, stringify } from 'lossless-json';

/** A fast first check, so that most documents skip the slower MAY_ROUND. */
const LONG_NUMBER = new RegExp('\\d'.repeat(16));
const MAY_ROUND = /[:,[]\s*-?\d{16}/;

const parseNumberExactly = (digits: string): number | bigint =>
  isInteger(digits) && !Number.isSafeInteger(Number(digits)) ? BigInt(digits) : Number(digits);

/** Uses JSON.parse unless a number could be rounded, because it is several times faster. */
export function parseExact(text: string): unknown {
  return LONG_NUMBER.test(text) && MAY_ROUND.test(text)
    ? parse(text, null, { parseNumber: parseNumberExactly, onDuplicateKey: ({ newValue }) => newValue })
    : JSON.parse(text);
}

export const stringifyExact = (value: unknown, indent?: number): string =>
  stringify(value, undefined, indent) ?? 'null';
