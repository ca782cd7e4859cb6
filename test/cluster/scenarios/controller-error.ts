import { eventsAbout } from '../api/events.ts';
import { customType } from '../manifests/custom-type.ts';
import { drain } from '../operator/controller.ts';
import { sampleProject, slowly } from '../operator/sample.ts';
import { defineScenario } from '../scenario.ts';
import { sleep, until } from '../wait.ts';

const errors = {
  orders: 'dial tcp: lookup kafka-0.kafka.svc on cluster DNS: no such host',
  analytics: 'TopicDeletionDisabledException: topic deletion is disabled on the broker',
  auditor: 'ClusterAuthorizationException: cluster authorization failed',
};

function cleanup(object, context) {
  if (errors[object.metadata.name]) throw new Error(errors[object.metadata.name]);
  return drain(object, context);
}

function sync({ spec }) {
  if (spec.partitions < 1)
    throw new Error('InvalidPartitionsException: number of partitions must be above 0');
}

const userType = customType('kafka.example.com', 'KafkaUser');
const mirrorType = customType('kafka.example.com', 'Mirror');
const project = sampleProject('kafka', 'Topic', {
  logShape: 'java',
  manager: 'fabric8-kubernetes-client',
  controller: { cleanup, sync, reports: ['log'] },
  controllers: [
    { type: mirrorType, finalizer: 'kafka.example.com/mirror', cleanup, sync, reports: ['condition'] },
    { type: userType, finalizer: 'kafka.example.com/user', cleanup, sync, reports: ['event'] },
  ],
});
const inLog = project.object('orders');
const inCondition = mirrorType.named('analytics', 'kafka');
const inEvent = userType.named('auditor', 'kafka');
const failing = [inLog, inCondition, inEvent];
const failedBefore = [project.type, mirrorType, userType].map((type) =>
  type.named('misconfigured', 'kafka', { spec: { ...slowly, partitions: 0 } }),
);
const neighbour = project.object('orders-retry', slowly);

const hasEvent = (cluster, object, reason) =>
  until(`a ${reason} event`, async () => (await eventsAbout(cluster, object, reason)).length > 0);

/**
 * Cleanup fails, and says so in only one of a log, a condition and an event. The twins failed only
 * before they were deleted, or merely share the log with an object that fails.
 */
export const controllerError = defineScenario({
  name: 'controller-error',
  crds: [...project.crds, mirrorType.crd, userType.crd],
  async install(cluster) {
    await project.install(cluster, ...failing, ...failedBefore, neighbour);
    await project.operator.logged(cluster, 'InvalidPartitions');
    await cluster.waitCondition(failedBefore[1], 'Ready', 'False');
    await hasEvent(cluster, failedBefore[2], 'ReconcileFailed');
  },
  async trigger(cluster) {
    // Timestamps have whole seconds, so the old errors have to end well before the deletion.
    for (const object of failedBefore) await cluster.patch(object, { spec: { partitions: 1 } });
    await sleep(3000);
    for (const object of [...failing, ...failedBefore, neighbour]) await cluster.delete(object);
    await project.operator.logged(cluster, 'no such host');
    await cluster.waitCondition(inCondition, 'Ready', 'False');
    await hasEvent(cluster, inEvent, 'CleanupFailed');
  },
  expected: [
    { code: 'controller-error', objects: [inLog], mentions: ['no such host'] },
    { code: 'controller-error', objects: [inCondition], mentions: ['topic deletion is disabled'] },
    { code: 'controller-error', objects: [inEvent], mentions: ['cluster authorization failed'] },
  ],
  twins: [...failedBefore, neighbour],
  targets: failing,
});
