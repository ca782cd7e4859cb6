import type { Blocker, CatalogController, CatalogEntry } from '../entry.ts';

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

const paused: Blocker = {
  code: 'paused',
  setting: { annotation: 'crossplane.io/paused', value: 'true' },
  note: 'Crossplane checks for the pause first, so it holds the deletion too.',
};

export const crossplane: CatalogEntry[] = [
  {
    finalizer: 'finalizer.managedresource.crossplane.io',
    project: 'Crossplane',
    controller: provider,
    cleansUp: 'the external resource',
    loss: 'external',
    loses: 'The external resource stays at the provider.',
    blockers: [paused],
    releases: [
      {
        setting: { field: 'spec.deletionPolicy', value: 'Orphan' },
        effect: 'Keeps the external resource and releases the object, without connecting to the provider.',
      },
    ],
    // The pending annotation stays after a successful create, so its presence alone is no blocker.
    advice:
      'Leaving Delete out of spec.managementPolicies also keeps the resource. A crossplane.io/external-create-pending annotation with no later outcome holds the object: find out whether the resource was created, then remove it.',
  },
  {
    finalizer: 'in-use.crossplane.io',
    project: 'Crossplane',
    controller: provider,
    cleansUp: 'nothing; it waits while ProviderConfigUsages exist',
    loss: 'external',
    loses: 'The managed resources that use this ProviderConfig can no longer be deleted.',
    advice: 'Delete the managed resources that use it first.',
  },
  {
    finalizer: 'finalizer.apiextensions.crossplane.io',
    project: 'Crossplane',
    controller: core,
    cleansUp: "the claim's composite resource",
    loss: 'external',
    loses: 'The composite stays, and with it the external resources.',
    blockers: [paused],
  },
  {
    finalizer: 'composite.apiextensions.crossplane.io',
    project: 'Crossplane',
    controller: core,
    loss: 'unknown',
    blockers: [paused],
  },
  {
    finalizer: 'defined.apiextensions.crossplane.io',
    project: 'Crossplane',
    controller: core,
    cleansUp: 'the composites of this definition, and their CRD',
    loss: 'in-cluster',
    loses: 'The composites and their CRD are not removed in order, and may be left behind.',
  },
  {
    finalizer: 'offered.apiextensions.crossplane.io',
    project: 'Crossplane',
    controller: core,
    cleansUp: 'the claims of this definition, and their CRD',
    loss: 'in-cluster',
    loses: 'The claims and their CRD are not removed in order, and may be left behind.',
  },
  {
    finalizer: 'revision.pkg.crossplane.io',
    project: 'Crossplane',
    controller: core,
    loss: 'in-cluster',
    loses: "Crossplane's records of the package revision may stay in the cluster.",
    blockers: [paused],
  },
  {
    finalizer: 'usage.apiextensions.crossplane.io',
    project: 'Crossplane',
    controller: core,
    cleansUp: 'the crossplane.io/in-use label on the used resource',
    loss: 'in-cluster',
    loses: 'The used resource keeps its crossplane.io/in-use label.',
  },
];
