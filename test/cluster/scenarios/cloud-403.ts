import { drain } from '../operator/controller.ts';
import { sampleProject, slowly } from '../operator/sample.ts';
import { defineScenario } from '../scenario.ts';

function cleanup(object, context) {
  if (!object.spec.account) return drain(object, context);
  throw new Error(
    'operation error S3: DeleteBucket, https response error StatusCode: 403, api error AccessDenied: ' +
      `User: arn:aws:sts::${object.spec.account}:assumed-role/buckets is not authorized to perform: s3:DeleteBucket`,
  );
}

const project = sampleProject('buckets', 'Bucket', { controller: { cleanup } });
const denied = project.object('assets', { account: '111122223333' });
// This name starts with the other Bucket's, so a careless match on the log blames both.
const slow = project.object('assets-archive', slowly);

/** A 403 from a cloud API, which no Kubernetes role can fix. */
export const cloud403 = defineScenario({
  name: 'cloud-403',
  crds: project.crds,
  install: (cluster) => project.install(cluster, denied, slow),
  async trigger(cluster) {
    await cluster.delete(denied);
    await cluster.delete(slow);
    await project.operator.logged(cluster, 'AccessDenied');
  },
  expected: [{ code: 'controller-error', objects: [denied], mentions: ['AccessDenied'] }],
  twins: [slow],
  targets: [denied],
});
