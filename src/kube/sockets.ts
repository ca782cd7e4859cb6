import { once } from 'node:events';
import { Agent } from 'node:http';
import { connect, isIP, type Socket } from 'node:net';
import { addAbortSignal } from 'node:stream';
import {
  checkServerIdentity,
  connect as connectTls,
  createSecureContext,
  type SecureContext,
  type TLSSocket,
} from 'node:tls';
import { UserError } from '../model/errors.ts';
import type { Endpoint } from './endpoint.ts';
import { http2 } from './http2.ts';
import type { Credential } from './static-auth.ts';
import { openTunnel } from './tunnel.ts';
import { http1, type Wire } from './wire.ts';

/** client-go's limit for a TLS handshake. Without it, a firewall that drops packets costs a whole deadline. */
const CONNECT_TIMEOUT_MS = 10_000;
/** Load balancers drop idle connections silently. A write sent on one after a long prompt would be uncertain. */
const IDLE_TIMEOUT_MS = 20_000;
/** Load balancers time out an unused connection in seconds, and their 408 would be mistaken for the response. */
const UNUSED_TIMEOUT_MS = 1000;

export type Lane = 'multiplexed' | 'pooled' | 'fresh';
type Wires = Record<Lane, Wire> & { dialAhead(count: number): void };

export function createWires(endpoint: Endpoint, closed: AbortSignal): (credential: Credential) => Wires {
  const { host, port, proxy, serverName = host, trusted } = endpoint;
  const proxyTls = proxy?.protocol === 'https:' && {
    secureContext: secureContextOf(endpoint.proxyTrusted, {}),
  };
  let pool: { cert: Credential['cert']; wires: Wires } | undefined;

  async function open(
    secureContext: SecureContext | undefined,
    signal: AbortSignal,
    protocols?: string[],
  ): Promise<Socket> {
    const tunnel = proxy && (await openTunnel(proxy, host, port, { signal, ...proxyTls }));
    const socket = secureContext
      ? connectTls({
          host,
          port,
          socket: tunnel,
          secureContext,
          ALPNProtocols: protocols,
          // SNI does not allow an IP address, but tls-server-name may be one.
          servername: isIP(serverName) ? undefined : serverName,
          checkServerIdentity: (_host, certificate) => checkServerIdentity(serverName, certificate),
          rejectUnauthorized: !endpoint.insecure,
        })
      : (tunnel ?? connect({ host, port }));
    addAbortSignal(signal, socket);
    if (socket !== tunnel) await once(socket, secureContext ? 'secureConnect' : 'connect');
    return socket.setNoDelay(true);
  }

  async function dial(secureContext: SecureContext | undefined, protocols?: string[]): Promise<Socket> {
    closed.throwIfAborted();
    const dialling = new AbortController();
    const end = (): void => {
      closed.removeEventListener('abort', end);
      dialling.abort();
    };
    closed.addEventListener('abort', end);
    const timer = setTimeout(end, CONNECT_TIMEOUT_MS).unref();
    try {
      return (await open(secureContext, dialling.signal, protocols)).once('close', end);
    } catch (error) {
      const late = dialling.signal.aborted;
      end();
      if (!late) throw error;
      throw Object.assign(new Error(`no connection after ${CONNECT_TIMEOUT_MS / 1000}s`), {
        code: 'ETIMEDOUT',
      });
    } finally {
      clearTimeout(timer);
    }
  }

  function wiresOf(secureContext: SecureContext | undefined): Wires {
    // If the server chooses HTTP/1.1, reuse that connection for the first request that falls back.
    const declined: Socket[] = [];
    const early: Promise<{ socket: Socket; at: number } | undefined>[] = [];
    const dialAhead = (count: number): void => {
      const keep = (socket: Socket): Awaited<(typeof early)[number]> => ({
        socket: socket.on('error', () => undefined),
        at: performance.now(),
      });
      for (let i = 0; i < count; i++) early.push(dial(secureContext).then(keep, () => undefined));
    };
    const next = async (): Promise<Socket> => {
      const spare = declined.pop();
      if (spare) return spare;
      const { socket, at = 0 } = (await early.pop()) ?? {};
      if (socket?.writable && performance.now() - at < UNUSED_TIMEOUT_MS) return socket;
      socket?.destroy();
      return dial(secureContext);
    };
    const wire = (keepAlive: boolean, take: () => Promise<Socket>): Wire => {
      const agent = Object.assign(new Agent({ keepAlive, timeout: IDLE_TIMEOUT_MS }), {
        defaultPort: endpoint.secure ? 443 : 80,
        createConnection(_options: unknown, done: (error: Error | null, socket?: Socket) => void): void {
          take().then((socket) => done(null, socket), done);
        },
      });
      return http1(endpoint, agent);
    };
    const negotiate = async (): Promise<Socket | undefined> => {
      const socket = await dial(secureContext, ['h2', 'http/1.1']);
      if ((socket as TLSSocket).alpnProtocol === 'h2') return socket;
      declined.push(socket);
      // Discard the socket if it is not used at once, because the server may close it.
      setImmediate(() => declined.pop()?.destroy());
      return undefined;
    };
    const pooled = wire(true, next);
    const multiplexed = endpoint.http2
      ? http2(new URL(endpoint.server), negotiate, pooled, IDLE_TIMEOUT_MS)
      : pooled;
    return { multiplexed, pooled, fresh: wire(false, () => dial(secureContext)), dialAhead };
  }

  return (credential) => {
    // A connection is authenticated once, so a renewed client certificate needs new connections.
    if (!pool || pool.cert !== credential.cert) {
      const context = endpoint.secure ? secureContextOf(trusted, credential) : undefined;
      pool = { cert: credential.cert, wires: wiresOf(context) };
    }
    return pool.wires;
  };
}

/** Creates a TLS context to share between connections. Parsing the PEM costs more than a handshake. */
function secureContextOf(ca: string[], { cert, key }: Credential): SecureContext {
  try {
    // Go accepts any configured certificate as a trust anchor, even an intermediate one.
    return createSecureContext({ ca, cert, key, allowPartialTrustChain: true });
  } catch (error) {
    throw new UserError(
      `The client certificate or its key cannot be used (${(error as NodeJS.ErrnoException).code}).`,
      'Check that both are PEM and belong together, or log in to the cluster again.',
    );
  }
}
