import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { ApiError } from './api-error.ts';
import type { BodySink } from './body.ts';
import type { Credentials } from './credentials.ts';
import type { Endpoint } from './endpoint.ts';
import type { Failure } from './exchange.ts';
import type { Headers } from './impersonation.ts';
import { exchangeFollowing } from './redirect.ts';
import { isThrottled, mayHaveApplied, type RetryHistory, type RetryPolicy, retryDelay } from './retry.ts';
import { createServerMonitor } from './server-monitor.ts';
import { createWires, type Lane } from './sockets.ts';
import type { Credential } from './static-auth.ts';
import { createThrottle } from './throttle.ts';
import { warningsTo } from './warnings.ts';

/** A failure this slow was another component's timeout, so it counts as a timeout when deciding on retries. */
const SLOW_FAILURE_MS = 5000;

export interface Request<T> {
  method: string;
  path: string;
  query?: Record<string, string | undefined>;
  accept?: string;
  /** The body as JSON; a JSON patch for a PATCH. */
  body?: string;
  /** Replaces the connection's own impersonation. */
  impersonation?: Headers;
  policy: RetryPolicy;
  /** A timeout for this request. It can only shorten the connection's timeout. */
  timeoutMs?: number;
  freshConnection?: boolean;
  /** True if the request can share the HTTP/2 connection. By default, only the `read` policy does. */
  multiplexed?: boolean;
  /** True if the request continues after the caller's signal fires. */
  uninterruptible?: boolean;
  sink(contentType: string): BodySink<T | Promise<T>>;
}

export interface Transport {
  send<T>(request: Request<T>): Promise<T>;
  /** Opens connections in advance for unshared requests. Do not call before a write: they may silently go stale. */
  dialAhead(count: number): void;
  now(): number;
}

export interface TransportOptions {
  endpoint: Endpoint;
  credentials: Credentials;
  impersonation: Headers | undefined;
  userAgent: string;
  timeoutMs: number;
  trace: ((line: string) => void) | undefined;
  warn(text: string): void;
  /** Fires on the caller's signal, and on close. */
  interrupted: AbortSignal;
  closed: AbortSignal;
}

/**
 * The transport is built on Node's HTTP modules because undici 7.30 fails test/kube/: over HTTP/2 it cannot send a
 * DELETE with a body (every dry-run delete), it retries on a silent connection, and it does not fall back when a
 * gateway refuses HTTP/2. Its redirects drop the dry-run query, and large downloads cost more CPU. client-node's
 * requests cannot tell whether a write was sent.
 */
