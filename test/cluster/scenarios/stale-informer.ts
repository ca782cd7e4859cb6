import { customType } from '../manifests/custom-type.ts';
import { manage, rule } from '../manifests/rbac.ts';
import { drain } from '../operator/controller.ts';
import { sampleProject, slowly } from '../operator/sample.ts';
import { defineScenario } from '../scenario.ts';

const shardType = customType('ledger.example.com', 'Shard');
const shard = shardType.named('payments-0', 'ledger', { spec: { ledger: 'payments' } });

// Each run of the operator lists the shards once, and then misses every delete event.
const informers = new WeakMap();

async function cleanup(object, context) {
  if (!informers.has(context)) informers.set(context, await context.api.list(shardType));
  const cached = informers.get(context).find(({ spec }) => spec.ledger === object.metadata.name);
  if (!cached) return drain(object, context);
  await context.api.delete(cached);
  context.log({ object, message: `Waiting for Shard ledger/${cached.metadata.name} to be deleted` });
  return false;
}

const project = sampleProject('ledger', 'Ledger', {
  controller: { cleanup },
  extraRules: [rule(shardType, manage)],
});
const ledger = project.object('payments');
const slow = project.object('refunds', slowly);

/** A healthy controller waits for an object that no longer exists. A restart fixes it. */
export const staleInformer = defineScenario({
  name: 'stale-informer',
  crds: [...project.crds, shardType.crd],
  async install(cluster) {
    await project.install(cluster, ledger, slow);
    await cluster.apply(shard);
  },
  async trigger(cluster) {
    await cluster.delete(ledger);
    await cluster.delete(slow);
    await project.operator.logged(cluster, 'Waiting for Shard');
  },
  expected: [{ code: 'stale-cache', confidence: 'possible', objects: [ledger], mentions: ['payments-0'] }],
  twins: [slow],
  targets: [ledger],
  // The restart also lets the twin's cleanup run, which is outside the scope.
  clearsAt: 'data-loss',
});
