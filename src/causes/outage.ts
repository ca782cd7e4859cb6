import { kubectl } from '../actions/command.ts';
import { asAdvice, type Fix } from '../actions/fix.ts';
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

/** Why a Service does not answer, followed to the one thing to fix. */
export interface ServiceOutage {
  /** Its backend no longer exists. */
  gone: boolean;
  /** For findings of one code to merge by: each needs its own way around a Service that is gone. */
  key?: string;
  /** For findings of any code to merge by: one repair ends them all. */
  partOf?: string;
  /** The end of a sentence that says that it cannot be reached. */
  because: string;
  evidence: Evidence[];
  restore: Fix;
}

/** `served` names what the Service is for. `refused` are the workloads that wait for it to admit their pods. */
export function outageOf(
  view: View,
  service: Named | undefined,
  served: string,
  refused: KubeObject[] = [],
): ServiceOutage {
  const { state, workloads, evidence, podless } = backendOf(view, service);
  // Beside one that should run, a workload at zero is retired. Of several, the newest is the best guess.
  const wanted = workloads.filter(({ body }) => body?.workload?.replicas !== 0);
  const [newest] = (wanted.length > 0 ? wanted : workloads).toSorted(
    (a, b) => view.since(a.createdAt) - view.since(b.createdAt),
  );
  const idle = wanted.length === 0 ? newest : undefined;
  const workload = idle ?? (state === 'down' ? newest : undefined);
  const home = view.objects.get({ type: Types.namespace, name: service?.namespace ?? '' });
  const gone = state === 'gone';
  if (!workload || home?.deletionTimestamp) {
    const key = service && (gone || workload) ? `Service ${qualifiedName(service)}` : undefined;
    const restore: Fix = { summary: `Bring the backend of ${served} back.`, risk: 'repair' };
    return { gone, key, because: '', evidence, restore };
  }

  const name = view.label(workload);
  const refusal = !idle && podless && !refused.includes(workload) && podRefusalOf(view, workload);
  // A workload that also fails for a reason of its own is a second thing to fix.
  if (refusal && !refusal.failsOtherwise) {
    const { webhook } = refusal.hook;
    const next = outageOf(view, webhook.service, `webhook ${webhook.name}`, [...refused, workload]);
    return {
      ...next,
      gone,
      partOf: next.partOf ?? (next.key && mergeKey({ code: 'webhook-unavailable', key: next.key })),
      because: `: the pods of ${name} are refused by webhook ${webhook.name}${next.because}`,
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
    restore: workloads.length > 1 ? asAdvice(view, restore) : restore,
  };
}

/** Why starting the controller of a finalizer would not end the wait. */
export function whyStartFails({
  view,
  object,
  finalizer,
}: Omit<FinalizerSubject, 'sampled'>): Evidence | undefined {
  const entry = view.catalogEntry(object, finalizer);
  const crd = view.objects.get({ type: Types.crd, name: object.type });
  if (!entry?.controller.skipsTerminatingCrd || !crd?.deletionTimestamp) return undefined;
  return {
    text: `Starting its controller will not help: ${entry.project} does not serve a type whose CRD is terminating.`,
    source: view.label(crd),
  };
}
