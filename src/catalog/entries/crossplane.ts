import { cite } from '../cite.ts';
import { destroys, prunes } from '../cleanup.ts';
import type {
  CatalogBlocker,
  CatalogController,
  CatalogEntry,
  CatalogSource,
  Setting,
  Switch,
} from '../entry.ts';

const core: CatalogController = {
  description: 'Crossplane',
  runs: 'in-cluster',
  workloads: ['crossplane'],
  labels: { app: 'crossplane' },
  namespaces: ['crossplane-system'],
};

const provider: CatalogController = {
  description: 'the Crossplane provider of this kind',
  runs: 'in-cluster',
  labels: { 'pkg.crossplane.io/provider': '*' },
  namespaces: ['crossplane-system'],
};

const paused: CatalogBlocker = {
  code: 'paused',
  setting: { annotation: 'crossplane.io/paused', value: 'true' },
  note: 'Crossplane checks for the pause first, so the pause also blocks deletion.',
};

const managementPolicy = (value: string): Setting => ({ field: 'spec.managementPolicies', value });

const orphan: Switch = {
  setting: { field: 'spec.deletionPolicy', value: 'Orphan' },
  unless: [managementPolicy('Delete')],
};
// Match on Observe, because any explicit list of management policies includes it.
const neverDeletes: Switch = {
  setting: managementPolicy('Observe'),
  unless: [managementPolicy('Delete'), managementPolicy('*')],
};

const RUNTIME = 'crossplane/crossplane-runtime';

function reconciler(directory: string): CatalogSource[] {
  return cite('crossplane/crossplane', `internal/controller/${directory}/reconciler.go`);
}

export const crossplane: CatalogEntry[] = [
  {
    finalizer: 'finalizer.managedresource.crossplane.io',
    project: 'Crossplane',
    controller: provider,
    cleansUp: 'the external resource',
    cleanup: destroys('the external resource and any data in it', orphan, neverDeletes),
    loss: 'external',
    loses: 'The external resource is orphaned at the provider.',
    blockers: [paused],
    releases: [
      {
        ...orphan,
        effect: 'Keeps the external resource and lets the deletion finish, without contacting the provider.',
        // spec.deletionPolicy is always set on kinds that support it. Namespaced resources do not have it.
        onlyIf: { field: 'spec.deletionPolicy', value: 'Delete' },
      },
    ],
    // The pending annotation remains after a successful create, so it is not a blocker by itself.
    advice:
      'Set spec.managementPolicies to [Observe] to keep the external resource and finish the deletion. A crossplane.io/external-create-pending annotation with no later result also blocks deletion: check whether the resource was created, then remove the annotation.',
    adviceRisk: 'skip-cleanup',
    sources: cite(RUNTIME, 'pkg/reconciler/managed/policies.go'),
  },
  {
    finalizer: 'in-use.crossplane.io',
    project: 'Crossplane',
    controller: provider,
    cleansUp: 'nothing; it waits while ProviderConfigUsages exist',
    loss: 'external',
    loses: 'The managed resources that use this ProviderConfig can no longer be deleted.',
    advice:
      'First delete the managed resources that use this ProviderConfig. This deletes their external resources.',
    adviceRisk: 'data-loss',
    sources: cite(RUNTIME, 'pkg/reconciler/providerconfig/reconciler.go'),
  },
  {
    finalizer: 'finalizer.apiextensions.crossplane.io',
    project: 'Crossplane',
    controller: core,
    cleansUp: "the claim's composite resource",
    cleanup: prunes('its composite resource and the composed resources'),
    loss: 'external',
    loses: 'The composite resource and its external resources are orphaned.',
    blockers: [paused],
    sources: reconciler('apiextensions/claim'),
  },
  {
    finalizer: 'composite.apiextensions.crossplane.io',
    project: 'Crossplane',
    controller: core,
    cleansUp: 'only its connection details; the composed resources are garbage-collected afterwards',
    cleanup: prunes('the resources that it composed'),
    loss: 'data',
    loses: 'The composed resources are garbage-collected, and their providers delete the external resources.',
    blockers: [paused],
    sources: reconciler('apiextensions/composite'),
  },
  {
    finalizer: 'defined.apiextensions.crossplane.io',
    project: 'Crossplane',
    controller: core,
    cleansUp: 'the composites of this definition, and their CRD',
    cleanup: prunes('every composite resource of its kind, and their composed resources'),
    loss: 'data',
    loses: 'The CRD is garbage-collected, along with all its composite and composed resources.',
    sources: reconciler('apiextensions/definition'),
  },
  {
    finalizer: 'offered.apiextensions.crossplane.io',
    project: 'Crossplane',
    controller: core,
    cleansUp: 'the claims of this definition, and their CRD',
    cleanup: prunes('every claim of its kind, and their composed resources'),
    loss: 'data',
    loses: 'The CRD is garbage-collected, along with all its claims in every namespace.',
    sources: reconciler('apiextensions/offered'),
  },
  {
    finalizer: 'revision.pkg.crossplane.io',
    project: 'Crossplane',
    controller: core,
    cleansUp: "the cached package, and Crossplane's records of it",
    cleanup: prunes('everything that the package installed, including its CRDs and all their objects'),
    loss: 'data',
    loses: 'The CRDs that only this revision owns are garbage-collected, along with all their objects.',
    blockers: [paused],
    sources: reconciler('pkg/revision'),
  },
  {
    finalizer: 'usage.apiextensions.crossplane.io',
    project: 'Crossplane',
    controller: core,
    cleansUp: 'the crossplane.io/in-use label, once a composed resource that uses it is deleted',
    loss: 'data',
    loses: 'The used resource is no longer protected, and can be deleted while it is in use.',
    sources: reconciler('protection/usage'),
  },
];
