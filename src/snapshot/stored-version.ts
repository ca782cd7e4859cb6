import { isBuiltInGroup, Types } from './types.ts';
import type { View } from './view.ts';

/**
 * The version at which the objects of a type are whole. Any other version of a CRD prunes the fields that its schema
 * lacks, from what is read and from what a patch stores. `doubt` says why even `version` may lack some.
 */
export function wholeVersionOf(view: View, name: string): { version: string; doubt?: string } {
  const { version = 'v1', versions = [version], group = '', conversionFailure } = view.type(name) ?? {};
  if (isBuiltInGroup(group)) return { version };
  const ref = { type: Types.crd, name };
  const hasChoice = versions.length > 1 && !conversionFailure;
  const definition = view.fetch(ref, hasChoice);
  const storage = definition?.body?.crd?.storage;
  if (storage && !versions.includes(storage))
    return { version, doubt: `CRD ${name} stores version ${storage}, which it does not serve.` };
  if (storage) return { version: hasChoice ? storage : version };
  return hasChoice && (definition || view.coverage(Types.crd) === 'none')
    ? { version, doubt: `CRD ${name} could not be read, so the version that it stores is unknown.` }
    : { version };
}
