import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { connect } from 'node:net';

// HTTP CONNECT over a Unix socket, which crosses network namespaces and needs no port.

/** Joins two sockets until either closes. */
export function splice(one, other) {
  for (const [from, to] of [
    [one, other],
    [other, one],
  ]) {
    from.on('error', () => to.destroy()).on('close', () => to.end());
    from.pipe(to);
  }
}

/** The error has Go's wording, since it ends up in the API server's messages. */
export const refused = (host, port) => new Error(`dial tcp ${host}:${port}: connect: connection refused`);

export async function dialDirectly(host, port) {
  const socket = connect(port, host);
  await once(socket, 'connect').catch(() => Promise.reject(refused(host, port)));
  return socket;
}

/** Answers each CONNECT with the socket that `dial(host, port)` gives. */
export async function serveTunnels(socketPath, dial) {
  const server = createServer().on('connect', async ({ url }, client) => {
    client.on('error', () => {});
    const [host, port] = url.split(':');
    try {
      const target = await dial(host, Number(port));
      if (client.destroyed) return void target.destroy();
      client.write('HTTP/1.1 200 OK\r\n\r\n');
      splice(client, target);
    } catch (error) {
      client.end(`HTTP/1.1 503 ${error.message.split('\n')[0]}\r\n\r\n`);
    }
  });
  await once(server.listen(socketPath), 'listening');
  return server;
}

export async function dialThrough(socketPath, host, port) {
  const sent = request({ socketPath, method: 'CONNECT', path: `${host}:${port}`, agent: false }).end();
  const [{ statusCode }, socket, head] = await once(sent, 'connect');
  if (statusCode !== 200) {
    socket.destroy();
    throw refused(host, port);
  }
  socket.unshift(head);
  return socket;
}
