import { setTimeout as sleep } from 'node:timers/promises';
import { at, type Json, listAt, recordAt, recordsAt, textAt, textsAt } from '../model/json.ts';
import { ApiError } from './api-error.ts';
import type { Reader } from './reader.ts';
import type { ResourceType } from './resource.ts';

const AGGREGATED_ACCEPT = [
  'application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList',
  'application/json;g=apidiscovery.k8s.io;v=v2beta1;as=APIGroupDiscoveryList',
  'application/json',
].join(',');

export interface Discovery {
  serverVersion: string | undefined;
  /** One entry per group and resource, whatever its verbs. The core group is first, then the server's order. */
  types: ResourceType[];
  /** Group versions that are stale or do not respond. Their types may be missing from `types`. */
  failures: { group: string; version: string; message: string }[];
}

type Resource = Omit<ResourceType, 'group' | 'version' | 'versions'>;

interface GroupVersion {
  group: string;
  version: string;
  resources: Resource[];
  failure?: string;
  notFound?: boolean;
}

const MAX_ATTEMPTS = 4;
const RETRY_DELAY_MS = 300;

export async function discover(reader: Reader): Promise<Discovery> {
  const [core, named, serverVersion] = await Promise.all([
    readRoot(reader, '/api'),
    readRoot(reader, '/apis'),
    reader.getPath('/version').then(
      (version) => textAt(version, 'gitVersion'),
      () => undefined,
    ),
  ]);
  const types = new Map<string, ResourceType>();
  const failures: Discovery['failures'] = [];
  for (const { group, version, resources, failure } of [...core, ...named]) {
    if (failure !== undefined) failures.push({ group, version, message: failure });
    // This group duplicates the core group's Events.
    if (group === 'events.k8s.io') continue;
    for (const resource of resources) {
      const key = `${group}/${resource.resource}`;
      const known = types.get(key);
      if (known) known.versions.push(version);
      else types.set(key, { group, version, versions: [version], ...resource });
    }
  }
  // Fail here, or a scan of zero types would report that nothing is stuck.
  if (types.size === 0) throw notKubernetes('it serves no resource types', 200);
  return { serverVersion, types: [...types.values()], failures };
}

function notKubernetes(message: string, status: number): ApiError {
  return new ApiError(message, { status, reason: 'NotKubernetes' });
}

async function readRoot(reader: Reader, path: '/api' | '/apis'): Promise<GroupVersion[]> {
  const root = recordAt(
    await reader.getPath(path, AGGREGATED_ACCEPT).catch((error: unknown) => {
      const isForeign =
        error instanceof ApiError && error.status > 0 && (error.status <= 400 || error.status === 404);
      throw isForeign ? notKubernetes(`GET ${path}: ${error.message}`, error.status) : error;
    }),
  );
  if (root.kind === 'APIGroupDiscoveryList') return recordsAt(root.items).flatMap(aggregatedGroup);
  if (!Array.isArray(path === '/api' ? root.versions : root.groups)) {
    throw notKubernetes(`GET ${path}: the response is not a list of APIs`, 200);
  }
  const served =
    path === '/api' ? textsAt(root.versions).map((version) => ({ group: '', version })) : legacyGroups(root);
  const versions = await Promise.all(
    served.map(({ group, version }) => legacyVersion(reader, group, version)),
  );
  return path === '/api' ? versions : retryNotFound(reader, versions);
}

/**
 * Retries the group versions that returned 404. A group is listed briefly before its first CRD is served and after its
 * last CRD is deleted. Such a group is not broken: it soon responds or disappears from the list.
 */
async function retryNotFound(
  reader: Reader,
  versions: GroupVersion[],
  attempts = 1,
): Promise<GroupVersion[]> {
  if (versions.every(({ failure }) => failure === undefined)) return versions;
  const still = await reader.getPath('/apis').then(
    (again) => legacyGroups(recordAt(again)),
    () => [],
  );
  const isIn = (list: typeof still, { group, version }: (typeof still)[number]): boolean =>
    list.some((other) => other.group === group && other.version === version);
  // A removed version may have been replaced by another version that serves the same objects.
  const added = still.filter((one) => !isIn(versions, one));
  const kept = [
    ...versions.filter((one) => one.failure === undefined || still.length === 0 || isIn(still, one)),
    ...(await Promise.all(added.map(({ group, version }) => legacyVersion(reader, group, version)))),
  ];
  if (attempts === MAX_ATTEMPTS || !kept.some(({ notFound }) => notFound)) return kept;
  await sleep(RETRY_DELAY_MS * attempts);
  const again = await Promise.all(
    kept.map((one) => (one.notFound ? legacyVersion(reader, one.group, one.version) : one)),
  );
  return retryNotFound(reader, again, attempts + 1);
}

/** The server lists a group's versions in order of preference. */
function aggregatedGroup({ metadata, versions }: Json): GroupVersion[] {
  const group = textAt(metadata, 'name') ?? '';
  return recordsAt(versions).map(({ version, resources, freshness }) => ({
    group,
    version: textAt(version) ?? '',
    failure:
      freshness === 'Stale' ? 'discovery is stale: the server behind this API does not respond' : undefined,
    resources: recordsAt(resources).flatMap((entry) =>
      resourceOf({
        ...entry,
        name: entry.resource,
        singularName: entry.singularResource,
        kind: at(entry.responseKind, 'kind'),
        namespaced: entry.scope === 'Namespaced',
      }),
    ),
  }));
}

function legacyGroups(root: Json): { group: string; version: string }[] {
  return recordsAt(root.groups).flatMap(({ name, preferredVersion, versions }) => {
    const ordered = textsAt([preferredVersion, ...listAt(versions)].map((entry) => at(entry, 'version')));
    return [...new Set(ordered)].map((version) => ({ group: textAt(name) ?? '', version }));
  });
}

async function legacyVersion(reader: Reader, group: string, version: string): Promise<GroupVersion> {
  const segments = group === '' ? ['api', version] : ['apis', group, version];
  try {
    const { kind, resources } = recordAt(
      await reader.getPath(`/${segments.map(encodeURIComponent).join('/')}`),
    );
    if (kind !== 'APIResourceList' && !Array.isArray(resources)) {
      return { group, version, resources: [], failure: 'the response is not a list of resources' };
    }
    return { group, version, resources: recordsAt(resources).flatMap(resourceOf) };
  } catch (error) {
    // An invalid credential is not a failure of this one API.
    if (!(error instanceof ApiError) || error.status === 401) throw error;
    return { group, version, resources: [], failure: error.message, notFound: error.status === 404 };
  }
}

/** Parses a discovery entry. Returns nothing for a subresource, or for a kindless entry that only has subresources. */
function resourceOf(entry: Json): Resource[] {
  const resource = textAt(entry.name);
  const kind = textAt(entry.kind);
  if (!resource || resource.includes('/') || !kind) return [];
  return [
    {
      resource,
      // Before Kubernetes 1.27, singularName was empty for built-in types.
      singular: textAt(entry.singularName) ?? kind.toLowerCase(),
      kind,
      namespaced: entry.namespaced === true,
      shortNames: textsAt(entry.shortNames),
      verbs: textsAt(entry.verbs),
    },
  ];
}
