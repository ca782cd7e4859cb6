import { kubectl } from '../actions/command.ts';
import { asManualFix, type Fix } from '../actions/fix.ts';
import { scaleFix } from '../actions/workload.ts';
import { backendOf } from '../admission/backend.ts';
import { podRefusalOf } from '../admission/pods.ts';
import type { Evidence } from '../model/report.ts';
import type { Named } from '../snapshot/schema/body.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import { qualifiedName } from '../text/phrases.ts';
import { mergeKey } from './finding.ts';
import type { FinalizerSubject } from './subjects.ts';

/** Why a Service does not respond, traced to the root cause. */
export interface ServiceOutage {
  /** True if the Service's backend no longer exists. */
  gone: boolean;
  /** Merges findings with the same code. Each code needs its own workaround for a deleted Service. */
  key?: string;
  /** Merges findings with any code, because one repair fixes them all. */
  partOf?: string;
  /** A clause to append to "... cannot be reached". */
  because: string;
  evidence: Evidence[];
  restore: Fix;
}

/** `served` describes what the Service provides. `refused` lists the workloads whose pods wait for its admission. */
export function outageOf(
  view: View,
  service: Named | undefined,
  served: string,
  refused: KubeObject[] = [],
): ServiceOutage {
  const { state, workloads, evidence, podless } = backendOf(view, service);
  // Ignore workloads with 0 replicas if another should be running. Among several, guess the newest.
  const wanted = workloads.filter(({ body }) => body?.workload?.replicas !== 0);
  const [newest] = (wanted.length > 0 ? wanted : workloads).toSorted(
    (a, b) => view.since(a.createdAt) - view.since(b.createdAt),
  );
  const idle = wanted.length === 0 ? newest : undefined;
  const workload = idle ?? (state === 'down' ? newest : undefined);
  const serviceNamespace = view.objects.get({ type: Types.namespace, name: service?.namespace ?? '' });
  const gone = state === 'gone';
  if (!workload || serviceNamespace?.deletionTimestamp) {
    const key = service && (gone || workload) ? `Service ${qualifiedName(service)}` : undefined;
    const restore: Fix = { summary: `Restore the backend of ${served}.`, risk: 'repair' };
    return { gone, key, because: '', evidence, restore };
  }

  const name = view.label(workload);
  const refusal = !idle && podless && !refused.includes(workload) && podRefusalOf(view, workload);
  // A workload that also fails for another reason needs a separate fix.
  if (refusal && !refusal.failsOtherwise) {
    const { webhook } = refusal.hook;
    const next = outageOf(view, webhook.service, `webhook ${webhook.name}`, [...refused, workload]);
    return {
      ...next,
      gone,
      partOf: next.partOf ?? (next.key && mergeKey({ code: 'webhook-unavailable', key: next.key })),
      because: `: webhook ${webhook.name} rejects the pods of ${name}${next.because}`,
      evidence: [...evidence, refusal.evidence, ...next.evidence],
    };
  }
  const inspect: Fix = {
    summary: `Find out why ${name} has no ready pod.`,
    risk: 'repair',
    command: kubectl('describe', workload),
    effects: [{ starts: workload }],
  };
  const restore = idle ? scaleFix(view, idle) : inspect;
  return {
    gone,
    partOf: state === 'down' ? mergeKey({ code: 'controller-down', key: name }) : undefined,
    because: state === 'down' ? `: ${name} ${idle ? 'is scaled to zero' : 'has no ready pod'}` : '',
    evidence: refusal ? [...evidence, refusal.evidence] : evidence,
    restore: workloads.length > 1 ? asManualFix(view, restore) : restore,
  };
}

/** Returns evidence that starting the finalizer's controller would not help, if that is known. */
export function whyStartFails({
  view,
  object,
  finalizer,
}: Omit<FinalizerSubject, 'sampled'>): Evidence | undefined {
  const entry = view.catalogEntry(object, finalizer);
  const crd = view.objects.get({ type: Types.crd, name: object.type });
  if (!entry?.controller.skipsTerminatingCrd || !crd?.deletionTimestamp) return undefined;
  return {
    text: `Starting the controller will not help: ${entry.project} ignores types whose CRD is terminating.`,
    source: view.label(crd),
  };
}
