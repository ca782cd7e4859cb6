/** A label or annotation in which a tool records the object, such as an Application, that manages this object. */
export interface ManagedByMarker {
  /** The key whose value is the name of the managing object. */
  name: string;
  /** The key whose value is the namespace of the managing object. */
  namespace?: string;
  /** The kind of the managing object, if the tool has only one. */
  kind?: string;
  /** The value names a Helm release, which an object of any kind may have installed. */
  release?: true;
}

const flux = (group: string, kind: string): ManagedByMarker => ({
  name: `${group}.toolkit.fluxcd.io/name`,
  namespace: `${group}.toolkit.fluxcd.io/namespace`,
  kind,
});

export const managedByMarkers: readonly ManagedByMarker[] = [
  { name: 'argocd.argoproj.io/tracking-id', kind: 'Application' },
  { name: 'argocd.argoproj.io/instance', kind: 'Application' },
  // Argo CD's default before 3.0.
  { name: 'app.kubernetes.io/instance', kind: 'Application' },
  flux('kustomize', 'Kustomization'),
  flux('helm', 'HelmRelease'),
  { name: 'meta.helm.sh/release-name', namespace: 'meta.helm.sh/release-namespace', release: true },
  { name: 'olm.owner', namespace: 'olm.owner.namespace' },
  { name: 'olm.operatorframework.io/owner-name' },
  { name: 'objectset.rio.cattle.io/owner-name', namespace: 'objectset.rio.cattle.io/owner-namespace' },
  { name: 'operator-sdk/primary-resource' },
  { name: 'crossplane.io/claim-name', namespace: 'crossplane.io/claim-namespace' },
  { name: 'app.oam.dev/name', namespace: 'app.oam.dev/namespace', kind: 'Application' },
];

export const MANAGED_BY_KEYS: ReadonlySet<string> = new Set(
  managedByMarkers.flatMap(({ name, namespace }) => (namespace ? [name, namespace] : name)),
);
