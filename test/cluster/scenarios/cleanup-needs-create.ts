import { createNamespace, manifest, namespace, pod } from '../manifests/core.ts';
import { read, rule } from '../manifests/rbac.ts';
import { drain } from '../operator/controller.ts';
import { sampleProject, slowly } from '../operator/sample.ts';
import { defineScenario } from '../scenario.ts';

const destroyJob = ({ name, namespace }) =>
  manifest('batch/v1', 'Job', namespace, `${name}-destroy`, {
    spec: { template: { spec: pod(namespace, name, { restartPolicy: 'Never' }).spec } },
  });

async function cleanup(object, context) {
  const job = destroyJob(object.metadata);
  if (!(await context.api.exists(job))) await context.api.create(job);
  return drain(object, context);
}

const project = sampleProject('infra', 'Stack', {
  controller: { cleanup },
  extraRules: [rule(destroyJob({}), [...read, 'create'])],
});
const sandbox = namespace('sandbox');
const stack = project.type.named('network', 'sandbox');
const slow = project.object('storage', slowly);

/** The cleanup runs as a Job in the object's namespace, and a terminating namespace accepts no new Job. */
export const cleanupNeedsCreate = defineScenario({
  name: 'cleanup-needs-create',
  crds: project.crds,
  async install(cluster) {
    await createNamespace(cluster, 'sandbox');
    await project.install(cluster, stack, slow);
  },
  async trigger(cluster) {
    await cluster.delete(slow);
    await cluster.delete(sandbox);
    await project.operator.logged(cluster, 'because it is being terminated');
    await cluster.waitCondition(sandbox, 'NamespaceFinalizersRemaining');
  },
  expected: [{ code: 'cleanup-needs-create', objects: [sandbox, stack], mentions: ['network-destroy'] }],
  twins: [slow],
  targets: [sandbox],
});
