import { cite } from '../cite.ts';
import { destroys, prunes } from '../cleanup.ts';
import type { CatalogController, CatalogEntry, Setting } from '../entry.ts';

const challenge: Omit<CatalogEntry, 'finalizer'> = {
  project: 'cert-manager',
  // Do not match on the pod label app.kubernetes.io/component=controller, which many other projects use too.
  controller: {
    description: "cert-manager's controller",
    runs: 'in-cluster',
    workloads: ['*cert-manager', '*cert-manager-controller'],
    namespaces: ['cert-manager'],
  },
  cleansUp: "the solver's DNS record or HTTP resources",
  loss: 'external',
  loses: "A DNS-01 challenge's record is orphaned at the DNS provider.",
  sources: cite('cert-manager/cert-manager', 'pkg/controller/acmechallenges/finalizer.go'),
};

const externalSecrets: CatalogController = {
  description: 'External Secrets Operator',
  runs: 'in-cluster',
  workloads: ['*external-secrets'],
};

const targetPolicy = (value: string): Setting => ({ field: 'spec.target.deletionPolicy', value });
const keepPushed: Setting = { field: 'spec.deletionPolicy', value: 'None' };

export const secrets: CatalogEntry[] = [
  { finalizer: 'acme.cert-manager.io/finalizer', ...challenge },
  { finalizer: 'finalizer.acme.cert-manager.io', ...challenge },
  {
    finalizer: 'externalsecrets.external-secrets.io/externalsecret-cleanup',
    project: 'External Secrets',
    controller: { ...externalSecrets, runs: 'maybe-outside' },
    cleansUp: 'the target, if spec.target.deletionPolicy is Delete',
    cleanup: prunes(
      'the Secret or other target that it wrote',
      targetPolicy('Retain'),
      targetPolicy('Merge'),
    ),
    loss: 'in-cluster',
    loses: 'The target Secret or other object may be orphaned in the cluster.',
    sources: cite(
      'external-secrets/external-secrets',
      'pkg/controllers/externalsecret/externalsecret_controller.go',
    ),
  },
  {
    finalizer: 'externalsecrets.external-secrets.io/ces-*',
    project: 'External Secrets',
    controller: externalSecrets,
    cleansUp: 'the objects that the ClusterExternalSecret named in the suffix created in the namespace',
    loss: 'unknown',
    sources: cite(
      'external-secrets/external-secrets',
      'pkg/controllers/clusterexternalsecret/clusterexternalsecret_controller.go',
    ),
  },
  {
    finalizer: 'pushsecret.externalsecrets.io/finalizer',
    project: 'External Secrets',
    controller: externalSecrets,
    cleansUp: 'the value that was pushed to the provider',
    cleanup: destroys('the value that it pushed to the provider', keepPushed),
    loss: 'external',
    loses: 'The pushed value is orphaned at the provider.',
    releases: [
      {
        setting: keepPushed,
        effect: 'Keeps the pushed value and lets the PushSecret finish deleting.',
      },
    ],
    sources: cite('external-secrets/external-secrets', 'pkg/controllers/pushsecret/pushsecret_controller.go'),
  },
];
