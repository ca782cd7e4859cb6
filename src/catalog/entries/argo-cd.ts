import { cite, UNSOURCED } from '../cite.ts';
import { prunes } from '../cleanup.ts';
import type { CatalogBlocker, CatalogController, CatalogEntry, CatalogSource } from '../entry.ts';

const ARGO = 'argoproj/argo-cd';

// A managed Argo CD runs outside the cluster, and a hook lives in the destination cluster.
const argo: CatalogController = {
  description: "Argo CD's application controller",
  runs: 'maybe-outside',
  workloads: ['*argocd-application-controller', '*argo-cd-application-controller'],
  labels: { 'app.kubernetes.io/name': 'argocd-application-controller' },
  namespaces: ['argocd'],
};

const skipReconcile: CatalogBlocker = {
  code: 'paused',
  setting: { annotation: 'argocd.argoproj.io/skip-reconcile', value: 'true' },
  note: 'Argo CD skips the Application, including its deletion.',
};

function application(finalizer: string, cleansUp: string): CatalogEntry {
  return {
    finalizer,
    project: 'Argo CD',
    controller: argo,
    cleansUp,
    cleanup: prunes('the resources that it deployed'),
    loss: 'in-cluster',
    loses: "The Application's resources are orphaned in the destination cluster.",
    blockers: [skipReconcile],
    advice:
      'A resource with the sync option Delete=confirm is deleted only once the Application has the annotation argocd.argoproj.io/deletion-approved.',
    adviceRisk: 'data-loss',
    sources: cite(ARGO, 'docs/user-guide/app_deletion.md', 'docs/user-guide/skip_reconcile.md'),
  };
}

function deleteHooks(finalizer: string, cleansUp: string, sources: CatalogSource[]): CatalogEntry {
  return {
    finalizer,
    project: 'Argo CD',
    controller: argo,
    cleansUp,
    loss: 'unknown',
    loses: 'The delete hooks are skipped.',
    sources,
  };
}

export const argoCd: CatalogEntry[] = [
  application('resources-finalizer.argocd.argoproj.io', 'the resources that the Application deployed'),
  {
    finalizer: 'resources-finalizer.argocd.argoproj.io',
    project: 'Argo CD',
    kinds: ['AppProject'],
    controller: argo,
    cleansUp: 'nothing; it waits while Applications use the project',
    loss: 'in-cluster',
    loses: "The project's Applications are left without a project.",
    advice: "Move the project's Applications to another project.",
    adviceRisk: 'repair',
    sources: cite(ARGO, 'controller/appcontroller.go'),
  },
  {
    finalizer: 'resources-finalizer.argocd.argoproj.io',
    project: 'Argo CD',
    kinds: ['ApplicationSet'],
    controller: {
      description: "Argo CD's ApplicationSet controller",
      runs: 'maybe-outside',
      workloads: ['*argocd-applicationset-controller', '*argo-cd-applicationset-controller'],
      namespaces: ['argocd'],
    },
    cleansUp: 'nothing; if its policy forbids deletion, the finalizer keeps the Applications',
    // The policy may be set on the controller, where the ApplicationSet does not show it.
    cleanup: prunes('its Applications and their resources, unless its policy forbids deletion'),
    loss: 'data',
    loses: "The ApplicationSet's Applications are garbage-collected, along with their workloads.",
    sources: cite(
      ARGO,
      'docs/operator-manual/applicationset/Controlling-Resource-Modification.md',
      'docs/operator-manual/applicationset/Application-Deletion.md',
    ),
  },
  application(
    'resources-finalizer.argocd.argoproj.io/foreground',
    'the resources that the Application deployed, in the foreground',
  ),
  application(
    'resources-finalizer.argocd.argoproj.io/background',
    'the resources that the Application deployed, in the background',
  ),
  deleteHooks('pre-delete-finalizer.argocd.argoproj.io*', 'whatever its PreDelete hooks do', UNSOURCED),
  deleteHooks(
    'post-delete-finalizer.argocd.argoproj.io*',
    'whatever its PostDelete hooks do; the /cleanup form removes the hooks',
    cite(ARGO, 'pkg/apis/application/v1alpha1/application_defaults.go'),
  ),
  {
    finalizer: 'argocd.argoproj.io/hook-finalizer',
    project: 'Argo CD',
    controller: argo,
    cleansUp: 'nothing; it keeps a hook until its sync phase ends',
    loss: 'none',
    loses: 'Nothing is lost if the sync has finished.',
    sources: cite(ARGO, 'gitops-engine/pkg/sync/hook/hook.go'),
  },
];
