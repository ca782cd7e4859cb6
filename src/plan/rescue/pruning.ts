import { kubectl } from '../../actions/command.ts';
import type { Target } from '../../actions/definition.ts';
import type { ManagedBy } from '../../model/report.ts';
import { departedRelease, describeManager, managedBy } from '../../snapshot/managed-by.ts';
import { managersNamedBy } from '../../snapshot/names.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import type { View } from '../../snapshot/view.ts';
import type { Advice } from './task.ts';

const ARGO_OPTIONS = 'argocd.argoproj.io/sync-options';

/** Before 3.0, Argo CD marks an object with a label that most charts set too. So the Application has to exist. */
function managerOf(view: View, object: KubeObject): ManagedBy | undefined {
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

/** The annotation that keeps a tool from pruning a live object. Undefined if the object has it. */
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

/** The new object bears the marks of the old one, so a tool that pruned that will prune this too. */
export function pruneAdvice(
  view: View,
  object: KubeObject,
  target: Target,
): { warning: string; afterwards: Advice } | undefined {
  const manager = managerOf(view, object);
  if (!manager || manager.tool === 'olm' || departedRelease(view, object, manager.namespace))
    return undefined;
  const annotation = protectionFrom(manager, object);
  if (!annotation) return undefined;
  const managed = `${describeManager(manager)} manages ${view.label(object)}`;
  // An uninstall reads the policy from the release's own manifest, and not from the live object.
  if (manager.tool === 'helm' || manager.kind === 'HelmRelease') {
    const text = `${managed}. If an uninstall or upgrade deleted it, a retry will delete it again. Before that, upgrade the release to a chart that has it, with the annotation ${annotation}.`;
    return { warning: text, afterwards: { text } };
  }
  const text = `${managed}, and may prune it again if it is no longer in Git, or if the ${manager.kind} is deleted.`;
  return {
    warning: `${text} First put it back in Git, or annotate it with ${annotation}.`,
    afterwards: {
      text: `${text} Put it back in Git. Until then, this protects it:`,
      commands: [kubectl('annotate', target, '--overwrite', annotation)],
    },
  };
}
