import { kubectl } from '../../actions/command.ts';
import type { Target } from '../../actions/definition.ts';
import type { ManagedBy } from '../../model/report.ts';
import { describeManager, managedBy, uninstalledReleaseOf } from '../../snapshot/managed-by.ts';
import { managersNamedBy } from '../../snapshot/names.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import type { View } from '../../snapshot/view.ts';
import type { Advice } from './task.ts';

const ARGO_OPTIONS = 'argocd.argoproj.io/sync-options';

/**
 * Returns the tool that manages the object. Before 3.0, Argo CD tracks objects by a label that most charts also set,
 * so the label counts only if the Application exists.
 */
function managingToolOf(view: View, object: KubeObject): ManagedBy | undefined {
  const manager = managedBy(view, object);
  if (manager && manager.tool !== 'helm') return manager;
  const names = managersNamedBy(object).flatMap(({ mark, name }) =>
    mark.name in (object.labels ?? {}) ? name : [],
  );
  const [application] = view.objects.select('applications.argoproj.io', undefined, ({ name }) =>
    names.includes(name),
  );
  return application && !object.owners ? { tool: 'argocd', ...view.nameOf(application) } : manager;
}

/** Returns the annotation that stops a tool from pruning a live object; undefined if the object already has it. */
function protectionFrom({ tool, kind }: ManagedBy, { annotations = {} }: KubeObject): string | undefined {
  if (tool === 'argocd') {
    const wanted = ['Prune=false', 'Delete=false'];
    const options = (annotations[ARGO_OPTIONS] ?? '').split(/\s*,\s*/);
    const others = options.filter((option) => /^(?!Prune=|Delete=)\w+=/.test(option));
    return wanted.every((option) => options.includes(option))
      ? undefined
      : `${ARGO_OPTIONS}=${[...others, ...wanted].join(',')}`;
  }
  const [key, value] =
    kind === 'Kustomization'
      ? ['kustomize.toolkit.fluxcd.io/prune', 'disabled']
      : ['helm.sh/resource-policy', 'keep'];
  return annotations[key] === value ? undefined : `${key}=${value}`;
}

/** Returns a warning about pruning. The new object keeps the old labels and annotations, so it may be pruned again. */
export function pruneAdvice(
  view: View,
  object: KubeObject,
  target: Target,
): { warning: string; afterwards: Advice } | undefined {
  const manager = managingToolOf(view, object);
  if (!manager || manager.tool === 'olm' || uninstalledReleaseOf(view, object, manager.namespace))
    return undefined;
  const annotation = protectionFrom(manager, object);
  if (!annotation) return undefined;
  const managed = `${describeManager(manager)} manages ${view.label(object)}`;
  // An uninstall reads the policy from the release's own manifest, and not from the live object.
  if (manager.tool === 'helm' || manager.kind === 'HelmRelease') {
    const text = `${managed}. If an uninstall or upgrade deleted the object, a retry will delete it again. Before you retry, upgrade the release to a chart that includes the object, with the annotation ${annotation}.`;
    return { warning: text, afterwards: { text } };
  }
  const text = `${managed}, and may prune it again if it is no longer in Git, or if the ${manager.kind} is deleted.`;
  return {
    warning: `${text} First put the object back in Git, or annotate it with ${annotation}.`,
    afterwards: {
      text: `${text} Put the object back in Git. To protect it until then:`,
      commands: [kubectl('annotate', target, '--overwrite', annotation)],
    },
  };
}
