import { cite } from '../cite.ts';
import { prunes } from '../cleanup.ts';
import type { CatalogController, CatalogEntry, Setting, Switch } from '../entry.ts';

function controller(name: string): CatalogController {
  return {
    description: `Flux's ${name}`,
    runs: 'in-cluster',
    workloads: [name],
    labels: { app: name },
    namespaces: ['flux-system'],
    trigger: 'reconcile.fluxcd.io/requestedAt',
  };
}

const suspend: Setting = { field: 'spec.suspend', value: true };

const policy = (value: string): Setting => ({ field: 'spec.deletionPolicy', value });
const noPrune: Switch = {
  setting: { field: 'spec.prune', value: false },
  unless: [policy('Delete'), policy('WaitForTermination')],
};

export const flux: CatalogEntry[] = [
  {
    finalizer: 'finalizers.fluxcd.io',
    project: 'Flux',
    kinds: ['Kustomization'],
    controller: controller('kustomize-controller'),
    cleansUp: 'the objects in its inventory',
    cleanup: prunes('the objects that it applied', suspend, noPrune, policy('Orphan')),
    loss: 'in-cluster',
    loses: 'The objects that the Kustomization applied are orphaned in the cluster.',
    harmless: [suspend],
    releases: [
      { setting: suspend, effect: 'Skips pruning and lets the Kustomization finish deleting.' },
      { ...noPrune, effect: 'Skips pruning and lets the Kustomization finish deleting.' },
    ],
    sources: cite('fluxcd/kustomize-controller', 'internal/controller/kustomization_controller.go'),
  },
  {
    finalizer: 'finalizers.fluxcd.io',
    project: 'Flux',
    kinds: ['HelmRelease'],
    controller: controller('helm-controller'),
    cleansUp: 'the Helm release and its HelmChart',
    cleanup: prunes('the objects of its Helm release', suspend),
    loss: 'in-cluster',
    loses: 'The Helm release stays installed.',
    harmless: [suspend],
    releases: [{ setting: suspend, effect: 'Skips the uninstall and lets the HelmRelease finish deleting.' }],
    sources: cite('fluxcd/helm-controller', 'internal/controller/helmrelease_controller.go'),
  },
  {
    finalizer: 'finalizers.fluxcd.io',
    project: 'Flux',
    kinds: ['GitRepository', 'OCIRepository', 'HelmRepository', 'HelmChart', 'Bucket'],
    controller: controller('source-controller'),
    cleansUp: 'the stored artifacts',
    loss: 'none',
    loses: 'Only cached files are orphaned, in source-controller.',
    harmless: [suspend],
    sources: cite('fluxcd/source-controller', 'internal/controller/gitrepository_controller.go'),
  },
];
