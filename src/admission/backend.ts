import type { Evidence } from '../model/report.ts';
import { conditionOf, templateOf } from '../snapshot/facts.ts';
import type { Named } from '../snapshot/schema/body.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { selects } from '../snapshot/selector.ts';
import { Types } from '../snapshot/types.ts';
import { type View, weakest } from '../snapshot/view.ts';
import { qualifiedName } from '../text/phrases.ts';

/** The Service and workloads that serve a webhook or an aggregated API. */
export interface Backend {
  /** `gone`: the backend no longer exists. `down`: it exists but has no ready pod. */
  state: 'up' | 'down' | 'gone' | 'unknown';
  workloads: KubeObject[];
  evidence: Evidence[];
  /** True if the backend is down and has no pods at all, not even failing ones. */
  podless?: boolean;
  /** The time at which each ready pod became Ready. */
  readyAt?: (string | undefined)[];
}

export const isBackendUnavailable = ({ state }: Backend): boolean => state === 'gone' || state === 'down';

export function backendOf(view: View, service: Named | undefined): Backend {
  if (!service) return { state: 'unknown', workloads: [], evidence: [] };
  return view.memo(`backend|${qualifiedName(service)}`, () => {
    const { namespace } = service;
    const ref = { type: Types.service, ...service };
    const name = `Service ${qualifiedName(service)}`;
    const result = (state: Backend['state'], text?: string, workloads: KubeObject[] = []): Backend => ({
      state,
      workloads,
      evidence: text ? [{ text, source: name }] : [],
    });
    if (view.isAbsent(ref)) return result('gone', `${name} does not exist.`);
    const facts = view.fetch(ref)?.body?.service;
    if (!facts || facts.external) return result('unknown');
    if (!facts.selector) {
      const slices = view.bodies(Types.endpointSlice, namespace);
      const ready = slices.items.some(
        (slice) =>
          slice.labels?.['kubernetes.io/service-name'] === service.name && slice.body?.endpoints?.ready,
      );
      return ready || slices.coverage !== 'whole'
        ? result('unknown')
        : result('down', `${name} has no endpoints.`);
    }

    const selector = { matchLabels: facts.selector };
    const lists = [Types.pod, Types.deployment, Types.statefulSet, Types.daemonSet].map((type) =>
      view.bodies(type, namespace),
    );
    const selected = lists
      .flatMap(({ items }) => items)
      .filter((object) => selects(selector, templateOf(object)?.labels));
    const workloads = selected.filter(
      ({ type, deletionTimestamp }) => type !== Types.pod && !deletionTimestamp,
    );
    const readyAt = selected.flatMap((object) => {
      const ready = conditionOf(object, 'Ready');
      return object.type === Types.pod && ready?.status === 'True' ? [ready.time] : [];
    });
    if (readyAt.length > 0) return { ...result('up', undefined, workloads), readyAt };
    if (weakest(...lists.map(({ coverage }) => coverage)) !== 'whole')
      return result('unknown', undefined, workloads);
    return selected.length === 0
      ? result('gone', `${name} selects no pod and no workload.`)
      : {
          ...result('down', `${name} has no ready pod.`, workloads),
          podless: selected.every((object) => object.type !== Types.pod || !!object.deletionTimestamp),
        };
  });
}
