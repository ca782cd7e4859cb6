import { once } from 'node:events';
import { connect, createServer } from 'node:net';

/**
 * A TCP proxy on loopback that delays each direction by half a round trip, and a new connection by a whole
 * one, as TCP's handshake would. It has no loss, slow start or bandwidth limit.
 */
export async function startDelayProxy(target, roundTrip) {
  const sockets = new Set();

  function relay(from, to, notBefore) {
    const queue = [];
    const drain = () => {
      while (queue[0]?.due <= performance.now()) queue.shift().step();
      if (queue.length > 0) setTimeout(drain, queue[0].due - performance.now());
    };
    const later = (step) => {
      const due = Math.max(performance.now(), notBefore) + roundTrip / 2;
      if (queue.push({ due, step }) === 1) drain();
    };
    sockets.add(from.setNoDelay(true));
    from.on('data', (chunk) => later(() => to.write(chunk)));
    from.on('error', () => to.destroy());
    from.on('close', () => {
      sockets.delete(from);
      later(() => to.end());
    });
  }

  const server = createServer((client) => {
    const upstream = connect(Number(new URL(target).port), '127.0.0.1');
    relay(client, upstream, performance.now() + roundTrip);
    relay(upstream, client, 0);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `https://127.0.0.1:${server.address().port}`,
    stop() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}
