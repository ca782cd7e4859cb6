import type { ApiError } from './api-error.ts';
import type { Failure } from './exchange.ts';

/** `read` covers every request that is safe to repeat, including access reviews and dry runs. */
export type RetryPolicy = 'read' | 'logs' | 'write' | 'never';

/** The failures of one request so far, including the current one. */
export interface RetryHistory {
  failures: number;
  timeouts: number;
  /** Time spent backing off. Time in the queue is not counted. */
  waitedMs: number;
}

/** The server's state, as observed across all requests. */
export interface ServerState {
  hasAnswered: boolean;
  /** How long every request has failed with an outage error. */
  downForMs: number;
  justRestarted: boolean;
}

/** Long enough for an API server to restart. */
const OUTAGE_MS = 20_000;
const THROTTLED_MS = 30_000;
const WARM_UP_MS = 4_000;
/** With 15% of requests failing at random, one in four million fails this often in a row. */
const QUICK_ATTEMPTS = 8;
const FEW_ATTEMPTS = 5;

const ADMISSION = /failed calling webhook|admission webhook/;
/** 5xx errors that are evidence, and that a retry would only repeat. The last is an unreachable kubelet. */
const FINDINGS = /conversion webhook|Too large resource version|future revision|\/containerLogs\//;
const DEAD_API_SERVICE = /^service unavailable$|unable to handle the request|error trying to reach service/;
const COLD_CACHE = /storage is \(re\)initializing/;

function isDeterministicError({ message }: ApiError): boolean {
  return ADMISSION.test(message) || FINDINGS.test(message);
}

/** Returns true if the server is throttling all requests, and not just one type whose cache is cold. */
export function isThrottled(error: ApiError): boolean {
  return error.status === 429 && !COLD_CACHE.test(error.message) && !isDeterministicError(error);
}

/** Returns true for the errors that a restarting API server causes, directly or through a gateway. */
export function isOutage(error: ApiError): boolean {
  if (error.status === 0) return error.reason === 'Network';
  return (
    error.status >= 502 &&
    error.status <= 504 &&
    !DEAD_API_SERVICE.test(error.message) &&
    !isDeterministicError(error)
  );
}

/** Returns true if a failed write may have been stored. Admission runs first, but other 5xx can follow the commit. */
export function mayHaveApplied({ error, sent }: Failure): boolean {
  if (!sent || (error.status >= 300 && error.status < 500)) return false;
  return !ADMISSION.test(error.message);
}

/** Returns the delay before the next attempt, or undefined to give up. */
export function retryDelay(
  policy: RetryPolicy,
  failure: Failure,
  history: RetryHistory,
  server: ServerState,
): number | undefined {
  if (policy === 'never' || isDeterministicError(failure.error)) return undefined;
  if (policy === 'write' && failure.sent && failure.error.status !== 429) return undefined;
  if (history.timeouts > (policy === 'logs' || !server.hasAnswered ? 0 : 1)) return undefined;

  const { error, retryAfterMs = 0 } = failure;
  const backOff = (capMs: number): number =>
    retryAfterMs + Math.min(capMs, 25 * 2 ** history.failures) * (0.5 + Math.random() / 2);
  const within = (budgetMs: number, delay: number): number | undefined =>
    history.waitedMs + delay <= budgetMs ? delay : undefined;
  const quickly = (attempts: number): number | undefined =>
    history.failures < attempts ? within(OUTAGE_MS, backOff(400)) : undefined;

  if (!server.hasAnswered)
    return error.reason === 'Network' && wasReset(failure) ? quickly(FEW_ATTEMPTS) : undefined;
  if (isThrottled(error)) return within(THROTTLED_MS, backOff(2000));
  if (error.status === 429) return within(server.justRestarted ? OUTAGE_MS : WARM_UP_MS, backOff(200));
  // A starting server denies everything until it has loaded RBAC.
  if (error.status === 403 && server.justRestarted) return within(OUTAGE_MS, backOff(1000));
  if (error.status >= 300 && error.status < 500) return undefined;
  // A web page with status 200 is not a truncated response. This is not an API server, so do not retry.
  if (failure.contentType !== undefined && !/json|protobuf/.test(failure.contentType)) return undefined;
  if (policy === 'logs' && failure.sent) return quickly(FEW_ATTEMPTS);
  if (!isOutage(error) && !server.justRestarted) {
    return history.waitedMs + retryAfterMs < WARM_UP_MS ? quickly(QUICK_ATTEMPTS) : undefined;
  }
  // Once one request has waited out the full outage period, the others give up quickly.
  if (server.downForMs > OUTAGE_MS) return history.failures < 2 ? backOff(400) : undefined;
  return within(OUTAGE_MS, backOff(1000));
}

function wasReset({ code, sent }: Failure): boolean {
  return sent || code === 'ECONNRESET' || code === 'EAI_AGAIN';
}
