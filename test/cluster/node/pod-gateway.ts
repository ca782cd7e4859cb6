import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { gateway } from './pod-addresses.ts';
import { dialDirectly, serveTunnels, splice } from './tunnel.ts';

// A process of its own inside the pod network, and the only way in or out of it.

const [toApiServer, toPods] = process.argv.slice(2);

const outbound = createServer((pod) => splice(pod, connect(toApiServer)));
await once(outbound.listen(443, gateway), 'listening');
await serveTunnels(toPods, dialDirectly);
