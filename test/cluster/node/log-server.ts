import { once } from 'node:events';
import { createServer } from 'node:https';

/** The kubelet endpoint behind `pods/log`. `linesOf(request)` gives `{ time, text }` entries. */
export async function serveLogs({ cert, key }, linesOf) {
  const server = createServer({ cert, key }, (request, response) => {
    const { pathname, searchParams } = new URL(request.url, 'https://127.0.0.1');
    const [, endpoint, namespace, pod, container] = pathname.split('/');
    const previous = searchParams.get('previous') === 'true';
    const found = endpoint === 'containerLogs' && linesOf({ namespace, pod, container, previous });
    if (found) response.end(render(found, searchParams));
    else response.writeHead(400).end(`container "${container}" in pod "${pod}" has no such log`);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    port: server.address().port,
    close: () => server.close().closeAllConnections(),
  };
}

function render(lines, query) {
  const since = query.has('sinceSeconds')
    ? Date.now() - query.get('sinceSeconds') * 1000
    : Date.parse(query.get('sinceTime')) || 0;
  const stamp = (time) =>
    query.get('timestamps') === 'true' ? `${time.toISOString().replace('Z', '000000Z')} ` : '';
  const text = lines
    .slice(query.has('tailLines') ? Math.max(0, lines.length - query.get('tailLines')) : 0)
    .filter((line) => line.time >= since)
    .map((line) => `${stamp(line.time)}${line.text}\n`)
    .join('');
  return Buffer.from(text).subarray(0, Number(query.get('limitBytes')) || undefined);
}
