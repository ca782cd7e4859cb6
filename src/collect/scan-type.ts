import type { Catalog } from '../catalog/catalog.ts';
import { ApiError } from '../kube/api-error.ts';
import type { Discovery } from '../kube/discovery.ts';
import type { RawMetadata, Reader } from '../kube/reader.ts';
import type { ResourceType } from '../kube/resource.ts';
import { matchesTopic } from '../messages/topics.ts';
import type { Gap } from '../model/report.ts';
import { distilMetadata } from '../snapshot/distil/metadata.ts';
import { MARKED_TYPES } from '../snapshot/marker.ts';
import type { AnswerTo } from '../snapshot/question.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import type { ObjectType, Read } from '../snapshot/schema/snapshot.ts';
import { isBuiltInGroup, typeKey } from '../snapshot/types.ts';
import type { ListedRevision } from './cache-proof.ts';
import { gapFrom, hasStatus } from './gap.ts';

export interface TypeScan {
  /** Undefined if the type's CRD was deleted during the scan. */
  type: ObjectType | undefined;
  objects: KubeObject[];
  reads: Read[];
  gaps: Gap[];
  listed?: ListedRevision;
  /** The latest write of each field manager to the live objects. */
  writes?: ReadonlyMap<string, AnswerTo<'writes'>[number]>;
  /** True if the type has more than `atMost` objects, so it was not fully listed. */
  skipped?: boolean;
}

/** Returns the types that support list and delete. A terminating CRD loses its write verbs, but never these two. */
export function scannedTypes({ types }: Discovery): ResourceType[] {
  return types.filter(({ verbs }) => verbs.includes('list') && verbs.includes('delete'));
}

export function objectTypeOf({
  group,
  version,
  versions,
  resource,
  singular,
  kind,
  namespaced,
  shortNames,
}: ResourceType): ObjectType {
  return { group, version, versions, resource, singular, kind, namespaced, shortNames };
}

function isConversionError(error: unknown): error is ApiError {
  return error instanceof ApiError && matchesTopic('conversion', error.message);
}

/** Lists one type's metadata. `namespaces` are tried if the whole cluster is forbidden. */
export async function scanType(
  reader: Reader,
  resourceType: ResourceType,
  namespaces: string[],
  catalog: Catalog,
  atMost?: number,
): Promise<TypeScan> {
  const key = typeKey(resourceType);
  const type = objectTypeOf(resourceType);
  // Labels and annotations are skipped on live objects, except on the few types where rules read them.
  const details = MARKED_TYPES.includes(key);
  let listed: ListedRevision | undefined;
  let skipped: boolean | undefined;
  const latest = new Map<string, AnswerTo<'writes'>[number]>();
  const keep = (metadata: RawMetadata): KubeObject => {
    const { namespace, name, deletionTimestamp, writes, managedFields } = metadata;
    if (!deletionTimestamp)
      for (const { manager: by = '', time = '' } of writes ?? managedFields ?? [])
        if (time > (latest.get(by)?.time ?? '')) latest.set(by, { by, time, namespace, name });
    return distilMetadata(key, metadata, catalog);
  };
  const list = async (version: string, namespace?: string): Promise<KubeObject[]> => {
    const { items, resourceVersion, more } = await reader.listMetadata(
      { ...type, version, namespace },
      keep,
      { details, atMost: namespace ? undefined : atMost },
    );
    skipped = more;
    // A list by one name reaches etcd only with a namespace.
    const address = { ...type, version, namespace: type.namespaced ? (namespace ?? 'default') : undefined };
    listed = { address, revision: resourceVersion };
    return items;
  };

  try {
    const objects = await list(type.version);
    // Keep the objects with finalizers from the one page that was read, so that they are reported.
    if (skipped)
      return { type, objects: objects.filter(({ finalizers }) => finalizers), reads: [], gaps: [], skipped };
    return { type, objects, reads: [{ type: key, bodies: false }], gaps: [], listed, writes: latest };
  } catch (error) {
    if (hasStatus(error, 404) && (await isCrdDeleted(reader, resourceType)))
      return { type: undefined, objects: [], reads: [], gaps: [] };
    const result: TypeScan = { type, objects: [], reads: [], gaps: [gapFrom(error, key, `list ${key}`)] };

    if (isConversionError(error)) {
      type.conversionFailure = { version: type.version, message: error.message };
      for (const version of resourceType.versions.filter((other) => other !== type.version)) {
        const objects = await list(version).catch(() => undefined);
        if (objects)
          return {
            type: { ...type, version },
            objects,
            reads: [{ type: key, bodies: false }],
            gaps: [],
            writes: latest,
          };
      }
    }
    for (const namespace of hasStatus(error, 403) && type.namespaced ? namespaces : []) {
      const objects = await list(type.version, namespace).catch(() => undefined);
      if (!objects) continue;
      result.objects = result.objects.concat(objects);
      result.reads.push({ type: key, namespace, bodies: false });
    }
    return { ...result, listed, writes: latest };
  }
}

/** Returns true if the type's CRD no longer exists. A 404 on a list may also come from a proxy or a restart. */
async function isCrdDeleted(reader: Reader, type: ResourceType): Promise<boolean> {
  const crd = {
    group: 'apiextensions.k8s.io',
    version: 'v1',
    resource: 'customresourcedefinitions',
    name: typeKey(type),
  };
  return (
    !isBuiltInGroup(type.group) &&
    reader.get(crd).then(
      () => false,
      (error: unknown) => hasStatus(error, 404) && error.reason === 'NotFound',
    )
  );
}
