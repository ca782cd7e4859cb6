import { type Agent, type IncomingHttpHeaders, type OutgoingHttpHeaders, request } from 'node:http';
import type { Readable } from 'node:stream';
import type { Endpoint } from './endpoint.ts';

export interface WireResponse {
  status: number;
  headers: IncomingHttpHeaders;
  body: Readable;
}

/** Sends one request over some HTTP version, and returns a function that aborts it. */
export type Wire = (
  message: { method: string; path: string; headers: OutgoingHttpHeaders; body: Buffer | undefined },
  on: { sent(): void; answer(answer: WireResponse): void; lost(error: Error): void },
) => () => void;

/** Sends over HTTP/1.1. The agent must supply only connected, verified sockets: no socket then means not sent. */
export function http1({ host, port }: Endpoint, agent: Agent): Wire {
  return ({ body, ...head }, on) => {
    const outgoing = request({ host, port, agent, ...head }, (response) =>
      on.answer({ status: response.statusCode ?? 0, headers: response.headers, body: response }),
    );
    outgoing.once('socket', on.sent).on('error', on.lost).end(body);
    return () => outgoing.destroy();
  };
}
