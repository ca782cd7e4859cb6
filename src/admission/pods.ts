// An unreachable webhook for pods can keep otherwise healthy workloads from starting.

import { refusalIn } from '../messages/kubernetes.ts';
import type { Confidence, Evidence } from '../model/report.ts';
import { reachable } from '../model/traversal.ts';
import { allWebhooks, type ConfiguredWebhook, coversType, webhooksFor } from '../snapshot/admission.ts';
import { conditionOf, templateOf } from '../snapshot/facts.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import { backendOf, isBackendUnavailable } from './backend.ts';

export interface PodRefusal {
  hook: ConfiguredWebhook;
  confidence: Confidence;
  evidence: Evidence;
  /** The workload's last attempt failed for another reason, which has its own fix. */
  failsOtherwise: boolean;
}

const podCreation = (workload?: KubeObject) => ({
  operation: 'CREATE' as const,
  object: {
    type: Types.pod,
    namespace: workload?.namespace ?? 'default',
    name: '',
    uid: '',
    labels: templateOf(workload)?.labels,
  },
});

const refusesAll = (view: View, { webhook }: ConfiguredWebhook): boolean =>
  webhook.failsClosed && isBackendUnavailable(backendOf(view, webhook.service));

/** Returns the webhook that was unreachable when the workload last tried to create a pod. */
export function lastUnreachable(workload: KubeObject): string | undefined {
  const refusal = refusalIn(conditionOf(workload, 'ReplicaFailure')?.message ?? '');
  return refusal?.by === 'unreachable' ? refusal.name : undefined;
}

/**
 * Returns true if no webhook of this name blocks any more: it was deleted, fails open, or became Ready after the
 * failure. A pod that was already Ready at the time proves nothing, since its certificate may have expired.
 */
export function hasWebhookRecovered(view: View, name: string, failedAt: string | undefined): boolean {
  const named = allWebhooks(view).filter(({ webhook }) => webhook.name === name);
  const isSince = (time: string | undefined): boolean => view.since(time) <= view.since(failedAt);
  return named.length > 0
    ? named.every(
        ({ webhook }) => !webhook.failsClosed || backendOf(view, webhook.service).readyAt?.every(isSince),
      )
    : [Types.mutatingWebhooks, Types.validatingWebhooks].every((type) => view.coverage(type) === 'whole');
}

/** Returns the unreachable webhook that would reject the workload's pods. Its rules decide; a message only confirms. */
export function podRefusalOf(view: View, workload: KubeObject): PodRefusal | undefined {
  const dead = webhooksFor(view, podCreation(workload)).filter((hook) => refusesAll(view, hook));
  const named = dead.find(({ webhook }) => webhook.name === lastUnreachable(workload));
  const hook = named ?? dead.find(({ webhook }) => !webhook.match.conditional);
  if (!hook) return undefined;
  const source = view.label(workload);
  const failure = conditionOf(workload, 'ReplicaFailure')?.message;
  const other = failure ? ` The last pod creation failed for another reason: "${failure}"` : '';
  const text = named
    ? `"${failure}"`
    : `The rules and selectors of webhook ${hook.webhook.name} match the pods of ${source}.${other}`;
  return {
    hook,
    confidence: named ? 'confirmed' : 'likely',
    evidence: { text, source },
    failsOtherwise: !named && !!failure,
  };
}

/** Returns the workloads that may start once this one serves its webhooks, transitively. */
export function startedWith(view: View, workload: KubeObject): KubeObject[] {
  const next = (started: KubeObject): KubeObject[] => {
    const served = allWebhooks(view).filter(
      (hook) =>
        hook.webhook.service?.namespace === started.namespace &&
        coversType(hook.webhook.match, podCreation()) &&
        refusesAll(view, hook) &&
        backendOf(view, hook.webhook.service).workloads.includes(started),
    );
    if (served.length === 0) return [];
    return [Types.deployment, Types.statefulSet, Types.daemonSet]
      .flatMap((type) => view.bodies(type).items)
      .filter(
        (each) =>
          each.body?.workload?.replicas !== 0 &&
          !each.body?.workload?.ready &&
          webhooksFor(view, podCreation(each)).some((hook) => served.includes(hook)),
      );
  };
  return [...reachable([workload], next)].filter((each) => each !== workload);
}
