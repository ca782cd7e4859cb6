import { once } from 'node:events';
import { request } from 'node:http';
import { connect } from 'node:tls';

/** Whether a container passes its readiness probe. An exec or gRPC probe always does. */
export async function passesProbe({ readinessProbe, ports = [] }, dial) {
  const { httpGet, tcpSocket } = readinessProbe ?? {};
  const wanted = (httpGet ?? tcpSocket)?.port;
  if (!wanted) return true;

  let socket = null;
  try {
    socket = await dial(ports.find(({ name }) => name === wanted)?.containerPort ?? wanted);
    socket.on('error', () => {});
    if (!httpGet) return true;
    // A kubelet does not verify a probe's certificate either.
    const stream = httpGet.scheme === 'HTTPS' ? connect({ socket, rejectUnauthorized: false }) : socket;
    const sent = request({
      createConnection: () => stream,
      path: httpGet.path,
      headers: Object.fromEntries((httpGet.httpHeaders ?? []).map(({ name, value }) => [name, value])),
      // Longer than the probe's own timeout, which a busy machine would miss.
      signal: AbortSignal.timeout(10_000),
    });
    const [response] = await once(sent.on('error', () => {}).end(), 'response');
    response.on('error', () => {});
    return response.statusCode < 400;
  } catch {
    return false;
  } finally {
    socket?.destroy();
  }
}
