import { Agent, request as httpsRequest } from 'node:https';
import { text } from 'node:stream/consumers';

export class ApiError extends Error {
  constructor(code, body) {
    super(body?.message ?? String(body));
    this.code = code;
    this.reason = body?.reason;
  }
}

/** The API server closes a connection after 90 idle seconds, and a request that is sent just then is lost. */
export const keptAlive = { keepAlive: true, timeout: 30_000 };

/** Raw requests as one identity. The server takes the field manager from the User-Agent. */
export function createTransport({ url, ca, token, cert, key, manager = 'kubectl-client-side-apply' }) {
  const agent = new Agent({ ...keptAlive, ca, cert, key });
  let closed = false;

  function open(method, path, { body, contentType = 'application/json', signal } = {}) {
    if (closed) return Promise.reject(new Error('The connection is closed'));
    const payload = body === undefined ? undefined : JSON.stringify(body);
    const headers = {
      'user-agent': `${manager}/v0.0.0`,
      ...(token && { authorization: `Bearer ${token}` }),
      ...(payload && { 'content-type': contentType, 'content-length': Buffer.byteLength(payload) }),
    };
    return new Promise((resolve, reject) => {
      httpsRequest(url + path, { method, agent, headers, signal }, resolve)
        .on('error', reject)
        .end(payload);
    });
  }

  async function request(method, path, body, contentType) {
    const response = await open(method, path, { body, contentType, signal: AbortSignal.timeout(60_000) });
    const raw = await text(response);
    const reply = response.headers['content-type']?.includes('json') ? JSON.parse(raw) : raw;
    if (response.statusCode >= 300) throw new ApiError(response.statusCode, reply);
    return reply;
  }

  function close() {
    closed = true;
    agent.destroy();
  }

  return { open, request, close };
}
