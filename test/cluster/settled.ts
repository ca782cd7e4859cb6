import { WATCH_SETTLE_MS } from '../../src/attribution/watches.ts';
import { controllerManagerLease } from './control-plane/controller-manager.ts';
import { sleep } from './wait.ts';

/**
 * Waits out the first minute of the CRDs and of kube-controller-manager, in which a low count of watches proves
 * nothing.
 */
export async function watchCountsSettled(cluster, crds) {
  const { spec } = await cluster.get(controllerManagerLease);
  const starts = [spec.acquireTime, ...crds.map(({ metadata }) => metadata.creationTimestamp)];
  // The server's timestamps are cut to the second.
  await sleep(Math.max(0, Math.max(...starts.map(Date.parse)) + WATCH_SETTLE_MS + 3000 - Date.now()));
}
