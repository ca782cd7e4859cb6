import { podRefusalOf } from '../admission/pods.ts';
import { generalTools } from '../catalog/tools.ts';
import { invoke } from '../model/command.ts';
import type { ManagedBy } from '../model/report.ts';
import { revisionOf } from '../snapshot/managed-by.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import { sentences } from '../text/phrases.ts';
import { type Action, targetOf } from './action.ts';
import { asManualFix, type Fix } from './fix.ts';

/** Returns a warning if a tool or an owner manages the object, and may revert a change to it. */
export function revertWarning(view: View, object: KubeObject): string | undefined {
  const keys = [
    ...Object.keys(object.labels ?? {}),
    ...Object.keys(object.annotations ?? {}),
    ...(object.managers ?? []).map(({ name }) => name),
  ].join(' ');
  const owner = object.owners?.[0];
  const tool = generalTools.find(({ marks }) => marks?.some((mark) => keys.includes(mark)));
  const managedBy = tool?.name ?? (owner && `${owner.kind} ${owner.name}`);
  return managedBy ? `${view.label(object)} is managed by ${managedBy}, which may undo this.` : undefined;
}

/** Returns a `helm rollback` to the latest revision, which recreates any object deleted from the release. */
export function rollbackOf(
  view: View,
  release: ManagedBy | undefined,
): Pick<Fix, 'summary' | 'loses' | 'command'> | undefined {
  const revision = release && revisionOf(view, release);
  if (!release || !revision) return undefined;
  return {
    summary: `if revision ${revision} includes it, a rollback recreates it.`,
    loses: 'The rollback also restores the rest of the release, and undoes manual changes.',
    command: invoke('helm', 'rollback', release.name, String(revision), '-n', release.namespace),
  };
}

/** Suggests restarting a controller that may have missed a deletion. The restart is a guess, so the fix is manual. */
export function restartAdvice(view: View, workload: KubeObject | undefined, purpose: string): Fix[] {
  return restartFixes(view, workload, purpose).map((fix) => asManualFix(view, fix));
}

export function scaleFix(view: View, workload: KubeObject): Fix {
  const webhook = podRefusalOf(view, workload)?.hook.webhook.name;
  return {
    summary: `Scale ${view.label(workload)} back up.`,
    risk: 'repair',
    actions: [{ do: 'scale', target: targetOf(view, workload), replicas: 1 }],
    warning: sentences([
      revertWarning(view, workload),
      webhook && `Its pods cannot be created while webhook ${webhook} is unreachable.`,
    ]),
  };
}

export function restartFixes(view: View, workload: KubeObject | undefined, purpose: string): Fix[] {
  if (!workload || workload.type === Types.cronJob)
    return [{ summary: `Restart the controller, ${purpose}.`, risk: 'repair' }];
  return [
    {
      summary: `Restart ${view.label(workload)}, ${purpose}.`,
      risk: 'repair',
      actions: [{ do: 'restart', target: targetOf(view, workload) }],
    },
  ];
}

/** Returns an action that annotates the object. Most controllers then reconcile it, regardless of their backoff. */
export function wake(view: View, object: KubeObject): Action {
  const annotation = object.finalizers
    ?.map((finalizer) => view.catalogEntry(object, finalizer)?.controller.trigger)
    .find(Boolean);
  return { do: 'wake', target: targetOf(view, object), ...(annotation && { annotation }) };
}

/** Wakes the object's namespace, or the object itself if it is a Namespace, if that namespace is terminating. */
export function wakeNamespace(view: View, object: KubeObject): Action[] {
  const namespace = view.objects.get({
    type: Types.namespace,
    name: object.type === Types.namespace ? object.name : (object.namespace ?? ''),
  });
  return namespace?.deletionTimestamp ? [wake(view, namespace)] : [];
}
