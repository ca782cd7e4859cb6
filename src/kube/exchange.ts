import { type OutgoingHttpHeaders, STATUS_CODES } from 'node:http';
import type { Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { ApiError } from './api-error.ts';
import { type BodySink, MalformedBody } from './body.ts';
import type { Endpoint } from './endpoint.ts';
import { errorSink } from './status.ts';
import type { Wire, WireResponse } from './wire.ts';

export interface Exchange<T> {
  endpoint: Endpoint;
  wire: Wire;
  method: string;
  path: string;
  headers: OutgoingHttpHeaders;
  body: string | undefined;
  timeoutMs: number;
  signal: AbortSignal;
  sink(contentType: string): BodySink<T | Promise<T>>;
  onAnswer?(answer: WireResponse): void;
}

export interface Failure {
  error: ApiError;
  /** False when no connection was made, so the server cannot have seen the request. */
  sent: boolean;
  /** The system's name for a network error, such as ECONNRESET. */
  code?: string;
  contentType?: string;
  retryAfterMs?: number;
  location?: string;
}

/** Sends one attempt. Server and network errors resolve to a Failure; only cancellation and bugs reject. */
export function exchange<T>(options: Exchange<T>): Promise<{ value: T } | Failure> {
  const { wire, method, path, timeoutMs, signal } = options;
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    // A string would be joined to the headers and make Node encode those as UTF-8 a second time.
    const body = options.body === undefined ? undefined : Buffer.from(options.body);
    // Node sends a DELETE's body with no framing unless it is given the length.
    const headers = body ? { ...options.headers, 'content-length': body.length } : options.headers;
    let sent = false;
    let settled = false;
    let unzip: Readable | undefined;

    const release = (): void => {
      settled = true;
      clearTimeout(timer);
      signal.removeEventListener('abort', cancel);
    };
    const abandon = (): void => {
      release();
      hangUp();
      unzip?.destroy();
    };
    const fail = (error: ApiError, rest?: Partial<Failure>): void => {
      if (settled) return;
      abandon();
      resolve({ error, sent, ...rest });
    };
    const lose = (error: NodeJS.ErrnoException): void => fail(networkError(error), { code: error.code });
    const cancel = (): void => {
      abandon();
      reject(signal.reason);
    };
    const hangUp = wire(
      { method, path, headers, body },
      {
        sent: () => {
          sent = true;
        },
        answer: receive,
        lost: lose,
      },
    );
    const timer = setTimeout(() => {
      fail(new ApiError(`no complete response in ${timeoutMs / 1000}s`, { status: 0, reason: 'Timeout' }));
    }, timeoutMs);
    signal.addEventListener('abort', cancel);

    function receive(answer: WireResponse): void {
      options.onAnswer?.(answer);
      const { status, headers: fields, body: response } = answer;
      const contentType = fields['content-type'] ?? '';
      const accepted = status >= 200 && status < 300 ? options.sink(contentType) : undefined;
      const refused = errorSink(status, STATUS_CODES[status] ?? '');
      const unreadable = (error: unknown): void => {
        if (error instanceof MalformedBody) fail(new ApiError(error.message, { status }), { contentType });
        else {
          abandon();
          reject(error);
        }
      };
      const write = (chunk: Buffer): void => {
        try {
          if (!settled) (accepted ?? refused).write(chunk);
        } catch (error) {
          unreadable(error);
        }
      };
      const end = async (): Promise<void> => {
        if (settled) return;
        const retryAfterMs = parseRetryAfter(fields['retry-after']);
        const { location } = fields;
        resolve(
          accepted ? { value: await accepted.end() } : { error: refused.end(), sent, retryAfterMs, location },
        );
        release();
      };
      response.on('error', lose);
      if (fields['content-encoding'] === 'gzip') {
        unzip = response.pipe(createGunzip({ chunkSize: 1 << 16 })).on('error', lose);
      }
      (unzip ?? response).on('data', write).on('end', () => end().catch(unreadable));
    }
  });
}

function parseRetryAfter(header: string | undefined): number | undefined {
  if (!header) return undefined;
  const wait = /^[\d.]+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
  return wait >= 0 ? wait : undefined;
}

function networkError({ code = '', message }: NodeJS.ErrnoException): ApiError {
  if (/CERT|SSL|TLS|UNABLE_TO_|EPROTO|INVALID_CA|INVALID_PURPOSE/.test(code)) {
    // OpenSSL's own lines read `thread:error:number:library:function:reason:file:line`.
    const why = /:SSL routines:[^:]*:([^:]+)/.exec(message)?.[1] ?? message;
    return new ApiError(why.trim(), { status: 0, reason: 'Tls' });
  }
  // When every address of a name fails, Node reports an AggregateError with no message.
  const text = message === 'aborted' ? 'the connection closed during the response' : message || code;
  return new ApiError(text, { status: 0, reason: code === 'ETIMEDOUT' ? 'Timeout' : 'Network' });
}
