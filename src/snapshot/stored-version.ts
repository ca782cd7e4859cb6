import type { ObjectType } from './schema/snapshot.ts';
import { isBuiltInGroup, Types } from './types.ts';
import type { View } from './view.ts';

/**
 * Returns the API version that has all of a type's fields. Any other version of a CRD prunes the fields that its schema
 * lacks, both on reads and on patches.
 */
export function losslessVersionOf(view: View, name: string): string {
  const type = view.type(name);
  if (!type || !hasSeveralVersions(type)) return type?.version ?? 'v1';
  const storage = view.fetch({ type: Types.crd, name })?.body?.crd?.storage;
  return type.versions?.find((each) => each === storage) ?? type.version;
}

/** Returns true if a custom type has several readable versions. If conversion fails, only one can be read. */
export const hasSeveralVersions = ({ group, versions = [], conversionFailure }: ObjectType): boolean =>
  !isBuiltInGroup(group) && versions.length > 1 && !conversionFailure;

/** Returns a warning if even the best version may hide fields, which a backup would then lack. */
export function whyFieldsHidden(view: View, name: string): string | undefined {
  const [type, ref] = [view.type(name), { type: Types.crd, name }];
  if (!type?.versions || isBuiltInGroup(type.group)) return undefined;
  const listed = view.objects.get(ref);
  const storage = view.fetch(ref, !!listed || hasSeveralVersions(type))?.body?.crd?.storage;
  const hidden = `Fields that are not in ${type.version} cannot be read or saved.`;
  if (storage)
    return type.versions.includes(storage)
      ? undefined
      : `CRD ${name} stores version ${storage}, which it does not serve. ${hidden}`;
  return hasSeveralVersions(type) && (listed || view.coverage(Types.crd) === 'none')
    ? `CRD ${name} could not be read, so its storage version is unknown. ${hidden}`
    : undefined;
}
