import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { startProcess } from '../control-plane/process.ts';
import { until } from '../wait.ts';
import { gateway, hardwareAddress, podAddress, prefixLength } from './pod-addresses.ts';
import { dialThrough, splice } from './tunnel.ts';

/** `ip` is often in a directory that only root has on its PATH. */
export const toolPath = `${process.env.PATH}:/usr/sbin:/sbin`;

const isolated = ['--map-root-user', '--net'];

// A bridge would otherwise change its hardware address as pods come and go.
const bridge = `ip link set lo up
ip link add pods address ${hardwareAddress(gateway)} type bridge
ip address add ${gateway}/${prefixLength} dev pods
ip link set pods up
exec "$@"`;

/** Why this system cannot have a pod network, if it cannot. */
export function podNetworkProblem() {
  const probe = [
    'sh',
    '-ec',
    'ip link add one type veth peer name other; nsenter -V; mount --rbind /proc /tmp',
  ];
  const { status, error, stderr } = spawnSync(
    'unshare',
    [...isolated, '--mount', 'sh', '-ec', bridge, 'sh', ...probe],
    {
      encoding: 'utf8',
      env: { PATH: toolPath },
    },
  );
  if (status === 0) return undefined;
  const needs = 'Running a program as a pod needs Linux with user namespaces, unshare, nsenter, mount and ip';
  return `${needs}: ${error?.message ?? stderr.trim()}`;
}

/**
 * A bridge in a network namespace of its own, with no link to the machine's network. Pods on it reach each other
 * and the API server, and nothing else.
 */
export async function startPodNetwork({ directory, url }) {
  const [toApiServer, toPods] = ['api.sock', 'pods.sock'].map((name) => join(directory, name));
  const { hostname, port } = new URL(url);
  const outbound = createServer((pod) => splice(pod, connect(Number(port), hostname)));
  await once(outbound.listen(toApiServer), 'listening');

  const node = [process.execPath, '--import', createRequire(import.meta.url).resolve('tsx')];
  const program = [...node, fileURLToPath(new URL('pod-gateway.ts', import.meta.url)), toApiServer, toPods];
  const args = [...isolated, 'sh', '-ec', bridge, 'sh', ...program];
  const holder = startProcess('unshare', args, join(directory, 'pod-gateway.log'), {
    PATH: toolPath,
    TMPDIR: directory,
  });
  await until('the pod network', () => {
    holder.assertRunning();
    return existsSync(toPods);
  });

  let pods = 0;
  let links = 0;
  return {
    allocate: () => podAddress(pods++),
    dial: (host, podPort) => dialThrough(toPods, host, podPort),
    /** The start of a command line that runs the rest in a new network namespace with this address. */
    enter(address) {
      // The kernel removes a link some time after its namespace ends, so a name is never used twice.
      const link = `pod${links++}`;
      const attach = `ip link set lo up
ip link add eth0 address ${hardwareAddress(address)} type veth peer name ${link} netns ${holder.pid}
nsenter --target ${holder.pid} --net ip link set ${link} master pods up
ip address add ${address}/${prefixLength} dev eth0
ip link set eth0 up
exec "$@"`;
      const asOwner = ['nsenter', '--target', String(holder.pid), '--user', '--preserve-credentials'];
      return [...asOwner, 'unshare', '--net', 'sh', '-ec', attach, 'sh'];
    },
    async stop() {
      outbound.close();
      await holder.stop();
    },
  };
}
