import { createHash } from 'node:crypto';

/** Returns a hash of eight hex digits that is stable across runs. */
export function digest(value: unknown): string {
  return createHash('sha256').update(JSON.stringify(value)).digest('hex').slice(0, 8);
}