export function createTransport(options: TransportOptions): Transport {
  const { endpoint, credentials, trace, interrupted, closed } = options;
  const wiresFor = createWires(endpoint, closed);
  const showWarnings = warningsTo(options.warn);
  const throttle = createThrottle();
  const server = createServerMonitor();
  setMaxListeners(0, interrupted, closed);
  interrupted.addEventListener('abort', throttle.resume);
  closed.addEventListener('abort', throttle.resume);

  function headersOf<T>(request: Request<T>, { authorization }: Credential): Headers {
    const contentType = request.method === 'PATCH' ? 'application/json-patch+json' : 'application/json';
    return {
      accept: request.accept ?? 'application/json',
      'user-agent': options.userAgent,
      ...(endpoint.gzip && { 'accept-encoding': 'gzip' }),
      ...(authorization && { authorization }),
      ...(request.body !== undefined && { 'content-type': contentType }),
      ...(request.impersonation ?? options.impersonation),
    };
  }

  async function attempt<T>(request: Request<T>, signal: AbortSignal): Promise<Attempt<T>> {
    const release = await throttle.acquire();
    let succeeded = false;
    try {
      signal.throwIfAborted();
      // Get the credential after queueing, so that it is less likely to have expired.
      const credential = await unlessAborted(credentials.current(), signal);
      const target = request.path + queryOf(request.query);
      const started = performance.now();
      let status = 0;
      const outcome = await exchangeFollowing({
        endpoint,
        wire: wiresFor(credential)[laneOf(request)],
        method: request.method,
        path: endpoint.prefix + target,
        headers: headersOf(request, credential),
        body: request.body,
        timeoutMs: Math.min(request.timeoutMs ?? options.timeoutMs, options.timeoutMs),
        signal,
        sink: request.sink,
        onAnswer(response) {
          status = response.status;
          showWarnings(request.method, response);
          server.answered(response.headers.date, performance.now() - started);
        },
      });
      const tookMs = performance.now() - started;
      const failure = 'error' in outcome ? outcome : undefined;
      succeeded = !failure;
      server.settled(failure);
      trace?.(`${request.method} ${shorten(target)} ${describe(status, failure)} ${Math.round(tookMs)}ms`);
      return { outcome, credential, tookMs };
    } finally {
      // Release on the next tick, so that the socket is back in the pool and a 429 has paused the queue.
      setImmediate(release, succeeded);
    }
  }

  async function send<T>(request: Request<T>): Promise<T> {
    const signal = request.uninterruptible ? closed : interrupted;
    const history: RetryHistory = { failures: 0, timeouts: 0, waitedMs: 0 };
    let renewed = false;
    let slowedDown = false;
    for (;;) {
      signal.throwIfAborted();
      const { outcome, credential, tookMs } = await attempt(request, signal);
      if ('value' in outcome) return outcome.value;
      const { error } = outcome;
      if (error.status === 401 && !renewed) {
        renewed = true;
        if (await unlessAborted(credentials.renew(credential), signal)) continue;
      }
      history.failures++;
      if ((error.status === 0 && error.reason === 'Timeout') || tookMs > SLOW_FAILURE_MS) history.timeouts++;
      const delay = retryDelay(request.policy, outcome, history, server.state());
      if (delay === undefined) {
        const uncertain = request.policy === 'write' && mayHaveApplied(outcome);
        throw uncertain ? new ApiError(error.message, { ...error, uncertain }) : error;
      }
      // Slow down once per request, or an aggregated API that always returns 429 would delay all other requests.
      if (isThrottled(error) && !slowedDown) {
        slowedDown = true;
        throttle.slowDown(outcome.retryAfterMs ?? delay);
      }
      history.waitedMs += delay;
      await sleep(delay, undefined, { signal }).catch(() => signal.throwIfAborted());
    }
  }

  function dialAhead(count: number): void {
    // The request that needs the credentials reports their failure.
    credentials
      .current()
      .then((credential) => wiresFor(credential).dialAhead(count))
      .catch(() => undefined);
  }

  return { send, dialAhead, now: server.now };
}

interface Attempt<T> {
  outcome: { value: T } | Failure;
  credential: Credential;
  tookMs: number;
}

/** Picks the connection. HTTP/2 is only for repeatable requests whose truncation is detectable, unlike a log's. */
function laneOf({ freshConnection, policy, multiplexed = policy === 'read' }: Request<unknown>): Lane {
  return freshConnection ? 'fresh' : multiplexed ? 'multiplexed' : 'pooled';
}

function unlessAborted<T>(promise: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const cancel = (): void => reject(signal.reason);
    signal.addEventListener('abort', cancel);
    promise
      .then(resolve, reject)
      .finally(() => signal.removeEventListener('abort', cancel))
      .catch(reject);
  });
}

function queryOf(query: Record<string, string | undefined> = {}): string {
  const pairs = Object.entries(query).flatMap(([key, value]) =>
    value ? `${key}=${encodeURIComponent(value)}` : [],
  );
  return pairs.length > 0 ? `?${pairs.join('&')}` : '';
}

function shorten(target: string): string {
  return target.replace(/([?&]continue=)[^&]+/, '$1...');
}

/** Describes an outcome for the trace. Omits the server's message, which can quote an object. */
function describe(status: number, failure: Failure | undefined): string {
  if (!failure) return String(status);
  if (failure.error.status === 0) return failure.code ?? failure.error.reason;
  return status < 300 ? `${status} malformed` : String(status);
}
