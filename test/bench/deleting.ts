import assert from 'node:assert/strict';
import { join } from 'node:path';
import { stuckctlBin } from '../cluster/command.ts';
import { createNamespace, namespace } from '../cluster/manifests/core.ts';
import { clone } from './clone.ts';
import { race } from './measure.ts';
import { sizedConfigMap, sizedSecret } from './objects.ts';

export const NAMESPACE_SIZE = 1000;
const DOOMED = 'doomed';

/** Each run deletes a new namespace, so the namespace controller has to run. */
export async function raceDeletes(cluster, runs) {
  const env = { KUBECONFIG: cluster.kubeconfig, KUBECACHEDIR: join(cluster.directory, 'kubectl-cache') };
  const contestant = (name, command, args) => ({
    name,
    command,
    args,
    env,
    async prepare() {
      await createNamespace(cluster, DOOMED);
      for (const make of [sizedConfigMap(2), sizedSecret(2)])
        await clone(cluster, make, { count: NAMESPACE_SIZE / 2, namespaces: [DOOMED] });
    },
    async check({ code, stdout, stderr }) {
      assert.equal(code, 0, stdout + stderr);
      assert.equal(
        await cluster.exists(namespace(DOOMED)),
        false,
        `${name} ended before the namespace was deleted`,
      );
    },
  });
  const stuckctl = contestant('stuckctl', process.execPath, [stuckctlBin, 'delete', `ns/${DOOMED}`, '--yes']);
  const kubectl = contestant('kubectl', cluster.binaries.kubectl, ['delete', `ns/${DOOMED}`]);
  // Untimed, so that kubectl starts with its discovery cache full, and the controller has found every type.
  await race(cluster, [kubectl], 1);
  return race(cluster, [stuckctl, kubectl], runs);
}
