import { accessSync, constants, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { startCluster } from './cluster.ts';
import { clusterTrafficFlags } from './control-plane/cluster-traffic.ts';
import { scratchDirectory } from './control-plane/process.ts';
import { podNetworkProblem, startPodNetwork } from './node/pod-network.ts';
import { createSandbox } from './node/sandbox.ts';
import { dialInCluster } from './node/service-proxy.ts';
import { serveTunnels } from './node/tunnel.ts';

/** Turns `IMAGE=PATH` arguments into the `programs` of a cluster. */
export function parsePrograms(pairs) {
  const programs = {};
  for (const pair of pairs) {
    const [, image, path] = pair.match(/^([^=]+)=(.+)$/) ?? [];
    if (!image) throw new Error(`--program takes IMAGE=PATH, not "${pair}".`);
    if (Object.hasOwn(programs, image)) throw new Error(`--program names the image ${image} twice.`);
    // npm runs a script in the package's directory, and not where it was typed.
    programs[image] = resolve(process.env.INIT_CWD ?? '', path);
    if (!isExecutable(programs[image])) throw new Error(`${programs[image]} is not an executable file.`);
  }
  return programs;
}

function isExecutable(path) {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** Like `startCluster`, but a pod with one of the images in `programs` runs the executable at that path. */
export async function startClusterWithPrograms(programs, options = {}) {
  const problem = podNetworkProblem();
  if (problem) throw new Error(problem);

  // The API server's flags name files, which must exist before the cluster and its directory do.
  const scratch = scratchDirectory();
  const socket = join(scratch.path, 'egress.sock');
  let cluster = null;
  const stop = async () => {
    await cluster?.stop();
    scratch.remove();
  };
  try {
    // Real manifests may ask for privilege, which kubeadm's clusters accept. No pod here is given any.
    const flags = ['--allow-privileged', ...(await clusterTrafficFlags(scratch.path, socket))];
    cluster = await startCluster({
      ...options,
      apiServerFlags: [...flags, ...(options.apiServerFlags ?? [])],
    });
    const network = await startPodNetwork(cluster);
    cluster.onStop(network.stop);
    const egress = await serveTunnels(socket, (host, port) => dialInCluster(cluster, network, host, port));
    cluster.onStop(() => void egress.close());

    for (const [image, program] of Object.entries(programs)) {
      const runtime = { api: cluster, network, directory: join(cluster.directory, 'pods'), program };
      cluster.kubelet.images.set(image, { sandbox: (container) => createSandbox(runtime, container) });
    }
    return { ...cluster, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
