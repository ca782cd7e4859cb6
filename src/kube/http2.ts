import { type ClientHttp2Session, connect, constants } from 'node:http2';
import type { Socket } from 'node:net';
import type { Wire } from './wire.ts';

/** The default window would allow only 64 KiB per round trip. */
const STREAM_WINDOW = 2 << 20;
const SESSION_WINDOW = 1 << 30;

interface Link {
  session: ClientHttp2Session;
  streams: number;
  retired: boolean;
}

/**
 * Sends all requests over one HTTP/2 connection, which saves a handshake per concurrent request. Uses `fallback` if
 * `dial` returns no socket, as behind a gateway without HTTP/2, or if the connection fails before its first response.
 */
export function http2(
  server: URL,
  dial: () => Promise<Socket | undefined>,
  fallback: Wire,
  idleMs: number,
): Wire {
  let current: Promise<Link | undefined> | undefined;
  let verdict: 'works' | 'fails' | undefined;

  /** Stops using a connection for new requests. Requests in flight can finish. */
  function retire(link: Link): void {
    if (!link.retired) current = undefined;
    link.retired = true;
    if (link.streams === 0) link.session.destroy();
  }

  async function open(): Promise<Link | undefined> {
    const socket = await dial().catch((error: unknown) => {
      current = undefined;
      throw error;
    });
    if (!socket) return undefined;
    const session = connect(server.origin, {
      createConnection: () => socket,
      settings: { initialWindowSize: STREAM_WINDOW, enablePush: false },
      // In MB. At the default of 10, Node refuses streams while large lists wait to be read.
      maxSessionMemory: 1024,
    });
    const link = { session, streams: 0, retired: false };
    for (const event of ['error', 'goaway', 'close', 'timeout']) session.on(event, () => retire(link));
    session.once('connect', () => session.destroyed || session.setLocalWindowSize(SESSION_WINDOW));
    session.setTimeout(idleMs);
    session.unref();
    return link;
  }

  function send(link: Link, ...[{ method, path, headers, body }, on]: Parameters<Wire>): () => void {
    const head = { ':method': method, ':path': path, ':authority': server.host, ...headers };
    const stream = link.session.request(head, { endStream: !body });
    let answered = false;
    const lose = (
      error: Error = Object.assign(new Error('the connection closed'), { code: 'ECONNRESET' }),
    ): void => {
      verdict ??= 'fails';
      on.lost(error);
    };
    link.streams++;
    on.sent();
    stream.on('error', lose).once('response', (fields) => {
      answered = true;
      verdict ??= 'works';
      on.answer({ status: fields[':status'] ?? 0, headers: fields, body: stream });
    });
    // Node ends the body of a cancelled stream as if it were complete.
    stream.once('end', () => stream.rstCode && lose());
    stream.once('close', () => {
      if (!answered || !stream.readableEnded) lose();
      link.streams--;
      if (link.retired) retire(link);
    });
    if (body) stream.end(body);
    return () => {
      // The whole connection may be hung, so a retry must not reuse it.
      if (!stream.closed) retire(link);
      stream.close(constants.NGHTTP2_CANCEL);
      stream.destroy();
    };
  }

  return (message, on) => {
    if (verdict === 'fails') return fallback(message, on);
    let abandoned = false;
    let abandon: (() => void) | undefined;
    current ??= open();
    current
      .then((link) => {
        if (!abandoned) abandon = link ? send(link, message, on) : fallback(message, on);
      })
      .catch(on.lost);
    return () => {
      abandoned = true;
      abandon?.();
    };
  };
}
