import { isDeepStrictEqual } from 'node:util';
import { at, isRecord, type Json } from '../../model/json.ts';

/** Returns the paths where the new object lost or changed a value of its manifest. Added fields are ignored. */
export function changedPaths({ metadata: _, ...manifest }: Json, successor: unknown): string[] {
  const differing = (wanted: unknown, found: unknown, path: string[]): string[] => {
    if (isRecord(wanted) || (Array.isArray(wanted) && Array.isArray(found)))
      return Object.entries(wanted).flatMap(([key, value]) =>
        differing(value, Array.isArray(found) ? found[Number(key)] : at(found, key), [...path, key]),
      );
    return isDeepStrictEqual(wanted, found) ? [] : [path.join('.')];
  };
  return differing(manifest, successor, []);
}
