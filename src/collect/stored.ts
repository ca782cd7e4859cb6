import type { Reader } from '../kube/reader.ts';
import type { Address } from '../kube/resource.ts';
import { textAt } from '../model/json.ts';
import { typeKey } from '../snapshot/types.ts';
import { byName } from './cache-proof.ts';
import { hasStatus } from './gap.ts';
import { provesNotFound } from './not-found.ts';

/** Reads one object from etcd, bypassing the cache. Returns undefined only if the object is known not to exist. */
export async function readStored(reader: Reader, address: Address): Promise<unknown> {
  try {
    return await reader.get(address);
  } catch (error) {
    if (await provesNotFound(reader, typeKey(address), error)) return undefined;
    if (!hasStatus(error, 403)) throw error;
    return listStored(reader, address).catch((second: unknown) => {
      throw hasStatus(second, 403) ? error : second;
    });
  }
}

/** Reads one object with a list. A role may grant only `list`, because `get` on `*` includes pods/exec. */
async function listStored(reader: Reader, { name = '', ...collection }: Address): Promise<unknown> {
  const fieldSelector = byName(name);
  const { resourceVersion } = await reader.listMetadata(collection, () => undefined, { fieldSelector });
  // A plain list may come from the cache. A list by name at an exact revision reaches etcd, like a GET.
  const exact = { fieldSelector, resourceVersion, resourceVersionMatch: 'Exact' } as const;
  const { items } = await reader.list(collection, exact);
  // An aggregated API is free to ignore the selector.
  return items.find((item) => textAt(item, 'metadata', 'name') === name);
}
