import { chatter } from './chatter.ts';
import { claimInUse } from './claim-in-use.ts';
import { cleanupNeedsCreate } from './cleanup-needs-create.ts';
import { cloud403 } from './cloud-403.ts';
import { clusterAdminOperator } from './cluster-admin-operator.ts';
import { controllerError } from './controller-error.ts';
import { controllerManagerDown } from './controller-manager-down.ts';
import { controllerWaiting } from './controller-waiting.ts';
import { crashLoop } from './crash-loop.ts';
import { crossedWires } from './crossed-wires.ts';
import { csiSidecars } from './csi-sidecars.ts';
import { danglingReference } from './dangling-reference.ts';
import { deadAndLiveFinalizer } from './dead-and-live-finalizer.ts';
import { deadApiService } from './dead-apiservice.ts';
import { deadConversion } from './dead-conversion.ts';
import { deadWebhook } from './dead-webhook.ts';
import { deletionProtected } from './deletion-protected.ts';
import { denialShapes } from './denial-shapes.ts';
import { denyingWebhook } from './denying-webhook.ts';
import { drainBlockedMachine } from './drain-blocked-machine.ts';
import { drainBlockedNode } from './drain-blocked-node.ts';
import { droppedFinalizer } from './dropped-finalizer.ts';
import { failingTeardown } from './failing-teardown.ts';
import { finalizerUpdateDenied } from './finalizer-update-denied.ts';
import { finishedPod } from './finished-pod.ts';
import { fixedDenial } from './fixed-denial.ts';
import { gracePeriod } from './grace-period.ts';
import { guarded } from './guarded.ts';
import { healthyOperators } from './healthy-operators.ts';
import { hungLeader } from './hung-leader.ts';
import { imagePull } from './image-pull.ts';
import { incidentA } from './incident-a.ts';
import { incidentB } from './incident-b.ts';
import { incidentC, incidentCSlow } from './incident-c.ts';
import { incidentD } from './incident-d.ts';
import { incidentE } from './incident-e.ts';
import { kubeletError } from './kubelet-error.ts';
import { leftoverWebhook } from './leftover-webhook.ts';
import { loadBalancer } from './load-balancer.ts';
import { namedByValue } from './named-by-value.ts';
import { namespaceFinalizers } from './namespace-finalizers.ts';
import { namespaceGone } from './namespace-gone.ts';
import { namespaceHeldByPod } from './namespace-held-by-pod.ts';
import { nodePluginGone } from './node-plugin-gone.ts';
import { notListening } from './not-listening.ts';
import { operatorInNamespace } from './operator-in-namespace.ts';
import { orphanedAttachment } from './orphaned-attachment.ts';
import { otherClass } from './other-class.ts';
import { outsideUser } from './outside-user.ts';
import { ownershipCycle } from './ownership-cycle.ts';
import { passedRefusal } from './passed-refusal.ts';
import { paused } from './paused.ts';
import { podRefused } from './pod-refused.ts';
import { policyDeniesCollector } from './policy-denies-collector.ts';
import { prerequisiteMissing } from './prerequisite-missing.ts';
import { recreateLoop } from './recreate-loop.ts';
import { referenced } from './referenced.ts';
import { remoteAgent } from './remote-agent.ts';
import { restoredFinalizer } from './restored-finalizer.ts';
import { retiredFinalizer } from './retired-finalizer.ts';
import { scaledToZero } from './scaled-to-zero.ts';
import { serviceAccountGone } from './service-account-gone.ts';
import { sidecarInjector } from './sidecar-injector.ts';
import { silentNode } from './silent-node.ts';
import { silentOperator } from './silent-operator.ts';
import { splitProjects } from './split-project.ts';
import { staleInformer } from './stale-informer.ts';
import { statusError } from './status-error.ts';
import { kubeletJustStopped, runtimeStopped } from './stopped-node-services.ts';
import { storageBlockers } from './storage-blockers.ts';
import { storageChain } from './storage-chain.ts';
import { stuckOrphan } from './stuck-orphan.ts';
import { tightenedSchema } from './tightened-schema.ts';
import { twoMutators } from './two-mutators.ts';
import { unschedulable } from './unschedulable.ts';
import { unservedOwnerKind } from './unserved-owner-kind.ts';
import { watchNamespace } from './watch-namespace.ts';
import { webhookScaledToZero } from './webhook-scaled-to-zero.ts';

/** The original incidents that can share a cluster. Tests that build an incident themselves get no twins. */
export const incidents = [
  incidentA({ twin: true }),
  incidentB({ twin: true }),
  incidentC({ twin: true }),
  incidentCSlow(),
  incidentD({ twin: true }),
  healthyOperators,
];

export const scenarios = [
  ...incidents,
  incidentE(),
  chatter,
  claimInUse,
  cleanupNeedsCreate,
  cloud403,
  clusterAdminOperator,
  controllerError,
  controllerManagerDown,
  controllerWaiting,
  crashLoop,
  crossedWires,
  csiSidecars,
  danglingReference,
  deadAndLiveFinalizer,
  deadApiService,
  deadConversion,
  deadWebhook,
  deletionProtected,
  denialShapes,
  denyingWebhook,
  drainBlockedMachine,
  drainBlockedNode,
  droppedFinalizer,
  failingTeardown,
  finalizerUpdateDenied,
  finishedPod,
  fixedDenial,
  gracePeriod,
  guarded,
  hungLeader,
  imagePull,
  kubeletError,
  kubeletJustStopped,
  leftoverWebhook,
  loadBalancer,
  namedByValue,
  namespaceFinalizers,
  namespaceGone,
  namespaceHeldByPod,
  nodePluginGone,
  notListening,
  operatorInNamespace,
  orphanedAttachment,
  otherClass,
  outsideUser,
  ownershipCycle,
  passedRefusal,
  paused,
  podRefused,
  policyDeniesCollector,
  prerequisiteMissing,
  recreateLoop,
  referenced,
  remoteAgent,
  restoredFinalizer,
  retiredFinalizer,
  runtimeStopped,
  scaledToZero,
  serviceAccountGone,
  sidecarInjector,
  silentNode,
  silentOperator,
  ...splitProjects,
  staleInformer,
  statusError,
  storageBlockers,
  storageChain,
  stuckOrphan,
  tightenedSchema,
  twoMutators,
  unschedulable,
  unservedOwnerKind,
  watchNamespace,
  webhookScaledToZero,
];

export const shareable = scenarios.filter((scenario) => scenario.shareable);

export function scenarioNamed(name) {
  const found = scenarios.find((scenario) => scenario.name === name);
  if (!found) throw new Error(`There is no scenario "${name}".`);
  return found;
}
