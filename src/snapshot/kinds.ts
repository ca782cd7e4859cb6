import { vendorOf } from './finalizers.ts';
import type { ObjectType } from './schema/snapshot.ts';
import { isBuiltInGroup, splitTypeKey, typeKey } from './types.ts';

/** Returns how closely a group is related to a type: 0 same group, 1 same vendor, 2 built in, 3 unrelated. */
export function groupDistance(fromType: string, group: string): 0 | 1 | 2 | 3 {
  const own = splitTypeKey(fromType).group;
  if (own === group) return 0;
  if (isBuiltInGroup(group)) return 2;
  return !isBuiltInGroup(own) && vendorOf(own) === vendorOf(group) ? 1 : 3;
}

/** Returns a camel-case name and each of its shorter word suffixes, in lower case. */
export function wordSuffixesOf(name: string): string[] {
  const words = name.split(/(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])/);
  return words.map((_, index) => words.slice(index).join('').toLowerCase());
}

const known = new WeakMap<ObjectType[], Map<string, Set<string>>>();

/** Returns the words for the other kinds in a type's group, such as `store` or `objectstore` for CephObjectStore. */
export function siblingKindWords(type: string, types: ObjectType[]): ReadonlySet<string> {
  const byType = known.get(types) ?? new Map<string, Set<string>>();
  const cached = byType.get(type);
  if (cached) return cached;
  const { group } = splitTypeKey(type);
  const words = new Set(
    types.flatMap((other) =>
      other.group === group && typeKey(other) !== type ? wordSuffixesOf(other.kind) : [],
    ),
  );
  known.set(types, byType.set(type, words));
  return words;
}
