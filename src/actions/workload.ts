import { podRefusalOf } from '../admission/pods.ts';
import { tools } from '../catalog/tools.ts';
import { invoke } from '../model/command.ts';
import type { ManagedBy } from '../model/report.ts';
import { revisionOf } from '../snapshot/managed-by.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import { sentences } from '../text/phrases.ts';
import { type Action, targetOf } from './action.ts';
import { asAdvice, type Fix } from './fix.ts';

/** Who would put a changed object back as it was. */
export function revertWarning(view: View, object: KubeObject): string | undefined {
  const keys = [
    ...Object.keys(object.labels ?? {}),
    ...Object.keys(object.annotations ?? {}),
    ...(object.managers ?? []).map(({ name }) => name),
  ].join(' ');
  const owner = object.owners?.[0];
  const tool = tools.find(({ marks }) => marks?.some((mark) => keys.includes(mark)));
  const keeper = tool?.name ?? (owner && `${owner.kind} ${owner.name}`);
  return keeper ? `${view.label(object)} is managed by ${keeper}, which may undo this.` : undefined;
}

/** A rollback to the latest revision creates again whatever was deleted from a Helm release. */
export function rollbackOf(
  view: View,
  release: ManagedBy | undefined,
): Pick<Fix, 'summary' | 'loses' | 'command'> | undefined {
  const revision = release && revisionOf(view, release);
  if (!release || !revision) return undefined;
  return {
    summary: `if revision ${revision} has it, a rollback to that creates it again.`,
    loses: 'The rollback restores all else in the release too, and undoes manual changes to it.',
    command: invoke('helm', 'rollback', release.name, String(revision), '-n', release.namespace),
  };
}

/** For a running controller that may have missed a deletion. A restart is a guess, so it is left to a person. */
export function restartAdvice(view: View, workload: KubeObject | undefined, purpose: string): Fix[] {
  return restartFixes(view, workload, purpose).map((fix) => asAdvice(view, fix));
}

export function scaleFix(view: View, workload: KubeObject): Fix {
  const webhook = podRefusalOf(view, workload)?.hook.webhook.name;
  return {
    summary: `Scale ${view.label(workload)} back up.`,
    risk: 'repair',
    actions: [{ do: 'scale', target: targetOf(view, workload), replicas: 1 }],
    warning: sentences([
      revertWarning(view, workload),
      webhook && `It will get no pod while webhook ${webhook} cannot be reached.`,
    ]),
  };
}

export function restartFixes(view: View, workload: KubeObject | undefined, purpose: string): Fix[] {
  if (!workload || workload.type === Types.cronJob)
    return [{ summary: `Restart its controller, ${purpose}.`, risk: 'repair' }];
  return [
    {
      summary: `Restart ${view.label(workload)}, ${purpose}.`,
      risk: 'repair',
      actions: [{ do: 'restart', target: targetOf(view, workload) }],
    },
  ];
}

/** A write makes most controllers look at an object again, however long they had backed off. */
export function wake(view: View, object: KubeObject): Action {
  const annotation = object.finalizers
    ?.map((finalizer) => view.catalogEntry(object, finalizer)?.controller.trigger)
    .find(Boolean);
  return { do: 'wake', target: targetOf(view, object), ...(annotation && { annotation }) };
}

/** Wakes the terminating namespace that an object is, or is in. */
export function wakeNamespace(view: View, object: KubeObject): Action[] {
  const namespace = view.objects.get({
    type: Types.namespace,
    name: object.type === Types.namespace ? object.name : (object.namespace ?? ''),
  });
  return namespace?.deletionTimestamp ? [wake(view, namespace)] : [];
}
