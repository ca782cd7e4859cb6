import { cite } from '../cite.ts';
import { destroys, prunes } from '../cleanup.ts';
import type { Blocker, CatalogController, CatalogEntry, Setting, Source, Switch } from '../entry.ts';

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

const may = (value: string): Setting => ({ field: 'spec.managementPolicies', value });

const orphan: Switch = {
  setting: { field: 'spec.deletionPolicy', value: 'Orphan' },
  unless: [may('Delete')],
};
// A list that names its actions one by one has Observe among them.
const neverDeletes: Switch = { setting: may('Observe'), unless: [may('Delete'), may('*')] };

const RUNTIME = 'crossplane/crossplane-runtime';

function reconciler(directory: string): Source[] {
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
    loses: 'The external resource stays at the provider.',
    blockers: [paused],
    releases: [
      {
        ...orphan,
        effect: 'Keeps the external resource and releases the object, without connecting to the provider.',
        // Where the field exists it has a default, and namespaced resources lack it.
        onlyIf: { field: 'spec.deletionPolicy', value: 'Delete' },
      },
    ],
    // The pending annotation stays after a successful create, so its presence alone is no blocker.
    advice:
      'With spec.managementPolicies set to [Observe], the external resource is kept and the object is released. A crossplane.io/external-create-pending annotation with no later outcome holds the object: find out whether the resource was created, then remove it.',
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
    advice: 'Delete the managed resources that use it first, which deletes their external resources.',
    adviceRisk: 'data-loss',
    sources: cite(RUNTIME, 'pkg/reconciler/providerconfig/reconciler.go'),
  },
  {
    finalizer: 'finalizer.apiextensions.crossplane.io',
    project: 'Crossplane',
    controller: core,
    cleansUp: "the claim's composite resource",
    cleanup: prunes('its composite, and the resources that this composed'),
    loss: 'external',
    loses: 'The composite stays, and with it the external resources.',
    blockers: [paused],
    sources: reconciler('apiextensions/claim'),
  },
  {
    finalizer: 'composite.apiextensions.crossplane.io',
    project: 'Crossplane',
    controller: core,
    cleansUp: 'nothing but its connection details; its composed resources are collected after it',
    cleanup: prunes('the resources that it composed'),
    loss: 'data',
    loses: 'Its composed resources are collected, and their providers delete the external resources.',
    blockers: [paused],
    sources: reconciler('apiextensions/composite'),
  },
  {
    finalizer: 'defined.apiextensions.crossplane.io',
    project: 'Crossplane',
    controller: core,
    cleansUp: 'the composites of this definition, and their CRD',
    cleanup: prunes('every composite of its kind, and what they composed'),
    loss: 'data',
    loses: 'The CRD is collected, and with it every composite and what it composed.',
    sources: reconciler('apiextensions/definition'),
  },
  {
    finalizer: 'offered.apiextensions.crossplane.io',
    project: 'Crossplane',
    controller: core,
    cleansUp: 'the claims of this definition, and their CRD',
    cleanup: prunes('every claim of its kind, and what they composed'),
    loss: 'data',
    loses: 'The CRD is collected, and with it every claim, in every namespace.',
    sources: reconciler('apiextensions/offered'),
  },
  {
    finalizer: 'revision.pkg.crossplane.io',
    project: 'Crossplane',
    controller: core,
    cleansUp: "the cached package, and Crossplane's records of it",
    cleanup: prunes('what the package installed, including its CRDs and all their objects'),
    loss: 'data',
    loses: 'The CRDs that only this revision owns are collected, and with them all their objects.',
    blockers: [paused],
    sources: reconciler('pkg/revision'),
  },
  {
    finalizer: 'usage.apiextensions.crossplane.io',
    project: 'Crossplane',
    controller: core,
    cleansUp: 'the crossplane.io/in-use label, after waiting for a composed user of the resource to go',
    loss: 'data',
    loses: 'The used resource is no longer guarded, and can be deleted while it is in use.',
    sources: reconciler('protection/usage'),
  },
];
