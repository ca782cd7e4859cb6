import type { V1SubjectAccessReviewSpec, V1SubjectAccessReviewStatus } from '@kubernetes/client-node';
import {
  AuthenticationV1ApiRequestFactory,
  AuthenticationV1ApiResponseProcessor,
} from '@kubernetes/client-node/dist/gen/apis/AuthenticationV1Api.js';
import {
  AuthorizationV1ApiRequestFactory,
  AuthorizationV1ApiResponseProcessor,
} from '@kubernetes/client-node/dist/gen/apis/AuthorizationV1Api.js';
import {
  CoreV1ApiRequestFactory,
  CoreV1ApiResponseProcessor,
} from '@kubernetes/client-node/dist/gen/apis/CoreV1Api.js';
import { textAt } from '../model/json.ts';
import { converted, logSink, MalformedBody } from './body.ts';
import type { Request } from './transport.ts';
import { configuration, messageFrom, modelSink, responseOf } from './typed-request.ts';

const LOG_TIMEOUT_MS = 10_000;
const MAX_LOG_BYTES = 1 << 20;

export interface LogRequest {
  namespace: string;
  name: string;
  container: string;
  previous?: boolean;
  tailLines: number;
}

export type AccessReview = Pick<V1SubjectAccessReviewStatus, 'allowed' | 'reason'>;

const authorization = new AuthorizationV1ApiRequestFactory(configuration);
const authorized = new AuthorizationV1ApiResponseProcessor();
const apiVersion = 'authorization.k8s.io/v1';

const REVIEWS = {
  subjectaccessreviews: {
    build: (spec: V1SubjectAccessReviewSpec) =>
      authorization.createSubjectAccessReview({ apiVersion, kind: 'SubjectAccessReview', spec }),
    decode: authorized.createSubjectAccessReviewWithHttpInfo,
  },
  localsubjectaccessreviews: {
    build: (spec: V1SubjectAccessReviewSpec, namespace = '') =>
      authorization.createNamespacedLocalSubjectAccessReview(namespace, {
        apiVersion,
        kind: 'LocalSubjectAccessReview',
        metadata: { namespace },
        spec,
      }),
    decode: authorized.createNamespacedLocalSubjectAccessReviewWithHttpInfo,
  },
  selfsubjectaccessreviews: {
    build: (spec: V1SubjectAccessReviewSpec) =>
      authorization.createSelfSubjectAccessReview({ apiVersion, kind: 'SelfSubjectAccessReview', spec }),
    decode: authorized.createSelfSubjectAccessReviewWithHttpInfo,
  },
};

export type ReviewKind = keyof typeof REVIEWS;

export async function accessReview(
  kind: ReviewKind,
  spec: V1SubjectAccessReviewSpec,
  namespace: string | undefined,
): Promise<Request<AccessReview>> {
  const { build, decode } = REVIEWS[kind];
  return {
    ...messageFrom(await build(spec, namespace)),
    policy: 'read',
    sink: () =>
      converted(modelSink(decode), (review) => {
        const { allowed, reason } = review?.status ?? {};
        // Reading a missing verdict as a denial would invent an RBAC gap.
        if (typeof allowed !== 'boolean') throw new MalformedBody('the response is not an access review');
        return { allowed, reason: textAt(reason) };
      }),
  };
}

/** Reads the server's time from a SelfSubjectAccessReview: any user can create one, and it is never stored. */
export async function serverTime(): Promise<Request<string | undefined>> {
  const { build, decode } = REVIEWS.selfsubjectaccessreviews;
  return {
    ...messageFrom(await build({ nonResourceAttributes: { verb: 'get', path: '/version' } })),
    policy: 'logs',
    multiplexed: true,
    sink: () =>
      converted(modelSink(decode), (review) => textAt(review?.metadata?.managedFields?.[0]?.time?.toJSON())),
  };
}

export async function userName(): Promise<Request<string | undefined>> {
  const built = await new AuthenticationV1ApiRequestFactory(configuration).createSelfSubjectReview({
    apiVersion: 'authentication.k8s.io/v1',
    kind: 'SelfSubjectReview',
  });
  const decode = new AuthenticationV1ApiResponseProcessor().createSelfSubjectReviewWithHttpInfo;
  return {
    ...messageFrom(built),
    // Do not retry: the name only labels the journal, and the first write is waiting for it.
    policy: 'never',
    timeoutMs: 2000,
    sink: () => converted(modelSink(decode), (review) => textAt(review?.status?.userInfo?.username)),
  };
}

export async function podLog(pod: LogRequest): Promise<Request<string>> {
  const built = await new CoreV1ApiRequestFactory(configuration).readNamespacedPodLog(
    pod.name,
    pod.namespace,
    pod.container,
    /* follow */ undefined,
    /* insecureSkipTLSVerifyBackend */ undefined,
    /* limitBytes */ undefined,
    /* pretty */ undefined,
    pod.previous || undefined,
    /* sinceSeconds */ undefined,
    /* stream */ undefined,
    pod.tailLines,
    /* timestamps */ true,
  );
  const decode = new CoreV1ApiResponseProcessor().readNamespacedPodLogWithHttpInfo;
  return {
    ...messageFrom(built),
    policy: 'logs',
    timeoutMs: LOG_TIMEOUT_MS,
    // Force text/plain. The server guesses the content type, and client-node would parse a log labelled as JSON.
    sink: (contentType) =>
      converted(
        logSink(contentType, MAX_LOG_BYTES),
        async (tail) => (await decode(responseOf(tail, 'text/plain'))).data,
      ),
  };
}
