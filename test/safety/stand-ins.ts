import { setTimeout as sleep } from 'node:timers/promises';
import { ownerReference } from '../cluster/api/ref.ts';
import { collectorCaughtUp } from '../cluster/control-plane/collector.ts';
import { unblock } from '../diagnosis/commands.ts';

/** Times are cut to the second, so what is to be seen to come first has to end in an earlier one. */
export const nextSecond = () => sleep(1100 - (Date.now() % 1000));

/** Resolves once the controller manager has written all that it will of the scale-down. */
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

/** The outcome of an unattended run, with the writes that the API server's audit log shows of it. */
export async function unattended(cluster, ...args) {
  const mark = cluster.audit.mark();
  const outcome = await unblock(cluster, ['--yes', ...args]);
  return { ...outcome, writes: writesSince(cluster, mark) };
}
