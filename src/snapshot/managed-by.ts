import type { ManagedBy } from '../model/report.ts';
import { qualifiedName } from '../text/phrases.ts';
import type { KubeObject } from './schema/object.ts';
import { splitTypeKey, Types } from './types.ts';
import type { View } from './view.ts';

/** A valid name. Any other value was withheld or not written by these tools, and could be read as a command flag. */
const NAME = /^[a-z0-9][\w.+-]*$/i;
const OLM_COMPONENT = 'operators.coreos.com/';

const FLUX_KINDS = { HelmRelease: 'helm.toolkit.fluxcd.io', Kustomization: 'kustomize.toolkit.fluxcd.io' };

/** Returns the tool that installed an object. Tools that drive Helm come first, as they revert direct Helm changes. */
export function managedBy(view: View, object: KubeObject | undefined): ManagedBy | undefined {
  if (!object?.labels && !object?.annotations) return undefined;
  const { labels = {}, annotations = {} } = object;
  const candidates: (Omit<ManagedBy, 'name'> & { name?: string })[] = [
    { tool: 'argocd', kind: 'Application', ...argoApplication(view, object) },
    ...Object.entries(FLUX_KINDS).map(([kind, group]) => ({
      tool: 'flux' as const,
      kind,
      name: labels[`${group}/name`],
      namespace: labels[`${group}/namespace`],
    })),
    {
      tool: 'olm',
      kind: labels['olm.owner.kind'] ?? 'ClusterServiceVersion',
      name: labels['olm.owner'],
      namespace: labels['olm.owner.namespace'],
    },
    {
      tool: 'olm',
      kind: labels['olm.operatorframework.io/owner-kind'] ?? 'ClusterExtension',
      name: labels['olm.operatorframework.io/owner-name'],
    },
    {
      tool: 'olm',
      kind: 'Operator',
      name: Object.keys(labels)
        .find((key) => key.startsWith(OLM_COMPONENT))
        ?.slice(OLM_COMPONENT.length),
    },
    {
      tool: 'helm',
      name: annotations['meta.helm.sh/release-name'],
      namespace: annotations['meta.helm.sh/release-namespace'],
    },
  ];
  return candidates.find(
    (candidate): candidate is ManagedBy =>
      NAME.test(candidate.name ?? '') && NAME.test(candidate.namespace ?? 'none'),
  );
}

/** Argo CD's default label, app.kubernetes.io/instance, is set by most charts too, and so proves nothing. */
function argoApplication(view: View, object: KubeObject): { name?: string; namespace?: string } {
  const id = object.annotations?.['argocd.argoproj.io/tracking-id'];
  const [, application, type, namespace, name] = /^([^:]+):([^:]+):([^/]*)\/(.+)$/.exec(id ?? '') ?? [];
  // Operators copy annotations to their children. Argo CD ignores an id for another object (isSelfReferencedObj).
  const isOwn =
    type === `${splitTypeKey(object.type).group}/${view.nameOf(object).kind}` &&
    name === object.name &&
    (!object.namespace || namespace === object.namespace);
  const instance = id ? isOwn && application : object.labels?.['argocd.argoproj.io/instance'];
  // An Application outside Argo CD's own namespace is written NAMESPACE_NAME.
  const [last, first] = instance ? instance.split('_').reverse() : [];
  return { name: last, namespace: first };
}

const TOOLS: Record<ManagedBy['tool'], string> = {
  helm: 'Helm',
  argocd: 'Argo CD',
  flux: 'Flux',
  olm: 'OLM',
};

/** Returns a description such as `Helm release shop/web` or `Flux Kustomization flux-system/apps`. */
export function describeManager(manager: ManagedBy): string {
  return `${TOOLS[manager.tool]} ${manager.kind ?? 'release'} ${qualifiedName(manager)}`;
}

export const KEEP = 'helm.sh/resource-policy';

/** The name of a Helm release record. Only its metadata is read. Helm's SQL driver stores none in the cluster. */
export const RECORD = /^sh\.helm\.release\.v1\.(.+)\.v(\d+)$/;
export const RECORD_TYPES = ['secrets', 'configmaps'];

export function recordsOf(
  view: View,
  { name, namespace }: Pick<ManagedBy, 'name' | 'namespace'>,
): KubeObject[] {
  const isOwn = (record: KubeObject): boolean => RECORD.exec(record.name)?.[1] === name;
  return namespace ? RECORD_TYPES.flatMap((type) => view.objects.select(type, namespace, isOwn)) : [];
}

export function revisionOf(view: View, release: ManagedBy): number | undefined {
  return (release.tool === 'helm' ? recordsOf(view, release) : [])
    .map(({ name }) => Number(RECORD.exec(name)?.[2]))
    .sort((a, b) => a - b)
    .at(-1);
}

/**
 * Returns the object's Helm release, if the release appears to have been uninstalled from `namespace`. A missing record
 * is not enough, because records may be in SQL. The object must also be in a state that an uninstall leaves behind.
 */
export function uninstalledReleaseOf(
  view: View,
  object: KubeObject | undefined,
  namespace: string | undefined,
): ManagedBy | undefined {
  const manager = managedBy(view, object);
  if (!object || !namespace || manager?.tool !== 'helm' || manager.namespace !== namespace) return undefined;
  const releaseNamespace = view.objects.get({ type: Types.namespace, name: namespace });
  const isLeftBehind =
    object.deletionTimestamp ||
    object.annotations?.[KEEP] !== undefined ||
    (releaseNamespace ? releaseNamespace.deletionTimestamp : view.coverage(Types.namespace) === 'whole');
  const isRead = RECORD_TYPES.every((type) => view.coverage(type, namespace) === 'whole');
  return isLeftBehind && isRead && !revisionOf(view, manager) ? manager : undefined;
}
