import { ApiError } from './api-error.ts';
import type { BodySink } from './body.ts';
import type { Page } from './metadata.ts';
import { type Address, pathOf } from './resource.ts';
import type { Transport } from './transport.ts';

const MAX_RESTARTS = 3;

export interface ListOptions {
  fieldSelector?: string;
  labelSelector?: string;
  resourceVersion?: string;
  resourceVersionMatch?: 'Exact' | 'NotOlderThan';
  /** Use a new TCP connection, which may reach another API server behind a balancer. */
  freshConnection?: boolean;
  /** True by default. */
  retry?: boolean;
  /** Read one page of this size, and no more. */
  atMost?: number;
}

export interface List<T> {
  items: T[];
  resourceVersion: string;
  /** True if `atMost` truncated the list. */
  more?: boolean;
}

export interface ListFormat<T> {
  accept: string;
  pageSize: number;
  sink(contentType: string): BodySink<Page<T>>;
}

export async function listAll<T>(
  transport: Transport,
  address: Address,
  options: ListOptions,
  { accept, pageSize, sink }: ListFormat<T>,
): Promise<List<T>> {
  const { fieldSelector, labelSelector, resourceVersion, resourceVersionMatch, atMost } = options;
  // A limit turns "this version or newer" into a read from etcd, when the caller is asking the cache.
  const asksCache = resourceVersion && resourceVersion !== '0' && resourceVersionMatch !== 'Exact';
  const limit = asksCache ? undefined : String(atMost ?? pageSize);
  const fetchPage = (token: string): Promise<Page<T>> =>
    transport.send({
      method: 'GET',
      path: pathOf(address),
      // A continue token carries its version, and the server refuses to be given both.
      query: {
        limit,
        fieldSelector,
        labelSelector,
        ...(token ? { continue: token } : { resourceVersion, resourceVersionMatch }),
      },
      accept,
      policy: options.retry === false ? 'never' : 'read',
      freshConnection: options.freshConnection,
      sink,
    });

  for (let restarts = 0; ; restarts++) {
    const first = await fetchPage('');
    if (atMost) return { items: first.items, resourceVersion: first.resourceVersion, more: !!first.continue };
    const tokens = new Set<string>();
    try {
      for (let token = first.continue; token !== ''; ) {
        if (tokens.has(token))
          throw new ApiError('the server keeps returning the same page', { status: 200 });
        tokens.add(token);
        const page = await fetchPage(token);
        for (const item of page.items) first.items.push(item);
        token = page.continue;
      }
      return { items: first.items, resourceVersion: first.resourceVersion };
    } catch (error) {
      // Restart the list. The 410 includes a continue token, but the pages would come from different revisions.
      const expired = error instanceof ApiError && error.status === 410;
      if (!expired || restarts === MAX_RESTARTS) throw error;
    }
  }
}
