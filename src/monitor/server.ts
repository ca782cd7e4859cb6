import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { Registry } from 'prom-client';
import { describeSystemError } from '../files/system-error.ts';
import { UserError } from '../model/errors.ts';

export interface ListenAddress {
  /** Undefined for every interface. */
  host: string | undefined;
  port: number;
}

/** Serves /metrics and /healthz. /healthz ignores scan failures, because a restart would not fix the cluster. */
export async function serve({ host, port }: ListenAddress, metrics: () => Registry): Promise<Server> {
  const server = createServer(async ({ method, url = '' }, response) => {
    const path = url.split('?')[0];
    if (path !== '/metrics' && path !== '/healthz')
      return response.writeHead(404).end('Not found. Use /metrics or /healthz.\n');
    if (method !== 'GET' && method !== 'HEAD') return response.writeHead(405, { allow: 'GET, HEAD' }).end();
    if (path === '/healthz') return response.end('ok\n');
    const registry = metrics();
    return response.writeHead(200, { 'content-type': registry.contentType }).end(await registry.metrics());
  });
  try {
    await once(server.listen({ host, port }), 'listening');
  } catch (error) {
    throw new UserError(
      `cannot listen on ${host ?? ''}:${port}: ${describeSystemError(error)}`,
      'Choose another address with --listen.',
    );
  }
  return server;
}
