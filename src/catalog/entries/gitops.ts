import type { Blocker, CatalogController, CatalogEntry, Setting } from '../entry.ts';

const argo: CatalogController = {
  description: "Argo CD's application controller",
  runs: 'in-cluster',
  workloads: ['*argocd-application-controller', '*argo-cd-application-controller'],
  labels: { 'app.kubernetes.io/name': 'argocd-application-controller' },
  namespaces: ['argocd'],
};

const skipReconcile: Blocker = {
  code: 'paused',
  setting: { annotation: 'argocd.argoproj.io/skip-reconcile', value: 'true' },
  note: 'Argo CD does not process the Application, not even its deletion.',
};

function application(finalizer: string, cleansUp: string): CatalogEntry {
  return {
    finalizer,
    project: 'Argo CD',
    controller: argo,
    cleansUp,
    loss: 'in-cluster',
    loses: 'What the Application deployed stays in the destination cluster.',
    blockers: [skipReconcile],
    advice:
      'A resource with the sync option Delete=confirm waits for the annotation argocd.argoproj.io/deletion-approved on the Application.',
  };
}

function deleteHooks(finalizer: string, cleansUp: string): CatalogEntry {
  return {
    finalizer,
    project: 'Argo CD',
    controller: argo,
    cleansUp,
    loss: 'unknown',
    loses: 'Whatever the hooks would have done is not done.',
  };
}

function flux(name: string): CatalogController {
  return {
    description: `Flux's ${name}`,
    runs: 'in-cluster',
    workloads: [name],
    labels: { app: name },
    namespaces: ['flux-system'],
  };
}

const suspend: Setting = { field: 'spec.suspend', value: true };

export const gitops: CatalogEntry[] = [
  application('resources-finalizer.argocd.argoproj.io', 'the resources that the Application deployed'),
  {
    finalizer: 'resources-finalizer.argocd.argoproj.io',
    project: 'Argo CD',
    kinds: ['AppProject'],
    controller: argo,
    cleansUp: 'nothing; it waits while Applications use the project',
    loss: 'in-cluster',
    loses: 'Its Applications are left without a project.',
    advice: "Delete the project's Applications first.",
  },
  {
    finalizer: 'resources-finalizer.argocd.argoproj.io',
    project: 'Argo CD',
    kinds: ['ApplicationSet'],
    controller: {
      description: "Argo CD's ApplicationSet controller",
      runs: 'in-cluster',
      workloads: ['*argocd-applicationset-controller', '*argo-cd-applicationset-controller'],
      namespaces: ['argocd'],
    },
    cleansUp: 'the Applications that it generated',
    loss: 'in-cluster',
    loses: 'What its Applications deployed may stay in the destination clusters.',
  },
  application(
    'resources-finalizer.argocd.argoproj.io/foreground',
    'the resources that the Application deployed, in the foreground',
  ),
  application(
    'resources-finalizer.argocd.argoproj.io/background',
    'the resources that the Application deployed, in the background',
  ),
  deleteHooks('pre-delete-finalizer.argocd.argoproj.io*', 'whatever its PreDelete hooks do'),
  deleteHooks(
    'post-delete-finalizer.argocd.argoproj.io*',
    'whatever its PostDelete hooks do; the /cleanup form removes the hooks',
  ),
  {
    finalizer: 'argocd.argoproj.io/hook-finalizer',
    project: 'Argo CD',
    // A hook lives in the destination cluster, which need not be the one that runs Argo CD.
    controller: { ...argo, runs: 'maybe-outside' },
    cleansUp: 'nothing; it holds a hook until its sync phase ends',
    loss: 'none',
    loses: 'Nothing, once the sync is over.',
  },
  {
    finalizer: 'finalizers.fluxcd.io',
    project: 'Flux',
    kinds: ['Kustomization'],
    controller: flux('kustomize-controller'),
    cleansUp: 'the objects in its inventory',
    loss: 'in-cluster',
    loses: 'The objects that it applied stay in the cluster.',
    harmless: [suspend],
    releases: [
      { setting: suspend, effect: 'Skips pruning and releases the Kustomization.' },
      {
        setting: { field: 'spec.prune', value: false },
        effect: 'Under the default deletion policy, skips pruning and releases the Kustomization.',
      },
    ],
  },
  {
    finalizer: 'finalizers.fluxcd.io',
    project: 'Flux',
    kinds: ['HelmRelease'],
    controller: flux('helm-controller'),
    cleansUp: 'the Helm release and its HelmChart',
    loss: 'in-cluster',
    loses: 'The release stays installed.',
    harmless: [suspend],
    releases: [{ setting: suspend, effect: 'Skips the uninstall and releases the HelmRelease.' }],
  },
  {
    finalizer: 'finalizers.fluxcd.io',
    project: 'Flux',
    kinds: ['GitRepository', 'OCIRepository', 'HelmRepository', 'HelmChart', 'Bucket'],
    controller: flux('source-controller'),
    cleansUp: 'the stored artifacts',
    loss: 'none',
    loses: 'Nothing but cached files, which stay with source-controller.',
    harmless: [suspend],
  },
];
