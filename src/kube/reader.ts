import type { V1SubjectAccessReviewSpec } from '@kubernetes/client-node';
import { at, isRecord } from '../model/json.ts';
import { documentSink, jsonSink, MalformedBody } from './body.ts';
import type { Connection } from './connection.ts';
import { type Identity, impersonate } from './impersonation.ts';
import { jsonListSink, metadataOf } from './json-list.ts';
import type { RawMetadata } from './metadata.ts';
import { gaugesSink, METRICS_ACCEPT } from './metrics.ts';
import { requestFor, type Write } from './mutation.ts';
import { type List, type ListOptions, listAll } from './paging.ts';
import { protobufListSink } from './protobuf-list.ts';
import { type Address, pathOf } from './resource.ts';
import type { Request } from './transport.ts';
import type * as TypedReads from './typed-reads.ts';
import type { AccessReview, LogRequest, ReviewKind } from './typed-reads.ts';

export type { Identity, ListOptions, RawMetadata };

const AS_METADATA = 'as=PartialObjectMetadataList;g=meta.k8s.io;v=v1';
/** Some aggregated servers offer nothing but full JSON. */
const METADATA_ACCEPT = `application/vnd.kubernetes.protobuf;${AS_METADATA},application/json;${AS_METADATA},application/json`;
const METADATA_PAGE_SIZE = 5000;
/** A page of JSON is parsed whole, so its size bounds memory. */
const FULL_PAGE_SIZE = 1000;
/** Enough for the containers of one operator and its neighbours. */
const LOG_CONNECTIONS = 4;

/** Read-only access to a cluster. Every failure, including a 404, is an ApiError. */
export interface Reader {
  getPath(path: string, accept?: string): Promise<unknown>;
  get(address: Address): Promise<unknown>;
  list(address: Address, options?: ListOptions): Promise<List<unknown>>;
  /** Lists objects and stores only the results of `keep`, which limits memory for a large list. */
  listEach<T>(address: Address, keep: (item: unknown) => T): Promise<List<T>>;
  /**
   * Labels, annotations and managedFields are present on terminating and hands-off items, or on all with `details`.
   * `keep` is called again for an item when its page is retried, but the result contains the item once.
   */
  listMetadata<T>(
    address: Address,
    keep: (metadata: RawMetadata) => T,
    options?: ListOptions & { details?: boolean },
  ): Promise<List<T>>;
  /** Returns the newest log lines, each prefixed with its timestamp. */
  logs(pod: LogRequest): Promise<string>;
  /** Opens connections for logs in advance. Logs do not use HTTP/2, and a new connection takes two round trips. */
  openLogConnections(): void;
  review(kind: ReviewKind, spec: V1SubjectAccessReviewSpec, namespace?: string): Promise<AccessReview>;
  /**
   * Returns the named gauges over a new connection, which a load balancer may route to another server. The server has
   * already sampled them when `onAnswer` is called, long before the body is fully read.
   */
  metrics(names: string[], onAnswer: () => void): Promise<string[]>;
  /** Returns the API server's own time, to the second. A Date header may come from a gateway. */
  serverTime(): Promise<string | undefined>;
  /** Returns the user's name as it appears in the audit log. Undefined before Kubernetes 1.28, or on failure. */
  whoAmI(): Promise<string | undefined>;
  dryRunPatch(address: Address, jsonPatch: unknown[], as?: Identity): Promise<unknown>;
  dryRunDelete(address: Address, uid: string, as?: Identity): Promise<unknown>;
}

export function createReader({ transport }: Connection): Reader {
  const getPath = (path: string, accept?: string): Promise<unknown> =>
    transport.send({ method: 'GET', path, accept, policy: 'read', sink: documentSink });
  const dryRun = async (write: Write, as: Identity | undefined): Promise<unknown> =>
    transport.send({ ...(await requestFor(write, true)), impersonation: as && impersonate(as) });
  // Import lazily: an offline run imports the reader, and must not spend time loading client-node.
  const typed = async <T>(build: (reads: typeof TypedReads) => Promise<Request<T>>): Promise<T> =>
    transport.send(await build(await import('./typed-reads.ts')));
  const listEach = <T>(
    address: Address,
    keep: (item: unknown) => T,
    options: ListOptions = {},
  ): Promise<List<T>> =>
    listAll(transport, address, options, {
      accept: 'application/json',
      pageSize: FULL_PAGE_SIZE,
      sink: () => jsonListSink(keep),
    });

  return {
    getPath,
    get: (address) =>
      transport.send({
        method: 'GET',
        path: pathOf(address),
        policy: 'read',
        sink: () => jsonSink(objectOf),
      }),
    list: (address, options) => listEach(address, (item) => item, options),
    listEach,
    listMetadata: (address, keep, { details = false, ...options } = {}) =>
      listAll(transport, address, options, {
        accept: METADATA_ACCEPT,
        pageSize: METADATA_PAGE_SIZE,
        sink: (contentType) =>
          contentType.includes('protobuf')
            ? protobufListSink(keep, details)
            : jsonListSink((item) => keep(metadataOf(item, details))),
      }),
    logs: (pod) => typed((reads) => reads.podLog(pod)),
    openLogConnections: () => transport.dialAhead(LOG_CONNECTIONS),
    review: (kind, spec, namespace) => typed((reads) => reads.accessReview(kind, spec, namespace)),
    metrics: (names, onAnswer) =>
      transport.send({
        method: 'GET',
        path: '/metrics',
        accept: METRICS_ACCEPT,
        policy: 'logs',
        freshConnection: true,
        sink(contentType) {
          onAnswer();
          return gaugesSink(contentType, names);
        },
      }),
    serverTime: () => typed((reads) => reads.serverTime()),
    whoAmI: () => typed((reads) => reads.userName()).catch(() => undefined),
    dryRunPatch: (address, body, as) => dryRun({ method: 'PATCH', address, body }, as),
    dryRunDelete: (address, uid, as) =>
      dryRun({ method: 'DELETE', address, body: { preconditions: { uid } } }, as),
  };
}

function objectOf(document: unknown): unknown {
  // Other JSON would have no UID, so it would look like a replacement for a deleted object.
  if (!isRecord(at(document, 'metadata'))) throw new MalformedBody('the response is not an object');
  return document;
}
