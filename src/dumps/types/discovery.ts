import { at, listAt, textAt, textsAt } from '../../model/json.ts';
import type { ObjectType } from '../../snapshot/schema/snapshot.ts';
import { groupOf } from '../../snapshot/types.ts';
import { versionOf } from './built-in.ts';

export interface DumpDiscovery {
  /** Preferred versions come first. */
  types: ObjectType[];
  /** True if discovery failed for a group, so its types may be missing. */
  partial: boolean;
}

/** Reads an APIGroupDiscoveryList, or an array of APIResourceLists. */
export function discoveryIn(document: unknown): DumpDiscovery {
  const types: ObjectType[] = [];
  const add = (raw: unknown, type: Omit<ObjectType, 'singular' | 'shortNames'>): void => {
    if (!type.kind || !/^[^/]+$/.test(type.resource) || !textsAt(raw, 'verbs').includes('list')) return;
    const singular = textAt(raw, 'singularName') ?? textAt(raw, 'singularResource');
    types.push({
      ...type,
      singular: singular ?? type.kind.toLowerCase(),
      shortNames: textsAt(raw, 'shortNames'),
    });
  };
  for (const list of Array.isArray(document) ? document : []) {
    const apiVersion = textAt(list, 'groupVersion') ?? '';
    for (const raw of listAt(list, 'resources')) {
      add(raw, {
        group: groupOf(apiVersion),
        version: versionOf(apiVersion),
        resource: textAt(raw, 'name') ?? '',
        kind: textAt(raw, 'kind') ?? '',
        namespaced: at(raw, 'namespaced') === true,
      });
    }
  }
  let partial = false;
  for (const group of listAt(document, 'items')) {
    for (const version of listAt(group, 'versions')) {
      partial ||= textAt(version, 'freshness') === 'Stale';
      for (const raw of listAt(version, 'resources')) {
        add(raw, {
          group: textAt(group, 'metadata', 'name') ?? '',
          version: textAt(version, 'version') ?? '',
          resource: textAt(raw, 'resource') ?? '',
          kind: textAt(raw, 'responseKind', 'kind') ?? '',
          namespaced: textAt(raw, 'scope') === 'Namespaced',
        });
      }
    }
  }
  return { types, partial };
}

export function typeDefinedBy(crd: unknown): ObjectType | undefined {
  const spec = at(crd, 'spec');
  const group = textAt(spec, 'group');
  const resource = textAt(spec, 'names', 'plural');
  const kind = textAt(spec, 'names', 'kind');
  if (!group || !resource || !kind) return undefined;
  const served = listAt(spec, 'versions').filter((version) => at(version, 'served'));
  const version = served.find((candidate) => at(candidate, 'storage')) ?? served[0];
  return {
    group,
    version: textAt(version, 'name') ?? textAt(spec, 'version') ?? 'v1',
    resource,
    singular: textAt(spec, 'names', 'singular') ?? kind.toLowerCase(),
    kind,
    namespaced: textAt(spec, 'scope') !== 'Cluster',
    shortNames: textsAt(spec, 'names', 'shortNames'),
  };
}
