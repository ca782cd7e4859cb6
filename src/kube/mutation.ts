import { stringifyExact } from '../model/exact-json.ts';
import { recordAt } from '../model/json.ts';
import { documentSink } from './body.ts';
import { type Address, pathOf } from './resource.ts';
import type { Request } from './transport.ts';

export interface Write {
  /** A PATCH is a JSON patch. */
  method: 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  address: Address;
  body: unknown;
  /** True if the body can go through client-node's model, which drops unknown fields. */
  typed?: boolean;
}

/** Builds the request for a write. Every write goes through here, so dry runs have a single implementation. */
export async function requestFor(
  { method, address, body, typed }: Write,
  dryRun: boolean,
): Promise<Request<unknown>> {
  // Without a name the path is the collection's, and a DELETE would empty it.
  if (method !== 'POST' && !address.name) throw new Error(`${method} ${pathOf(address)} names no object`);
  const isDelete = method === 'DELETE';
  const query = { dryRun: dryRun ? 'All' : undefined, fieldManager: isDelete ? undefined : 'stuckctl' };
  const policy = dryRun ? 'read' : 'write';
  const built = typed && (await (await import('./typed-writes.ts')).typedWrite(method, address, body, query));
  if (built) return { ...built, policy };
  return {
    method,
    path: pathOf(address),
    query,
    // The API server ignores the query of a DELETE that has a body, and would really delete.
    body: stringifyExact(
      isDelete
        ? { apiVersion: 'v1', kind: 'DeleteOptions', ...recordAt(body), ...(dryRun && { dryRun: ['All'] }) }
        : body,
    ),
    policy,
    sink: documentSink,
  };
}
