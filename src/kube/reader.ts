import type {
  V1SubjectAccessReview,
  V1SubjectAccessReviewSpec,
  V1SubjectAccessReviewStatus,
} from '@kubernetes/client-node';
import { at, isRecord, listAt, recordAt, textAt } from '../model/json.ts';
import { documentSink, jsonSink, linesSink, logSink, MalformedBody } from './body.ts';
import type { Connection } from './connection.ts';
import { type Identity, impersonate } from './impersonation.ts';
import { jsonListSink, metadataOf } from './json-list.ts';
import type { RawMetadata } from './metadata.ts';
import { requestFor, type Write } from './mutation.ts';
import { type List, type ListOptions, listAll } from './paging.ts';
import { protobufListSink } from './protobuf-list.ts';
import { type Address, pathOf } from './resource.ts';

export type { Identity, ListOptions, RawMetadata };

const AS_METADATA = 'as=PartialObjectMetadataList;g=meta.k8s.io;v=v1';
/** Some aggregated servers offer nothing but full JSON. */
const METADATA_ACCEPT = `application/vnd.kubernetes.protobuf;${AS_METADATA},application/json;${AS_METADATA},application/json`;
const METADATA_PAGE_SIZE = 5000;
/** A page of JSON is parsed whole, so its size bounds memory. */
const FULL_PAGE_SIZE = 1000;
const LOG_TIMEOUT_MS = 10_000;
const MAX_LOG_BYTES = 1 << 20;

const REVIEW_KINDS = {
  subjectaccessreviews: 'SubjectAccessReview',
  localsubjectaccessreviews: 'LocalSubjectAccessReview',
  selfsubjectaccessreviews: 'SelfSubjectAccessReview',
} as const;

export interface LogRequest {
  namespace: string;
  name: string;
  container: string;
  previous?: boolean;
  tailLines: number;
}

export type AccessReview = Pick<V1SubjectAccessReviewStatus, 'allowed' | 'reason'>;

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
  review(
    kind: keyof typeof REVIEW_KINDS,
    spec: V1SubjectAccessReviewSpec,
    namespace?: string,
  ): Promise<AccessReview>;
  /**
   * The samples of these metrics, over a new connection, which a load balancer may lead to another server. They
   * have been taken by the time of `onAnswer`, long before the last is read.
   */
  metrics(names: string[], onAnswer: () => void): Promise<string[]>;
  /** The API server's own clock, to the second. A Date header may be a gateway's. */
  serverTime(): Promise<string | undefined>;
  dryRunPatch(address: Address, jsonPatch: unknown[], as?: Identity): Promise<unknown>;
  dryRunDelete(address: Address, uid: string, as?: Identity): Promise<unknown>;
}

export function createReader({ transport }: Connection): Reader {
  const getPath = (path: string, accept?: string): Promise<unknown> =>
    transport.send({ method: 'GET', path, accept, policy: 'read', sink: documentSink });
  const dryRun = async (write: Write, as: Identity | undefined): Promise<unknown> =>
    transport.send({ ...requestFor(write, true), impersonation: as && impersonate(as) });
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
    logs: ({ namespace, name, container, previous, tailLines }) =>
      transport.send({
        method: 'GET',
        path: pathOf({ group: '', version: 'v1', resource: 'pods', namespace, name, subresource: 'log' }),
        query: {
          container,
          timestamps: 'true',
          tailLines: String(tailLines),
          previous: previous ? 'true' : undefined,
        },
        accept: 'application/json, */*',
        policy: 'logs',
        timeoutMs: LOG_TIMEOUT_MS,
        sink: (contentType) => logSink(contentType, MAX_LOG_BYTES),
      }),
    review: (resource, spec, scope) =>
      transport.send({
        ...reviewOf(resource, spec, scope),
        policy: 'read',
        sink: () => jsonSink(accessReviewOf),
      }),
    metrics: (names, onAnswer) =>
      transport.send({
        method: 'GET',
        path: '/metrics',
        accept: 'text/plain',
        policy: 'logs',
        freshConnection: true,
        sink() {
          onAnswer();
          return linesSink(names);
        },
      }),
    // Everyone may ask what they may do, nothing is stored, and the reply is stamped like any other object.
    serverTime: () =>
      transport.send({
        ...reviewOf('selfsubjectaccessreviews', { nonResourceAttributes: { verb: 'get', path: '/version' } }),
        policy: 'logs',
        sink: () => jsonSink((review) => textAt(listAt(review, 'metadata', 'managedFields')[0], 'time')),
      }),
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

function accessReviewOf(review: unknown): AccessReview {
  const { allowed, reason } = recordAt(review, 'status');
  // Reading a missing verdict as a denial would invent an RBAC gap.
  if (typeof allowed !== 'boolean') throw new MalformedBody('the answer is not an access review');
  return { allowed, reason: textAt(reason) };
}

function reviewOf(
  resource: keyof typeof REVIEW_KINDS,
  spec: V1SubjectAccessReviewSpec,
  scope?: string,
): { method: string; path: string; body: V1SubjectAccessReview } {
  const namespace = resource === 'localsubjectaccessreviews' ? scope : undefined;
  return {
    method: 'POST',
    path: pathOf({ group: 'authorization.k8s.io', version: 'v1', resource, namespace }),
    body: {
      apiVersion: 'authorization.k8s.io/v1',
      kind: REVIEW_KINDS[resource],
      metadata: { namespace },
      spec,
    },
  };
}
