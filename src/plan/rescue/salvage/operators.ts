// Kubernetes deletes every object in a Namespace or CRD, and a running operator then destroys their resources.
import { targetOf } from '../../../actions/action.ts';
import { kubectl } from '../../../actions/command.ts';
import { revertWarning } from '../../../actions/workload.ts';
import { backendOf } from '../../../admission/backend.ts';
import { attribute } from '../../../attribution/attribution.ts';
import type { Candidate } from '../../../attribution/candidates.ts';
import { describePrincipal } from '../../../attribution/principals.ts';
import { removalRisk } from '../../../catalog/risk.ts';
import { groupBy } from '../../../model/group-by.ts';
import { harmOf } from '../../../safety/cleanups.ts';
import { allWebhooks } from '../../../snapshot/admission.ts';
import { operatorFinalizersOf } from '../../../snapshot/finalizers.ts';
import type { ObjectRef } from '../../../snapshot/question.ts';
import type { KubeObject } from '../../../snapshot/schema/object.ts';
import { Types } from '../../../snapshot/types.ts';
import type { View } from '../../../snapshot/view.ts';
import { listOf } from '../../../text/phrases.ts';
import { plainStep } from '../../step.ts';
import { checkControllers, isStopped, restartAdvice } from '../controllers.ts';
import { isCustom } from '../obstacles.ts';
import type { Advice, RescueInput, RescueTask } from '../task.ts';

export interface Operators {
  /** The reasons why a cleanup may still run. The rescue is not safe until this is empty. */
  warnings: Advice[];
  tasks: RescueTask[];
  /** The pods of operators that are scaled to zero. */
  awaited: KubeObject[];
  /** The finalizers that no controller will remove, by object. */
  unhandled: Map<KubeObject, Set<string>>;
  restart: Advice[];
}

/** Returns true if a finalizer's cleanup is unknown, or may destroy something that a manifest cannot restore. */
export function mayDestroy(view: View, ref: ObjectRef, finalizer: string): boolean {
  const entry = view.catalogEntry(ref, finalizer);
  if (!entry) return true;
  if (entry.cleanup) {
    const object = view.fetch(ref);
    return !object || !!harmOf(view, object, [finalizer]);
  }
  // A load balancer is recreated for its Service, and a snapshot is protected by its deletion policy.
  return (
    isCustom(view, ref) && ref.type !== Types.volumeSnapshot && !['none', 'in-cluster'].includes(entry.loss)
  );
}

function cleanupWarning(view: View, { principal }: Candidate, objects: KubeObject[]): string {
  const lost = objects.flatMap((each) => harmOf(view, each, operatorFinalizersOf(each))?.known ?? []);
  const outside = objects.flatMap(
    (each) =>
      view.fetch(each, isCustom(view, each) && view.isSample(each.type, each))?.body?.externalIds ?? [],
  );
  const what = [...new Set([...lost.map(({ what }) => what), ...outside.map(({ value }) => value)])];
  return `${describePrincipal(view, principal)} is not stopped, and runs the cleanup of ${view.labels(objects)}. That may destroy ${listOf(what) || 'data outside the cluster'}.`;
}

function stopWarning(view: View, workload: KubeObject): string {
  const hooks = allWebhooks(view).flatMap(({ webhook }) =>
    webhook.failsClosed && backendOf(view, webhook.service).workloads.includes(workload) ? webhook.name : [],
  );
  return [
    'While the operator is stopped, it does not serve other namespaces either.',
    hooks.length > 0 && `Requests that go through its webhook ${listOf(hooks)} will be refused.`,
    revertWarning(view, workload),
  ]
    .filter(Boolean)
    .join(' ');
}

function stopTask(
  view: View,
  container: ObjectRef,
  workload: KubeObject,
  from: number,
  reason: string,
): RescueTask {
  const action = { do: 'scale', target: targetOf(view, workload), from, replicas: 0 } as const;
  const step = plainStep({
    key: `stop|${workload.uid}`,
    origin: 'rescue',
    summary: `Stop ${view.label(workload)}.`,
    reason,
    actions: [action],
    writesOutside: workload.namespace === container.name ? undefined : new Set([action]),
    risk: 'skip-cleanup',
    warning: stopWarning(view, workload),
    briefing: { targets: [view.nameOf(workload)] },
  });
  return { step, serves: [container] };
}

