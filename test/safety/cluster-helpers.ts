import { setTimeout as sleep } from 'node:timers/promises';
import { ownerReference } from '../cluster/api/ref.ts';
import { collectorCaughtUp } from '../cluster/control-plane/collector.ts';
import { unblock } from '../diagnosis/commands.ts';

/** Waits for the next second. Timestamps have no fractions, so two events in one second have no visible order. */
export const nextSecond = () => sleep(1100 - (Date.now() % 1000));

/** Scales an operator to zero, and resolves once kube-controller-manager has finished writing the scale-down. */
export async function stop(cluster, operator) {
  await cluster.patch(operator.deployment, { spec: { replicas: 0 } });
  await operator.silent(cluster);
  await cluster.waitFor(
    operator.deployment,
    ({ metadata, status }) => status.observedGeneration === metadata.generation && !status.replicas,
  );
  await nextSecond();
}

export async function own(cluster, owner, dependent) {
  await cluster.patch(dependent, {
    metadata: { ownerReferences: [ownerReference(await cluster.get(owner))] },
  });
  await collectorCaughtUp(cluster);
}

export const writesSince = (cluster, mark) =>
  cluster.audit
    .writes(mark)
    .map(
      ({ verb, resource, subresource, name }) =>
        `${verb} ${resource}${subresource ? `/${subresource}` : ''} ${name}`,
    );

/** Runs `unblock --yes`, and returns its outcome with the writes from the API server's audit log. */
export async function unattended(cluster, ...args) {
  const mark = cluster.audit.mark();
  const outcome = await unblock(cluster, ['--yes', ...args]);
  return { ...outcome, writes: writesSince(cluster, mark) };
}
