import type { ObjectType } from './schema/snapshot.ts';
import { isBuiltInGroup, Types } from './types.ts';
import type { View } from './view.ts';

/**
 * The version at which the objects of a type are whole. Any other version of a CRD prunes the fields that its schema
 * lacks, from what is read and from what a patch stores.
 */
export function wholeVersionOf(view: View, name: string): string {
  const type = view.type(name);
  if (!type || !hasChoice(type)) return type?.version ?? 'v1';
  const storage = view.fetch({ type: Types.crd, name })?.body?.crd?.storage;
  return type.versions?.find((each) => each === storage) ?? type.version;
}

/** Where conversion fails, only one version can be read at all. */
export const hasChoice = ({ group, versions = [], conversionFailure }: ObjectType): boolean =>
  !isBuiltInGroup(group) && versions.length > 1 && !conversionFailure;

/** Why even that version may hide fields, which a backup then lacks. */
export function whyFieldsHidden(view: View, name: string): string | undefined {
  const [type, ref] = [view.type(name), { type: Types.crd, name }];
  if (!type?.versions || isBuiltInGroup(type.group)) return undefined;
  const listed = view.objects.get(ref);
  const storage = view.fetch(ref, !!listed || hasChoice(type))?.body?.crd?.storage;
  const hidden = `Fields that ${type.version} lacks cannot be read or saved.`;
  if (storage)
    return type.versions.includes(storage)
      ? undefined
      : `CRD ${name} stores version ${storage}, which it does not serve. ${hidden}`;
  return hasChoice(type) && (listed || view.coverage(Types.crd) === 'none')
    ? `CRD ${name} could not be read, so the version that it stores is unknown. ${hidden}`
    : undefined;
}