export function operatorsOf(
  { view, controllerStopped, mayStopOperators }: RescueInput,
  container: ObjectRef,
  content: KubeObject[],
): Operators {
  const result: Operators = { warnings: [], tasks: [], awaited: [], unhandled: new Map(), restart: [] };
  const addUnhandled = (object: KubeObject, finalizers: string[]): unknown =>
    result.unhandled.set(object, new Set([...(result.unhandled.get(object) ?? []), ...finalizers]));
  const finalizers = content.flatMap((object) =>
    operatorFinalizersOf(object)
      // Never remove a CSI driver's finalizers without a check. `diagnose` reports a stopped driver.
      .filter((finalizer) => removalRisk(finalizer, undefined, []) !== 'data-loss')
      .map((finalizer) => ({ object, finalizer, verdict: attribute(view, object, finalizer) })),
  );
  const cleanups = finalizers.filter(({ object, finalizer }) => mayDestroy(view, object, finalizer));
  for (const { object, finalizer, verdict } of finalizers) {
    if (verdict.state !== 'present' || verdict.confidence === 'possible' || !isStopped(verdict.controller))
      continue;
    // The stopped controller may have a successor, or may now run somewhere else.
    const { reasonsToRefuse } = view.memoFor(verdict, controllerStopped, () =>
      checkControllers(view, object, controllerStopped, [finalizer]),
    );
    if (reasonsToRefuse.length === 0) addUnhandled(object, [finalizer]);
    else if (!isCustom(view, object) && mayDestroy(view, object, finalizer))
      result.warnings.push(
        ...reasonsToRefuse.map((each) => ({ ...each, text: `${view.label(object)}: ${each.text}` })),
      );
    result.restart.push(...restartAdvice(view, [verdict.controller], [verdict], false));
  }
  const running = cleanups.flatMap(({ object, verdict }) =>
    verdict.state === 'present' && verdict.confidence !== 'possible' && !isStopped(verdict.controller)
      ? { object, operator: verdict.controller }
      : [],
  );
  for (const [{ workload }, own] of groupBy(running, ({ operator }) => operator.principal)) {
    const operator = own[0]?.operator;
    if (!operator) continue;
    const warning = cleanupWarning(view, operator, [...new Set(own.map(({ object }) => object))]);
    const replicas = workload?.body?.workload?.replicas;
    if (replicas === 0) result.awaited.push(...operator.health.pods);
    if (!workload || !replicas) {
      result.warnings.push({
        text: `${warning} ${replicas === 0 ? 'The operator is scaled to zero, but still has a pod.' : "Stop all the operator's pods."}`,
      });
      continue;
    }
    if (mayStopOperators) result.tasks.push(stopTask(view, container, workload, replicas, warning));
    result.warnings.push({
      text: `${warning} ${stopWarning(view, workload)} Stop the operator now, with --stop-operators or with:`,
      commands: [kubectl('scale', workload, '--replicas=0')],
    });
  }

  // For a built-in kind, a controller cannot be proven absent, so only a controller that was found counts.
  const withRunningOperator = new Set(running.map(({ object }) => object));
  const others = [...new Set(cleanups.map(({ object }) => object))].filter(
    (object) => !withRunningOperator.has(object) && isCustom(view, object),
  );
  for (const alike of groupBy(
    others,
    (each) => `${each.type}|${each.namespace}|${each.finalizers}`,
  ).values()) {
    const [first] = alike;
    if (!first) continue;
    const own = finalizers.flatMap(({ object, finalizer }) => (object === first ? finalizer : []));
    // The CSI controllers of a VolumeSnapshot can keep running, because its content is retained.
    const only = first.type === Types.volumeSnapshot ? own : undefined;
    const { reasonsToRefuse, restart } = checkControllers(view, first, controllerStopped, only);
    result.warnings.push(
      ...reasonsToRefuse.map((each) => ({ ...each, text: `${view.labels(alike)}: ${each.text}` })),
    );
    for (const object of reasonsToRefuse.length === 0 ? alike : []) addUnhandled(object, own);
    result.restart.push(...restart);
  }
  return result;
}
