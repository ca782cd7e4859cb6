import type { CauseCode, Confidence } from '../model/report.ts';
import { admissionDenied } from './admission-denied.ts';
import { apiserviceUnavailable } from './apiservice-unavailable.ts';
import type { CauseRecord, RankedRule, Traits } from './cause.ts';
import { cleanupNeedsCreate } from './cleanup-needs-create.ts';
import { controllerDown } from './controller-down.ts';
import { controllerError } from './controller-error.ts';
import { controllerIgnoring } from './controller-ignoring.ts';
import { controllerMissing } from './controller-missing.ts';
import { controllerWaiting } from './controller-waiting.ts';
import { conversionUnavailable } from './conversion-unavailable.ts';
import { deletionProtected } from './deletion-protected.ts';
import { drainBlocked } from './drain-blocked.ts';
import { gracePeriod } from './grace-period.ts';
import { inUse } from './in-use.ts';
import { invalidOwnerReference } from './invalid-owner-reference.ts';
import { kubeletError } from './kubelet-error.ts';
import { namespaceGone } from './namespace-gone.ts';
import { nodeUnreachable } from './node-unreachable.ts';
import { ownershipCycle } from './ownership-cycle.ts';
import { paused } from './paused.ts';
import { prerequisiteMissing } from './prerequisite-missing.ts';
import { rbacGap } from './rbac-gap.ts';
import { recreateLoop } from './recreate-loop.ts';
import { staleCache } from './stale-cache.ts';
import type {
  Cycle,
  FinalizerSubject,
  LiveBlocker,
  PendingBuiltInFinalizer,
  PendingFinalizer,
  Subject,
} from './subjects.ts';
import { unknown } from './unknown.ts';
import { webhookUnavailable } from './webhook-unavailable.ts';

/** All causes, in the order that `explain` lists them. */
export const causes: readonly CauseRecord[] = [
  controllerMissing,
  controllerDown,
  rbacGap,
  staleCache,
  invalidOwnerReference,
  ownershipCycle,
  inUse,
  nodeUnreachable,
  kubeletError,
  gracePeriod,
  drainBlocked,
  webhookUnavailable,
  admissionDenied,
  conversionUnavailable,
  apiserviceUnavailable,
  prerequisiteMissing,
  cleanupNeedsCreate,
  controllerError,
  controllerWaiting,
  controllerIgnoring,
  paused,
  deletionProtected,
  recreateLoop,
  namespaceGone,
  unknown,
];

/** The subject type of each ranking. */
export interface Ranked {
  /** A terminating object, whatever its finalizers. */
  object: Subject;
  /** The delete of an object, before it is sent. */
  request: Subject;
  /** A pod that its kubelet has to tear down. */
  pod: Subject;
  /** A pod whose grace period has not ended. */
  stopping: Subject;
  /** A VolumeAttachment that its driver has to detach. */
  attachment: Subject;
  /** A driver's finalizer on a PV or PVC that nothing uses any more. */
  storage: FinalizerSubject;
  /** A built-in finalizer, which may be in the wrong field. */
  placement: FinalizerSubject;
  builtIn: PendingBuiltInFinalizer;
  blocker: LiveBlocker;
  cycle: Cycle;
  operator: PendingFinalizer;
}

const onNode = [nodeUnreachable.rules.onNode, kubeletError.rules.notReady, kubeletError.rules.plugin];

const admission = [
  webhookUnavailable.rules.refused,
  conversionUnavailable.rules.refused,
  admissionDenied.rules.refused,
];

/** The rules for each subject, highest priority first. */
export const ranking: { [S in keyof Ranked]: RankedRule<Ranked[S]>[] } = {
  object: [staleCache.rules.itself, namespaceGone.rules.leftover, unknown.rules.bare],
  request: admission,
  pod: [...onNode, ...admission, kubeletError.rules.teardown, gracePeriod.rules.long, unknown.rules.kubelet],
  stopping: [...onNode, kubeletError.rules.teardown, gracePeriod.rules.long],
  attachment: [nodeUnreachable.rules.onNode],
  storage: [staleCache.rules.ghost],
  placement: [controllerIgnoring.rules.misplaced],
  builtIn: [
    recreateLoop.rules.dependents,
    ...admission,
    conversionUnavailable.rules.builtIn,
    apiserviceUnavailable.rules.discovery,
    controllerDown.rules.manager,
    invalidOwnerReference.rules.terminating,
    webhookUnavailable.rules.reported,
    conversionUnavailable.rules.reported,
    admissionDenied.rules.reported,
    controllerError.rules.corruptObject,
    unknown.rules.unseenContent,
    staleCache.rules.ghost,
    inUse.rules.unseen,
    admissionDenied.rules.suspected,
    staleCache.rules.manager,
    unknown.rules.builtIn,
  ],
  blocker: [
    staleCache.rules.blocker,
    nodeUnreachable.rules.attachment,
    kubeletError.rules.attachment,
    inUse.rules.guarded,
    inUse.rules.storage,
    invalidOwnerReference.rules.live,
    conversionUnavailable.rules.blocker,
    ...admission,
    controllerDown.rules.managerOfBlocker,
    admissionDenied.rules.suspected,
    unknown.rules.blocker,
  ],
  cycle: [ownershipCycle.rules.cycle],
  operator: [
    // Causes that block the object regardless of its controller's state.
    ...admission,
    paused.rules.setting,
    deletionProtected.rules.setting,
    // The controller is missing or cannot act.
    controllerMissing.rules.proven,
    controllerMissing.rules.traced,
    controllerIgnoring.rules.proven,
    rbacGap.rules.behindCrash,
    rbacGap.rules.denied,
    webhookUnavailable.rules.podRefused,
    webhookUnavailable.rules.podRefusedToo,
    controllerDown.rules.operator,
    drainBlocked.rules.budget,
    // Causes that the controller reports.
    webhookUnavailable.rules.quoted,
    conversionUnavailable.rules.quoted,
    admissionDenied.rules.quoted,
    cleanupNeedsCreate.rules.quoted,
    prerequisiteMissing.rules.quoted,
    paused.rules.parent,
    controllerWaiting.rules.onOthers,
    controllerError.rules.cleanupRun,
    inUse.rules.explained,
    inUse.rules.said,
    staleCache.rules.informer,
    controllerError.rules.failed,
    controllerWaiting.rules.cleanupRun,
    // Guesses.
    controllerMissing.rules.suspected,
    controllerError.rules.timedOut,
    prerequisiteMissing.rules.awaited,
    controllerWaiting.rules.stated,
    controllerIgnoring.rules.suspected,
    rbacGap.rules.suspected,
    controllerIgnoring.rules.deaf,
    controllerWaiting.rules.sweep,
    controllerMissing.rules.agent,
    paused.rules.silentParent,
    inUse.rules.referred,
    controllerIgnoring.rules.retired,
    prerequisiteMissing.rules.referred,
    controllerError.rules.standing,
    admissionDenied.rules.suspectedPolicy,
    unknown.rules.operator,
  ],
};

const byCode = new Map(causes.map((cause) => [cause.code, cause]));

export function causeNamed(code: string): CauseRecord | undefined {
  return byCode.get(code);
}

/** Returns the heading of a cause in a report, worded for its confidence. */
export function causeTitle({ code, confidence }: { code: CauseCode; confidence: Confidence }): string {
  const cause = causeNamed(code);
  return (confidence === 'possible' && cause?.possibleTitle) || (cause?.title ?? code);
}

export function traitsOf({ code, actsAs }: { code: CauseCode; actsAs?: CauseCode }): Traits {
  return causeNamed(actsAs ?? code)?.traits ?? {};
}
