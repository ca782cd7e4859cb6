import { join } from 'node:path';
import { environmentOf, expand } from './environment.ts';
import { runProcess } from './host-process.ts';
import { gateway } from './pod-addresses.ts';
import { toolPath } from './pod-network.ts';
import { passesProbe } from './readiness.ts';
import { createRootFilesystem } from './root-filesystem.ts';
import { mountedFiles } from './volumes.ts';

/** Stands in for the container runtime: `program` runs as the container `spec`, with its pod's address and files. */
export function createSandbox({ api, network, directory, program }, { pod: scheduled, spec, token }) {
  const ip = network.allocate();
  const status = { podIP: ip, podIPs: [{ ip }], hostIP: '127.0.0.1', hostIPs: [{ ip: '127.0.0.1' }] };
  const pod = { ...scheduled, status };
  const hostname = (pod.spec.hostname ?? pod.metadata.name).slice(0, 63);
  const root = createRootFilesystem(join(directory, pod.metadata.uid), program);
  const given = {
    PATH: process.env.PATH,
    HOME: '/tmp',
    HOSTNAME: hostname,
    KUBERNETES_SERVICE_HOST: gateway,
    KUBERNETES_SERVICE_PORT: '443',
  };

  return {
    ip,
    mount: async () => root.project(await mountedFiles(api, pod, spec, token)),
    environment: () => environmentOf(api, pod, spec, given),
    isReady: () => passesProbe(spec, (port) => network.dial(ip, port)),
    launch(env, log) {
      // The program takes the place of the image's entrypoint, or of the first word of `command`.
      const args = [...(spec.command?.slice(1) ?? []), ...(spec.args ?? [])].map((arg) => expand(arg, env));
      // Set last, so that the pod's PATH cannot hide the tools that build its sandbox.
      const variables = ['env', '-i', ...Object.entries(env).map(([name, value]) => `${name}=${value}`)];
      const command = [...network.enter(ip), ...root.enter(hostname), ...variables, program, ...args];
      return runProcess(command, { env: { PATH: toolPath }, log });
    },
  };
}
