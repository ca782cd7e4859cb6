import { once } from 'node:events';
import { createSecureServer } from 'node:http2';
import { Agent, request as httpsRequest } from 'node:https';
import { buffer } from 'node:stream/consumers';
import { keptAlive } from '../cluster/api/transport.ts';
import { writeKubeconfig } from '../cluster/control-plane/kubeconfig.ts';

const shared = new WeakMap();

/** A certificate and upstream connections for all of a cluster's proxies, as both are slow to make. */
function sharedBy(cluster) {
  if (!shared.has(cluster)) {
    const agent = new Agent({ ...keptAlive, ca: cluster.authority.cert });
    cluster.onStop(() => agent.destroy());
    shared.set(cluster, { agent, serving: cluster.authority.server('localhost') });
  }
  return shared.get(cluster);
}

/**
 * Runs `work({ kubeconfig, url, calls })` with a TLS proxy in front of the cluster's API server.
 * `inject(call)` may return a fault from faults.ts, which then responds. Every other call is forwarded.
 */
export async function withProxy(cluster, inject, work) {
  const { agent, serving } = sharedBy(cluster);
  const { cert, key } = await serving;
  const ca = cluster.authority.cert;
  const calls = [];

  const server = createSecureServer({ cert, key, allowHTTP1: true }, async (request, response) => {
    try {
      const body = await buffer(request);
      const call = { ...classify(request, body), body, response, faulted: false };
      call.forward = () => forward(cluster.url, agent, call, call.body);
      calls.push(call);
      const fault = await inject(call);
      call.faulted = !!fault;
      await (fault || pass)(call);
    } catch {
      // The API server is down or the client has disconnected. A load balancer would also close the connection.
      response.destroy();
    }
  });
  const sockets = [];
  server.on('connection', (socket) => sockets.push(socket));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `https://127.0.0.1:${server.address().port}`;
  const token = cluster.apiServer.tokens.admin;
  try {
    return await work({
      url,
      calls,
      kubeconfig: writeKubeconfig({ directory: cluster.directory, url, ca }, { token }),
    });
  } finally {
    server.close();
    for (const socket of sockets) socket.destroy();
  }
}

export async function pass({ forward, response }) {
  const { status, headers, body } = await forward();
  response.writeHead(status, headers).end(body);
}

/** A fault may change the call's `url` and `headers` first. */
function forward(origin, agent, { method, url, headers }, body) {
  return new Promise((resolve, reject) => {
    const receive = (reply) =>
      buffer(reply).then(
        (bytes) => resolve({ status: reply.statusCode, headers: endToEnd(reply.headers), body: bytes }),
        reject,
      );
    httpsRequest(origin + url.pathname + url.search, { method, headers, agent }, receive)
      .on('error', reject)
      .end(body);
  });
}

/** The client may speak HTTP/2 while the API server is spoken to in HTTP/1.1. */
const HOP_BY_HOP = /^(:.*|host|connection|keep-alive|transfer-encoding)$/;
const endToEnd = (headers) =>
  Object.fromEntries(Object.entries(headers).filter(([name]) => !HOP_BY_HOP.test(name)));

const RESOURCE_PATH =
  /^\/(?:api|apis\/([^/]+))\/[^/]+\/(?:namespaces\/([^/]+)\/)?([^/]+)(?:\/([^/]+))?(?:\/([^/]+))?$/;

/** `kind` is the verb and type, such as `get pods/log`. The verb `scan` is a list of the metadata scan. */
function classify({ method, url: path, headers: received }, body) {
  const headers = endToEnd(received);
  const url = new URL(path, 'https://127.0.0.1');
  const [, group, namespace, plural, name, subresource] = RESOURCE_PATH.exec(url.pathname) ?? [];
  if (!plural) return { method, url, headers, verb: 'discover', kind: `discover ${url.pathname}` };
  const type = [plural, group].filter(Boolean).join('.') + (subresource ? `/${subresource}` : '');
  const verb = method === 'GET' ? (name ? 'get' : listVerb(url, headers)) : writeVerb(url, plural, body);
  return { method, url, headers, type, namespace, name, verb, kind: `${verb} ${type}` };
}

function listVerb({ searchParams }, { accept = '' }) {
  if (searchParams.has('resourceVersionMatch')) return 'list-exact';
  if (searchParams.has('resourceVersion')) return 'list-cached';
  return accept.includes('PartialObjectMetadata') ? 'scan' : 'list';
}

function writeVerb({ searchParams }, plural, body) {
  if (plural.endsWith('reviews')) return 'review';
  return searchParams.has('dryRun') || body.includes('"dryRun"') ? 'dry-run' : 'write';
}
