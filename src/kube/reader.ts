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

/** Nothing here can change a cluster. Every failure is an ApiError, a 404 too. */
export interface Reader {
  getPath(path: string, accept?: string): Promise<unknown>;
  get(address: Address): Promise<unknown>;
  list(address: Address, options?: ListOptions): Promise<List<unknown>>;
  /** Holds no more of a large list than `keep` returns. */
  listEach<T>(address: Address, keep: (item: unknown) => T): Promise<List<T>>;
  /**
   * Labels, annotations and managedFields are present on terminating and hands-off items, or on all with `details`.
   * `keep` sees an item again when its page is retried, but the result holds it once.
   */
  listMetadata<T>(
    address: Address,
    keep: (metadata: RawMetadata) => T,
    options?: ListOptions & { details?: boolean },
  ): Promise<List<T>>;
  /** The newest lines, each behind its timestamp. */
  logs(pod: LogRequest): Promise<string>;
  /** Logs do not share the HTTP/2 connection, and a new one takes two round trips. */
  openLogConnections(): void;
  review(kind: ReviewKind, spec: V1SubjectAccessReviewSpec, namespace?: string): Promise<AccessReview>;
  /**
   * The samples of these gauges, over a new connection, which a load balancer may lead to another server. They
   * have been taken by the time of `onAnswer`, long before the last is read.
   */
  metrics(names: string[], onAnswer: () => void): Promise<string[]>;
  /** The API server's own clock, to the second. A Date header may be a gateway's. */
  serverTime(): Promise<string | undefined>;
  /** The name under which the server's audit log has this user. Undefined before 1.28, or if it does not tell. */
  whoAmI(): Promise<string | undefined>;
  dryRunPatch(address: Address, jsonPatch: unknown[], as?: Identity): Promise<unknown>;
  dryRunDelete(address: Address, uid: string, as?: Identity): Promise<unknown>;
}

export function createReader({ transport }: Connection): Reader {
  const getPath = (path: string, accept?: string): Promise<unknown> =>
    transport.send({ method: 'GET', path, accept, policy: 'read', sink: documentSink });
  const dryRun = async (write: Write, as: Identity | undefined): Promise<unknown> =>
    transport.send({ ...(await requestFor(write, true)), impersonation: as && impersonate(as) });
  // An offline run imports the reader, and must not pay for client-node.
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
  // Read as an object, any other JSON would have no UID, and so look like a namesake of one that is gone.
  if (!isRecord(at(document, 'metadata'))) throw new MalformedBody('the answer is not an object');
  return document;
}
