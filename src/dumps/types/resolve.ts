import { failedConversionsIn } from '../../messages/kubernetes.ts';
import type { ObjectType } from '../../snapshot/schema/snapshot.ts';
import { Types, typeKey } from '../../snapshot/types.ts';
import type { Contents } from '../contents.ts';
import type { DumpedObject } from '../dumped-object.ts';
import { BUILT_IN_TYPES, canonicalGroup } from './built-in.ts';
import { pluralAmong } from './plural.ts';

export function kindKey({ group, kind }: { group: string; kind: string }): string {
  return `${group}/${kind}`;
}

export function isFullyDiscovered({ discovery }: Contents): boolean {
  // must-gather keeps the core group and the others in two files.
  const has = (group: string): boolean => discovery.types.some((type) => type.group === group);
  return !discovery.partial && has('') && has('apps');
}

/** Returns every type in the dump, by `kindKey`. Names come from discovery, then CRDs, built-in types and guesses. */
export function resolveTypes(contents: Contents, dumpedObjects: DumpedObject[]): Map<string, ObjectType> {
  const types = new Map<string, ObjectType>();
  const seen = new Map(dumpedObjects.map((dumped) => [kindKey(dumped), dumped]));
  const builtIn = BUILT_IN_TYPES.filter((type) => !isFullyDiscovered(contents) || seen.has(kindKey(type)));
  for (const type of [...contents.discovery.types, ...contents.definedTypes, ...builtIn]) {
    if (canonicalGroup(type.group, type.kind) !== type.group || types.has(kindKey(type))) continue;
    const dumped = seen.get(kindKey(type));
    types.set(kindKey(type), { ...type, version: dumped?.version ?? type.version });
  }
  const granted = grantedResources(dumpedObjects);
  const namespaced = new Set(dumpedObjects.filter(({ object }) => object.namespace).map(kindKey));
  // A type may appear in the dump only in a namespace's conditions.
  const named = dumpedObjects
    .filter(({ object }) => object.type === Types.namespace && !isFullyDiscovered(contents))
    .flatMap(({ object }) => object.body?.conditions ?? [])
    .flatMap(({ message = '' }) => failedConversionsIn(message));
  for (const type of named) namespaced.add(kindKey(type));
  for (const { group, version = 'v1', kind } of [
    ...seen.values(),
    ...named.map((type) => ({ ...type, version: undefined })),
  ]) {
    const key = kindKey({ group, kind });
    if (types.has(key)) continue;
    const resource = contents.plurals.get(key) ?? pluralAmong(kind, granted.get(group) ?? new Set());
    const singular = kind.toLowerCase();
    types.set(key, {
      group,
      version,
      resource,
      singular,
      kind,
      namespaced: namespaced.has(key),
      shortNames: [],
    });
  }
  return new Map([...types].sort(([, a], [, b]) => (typeKey(a) < typeKey(b) ? -1 : 1)));
}

function grantedResources(dumpedObjects: DumpedObject[]): Map<string, Set<string>> {
  const byGroup = new Map<string, Set<string>>();
  for (const rule of dumpedObjects.flatMap(({ object }) => object.body?.role?.rules ?? [])) {
    for (const group of rule.groups) {
      const resources = byGroup.get(group) ?? new Set();
      for (const resource of rule.resources) resources.add(resource.replace(/\/.*/, ''));
      byGroup.set(group, resources);
    }
  }
  return byGroup;
}
