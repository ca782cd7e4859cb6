import { pod, runPod } from './core.ts';

const image = 'registry.example/slow-to-stop:v1';

/** A healthy pod that, once deleted, stays for longer than any test inside its grace period. */
export const slowPod = (namespace, name, fields) =>
  pod(namespace, name, { image, terminationGracePeriodSeconds: 7000, ...fields });

export function runSlowPod(cluster, manifest) {
  cluster.kubelet.images.set(image, { ignoresSigterm: true });
  return runPod(cluster, manifest);
}
