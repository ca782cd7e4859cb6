import type { CatalogController, CatalogEntry } from '../entry.ts';

const challenge: Omit<CatalogEntry, 'finalizer'> = {
  project: 'cert-manager',
  // Its pods are labelled app.kubernetes.io/component=controller, but so are those of many other projects.
  controller: {
    description: "cert-manager's controller",
    runs: 'in-cluster',
    workloads: ['*cert-manager', '*cert-manager-controller'],
    namespaces: ['cert-manager'],
  },
  cleansUp: "the solver's DNS record or HTTP resources",
  loss: 'external',
  loses: "A DNS-01 challenge's record stays at the DNS provider.",
};

const externalSecrets: CatalogController = {
  description: 'External Secrets Operator',
  runs: 'in-cluster',
  workloads: ['*external-secrets'],
};

export const secrets: CatalogEntry[] = [
  { finalizer: 'acme.cert-manager.io/finalizer', ...challenge },
  { finalizer: 'finalizer.acme.cert-manager.io', ...challenge },
  {
    finalizer: 'externalsecrets.external-secrets.io/externalsecret-cleanup',
    project: 'External Secrets',
    controller: externalSecrets,
    cleansUp: 'the target, if spec.target.deletionPolicy is Delete',
    loss: 'in-cluster',
    loses: 'The target may stay in the cluster.',
  },
  {
    finalizer: 'externalsecrets.external-secrets.io/ces-*',
    project: 'External Secrets',
    controller: externalSecrets,
    loss: 'unknown',
    advice: 'The suffix names the ClusterExternalSecret that put this finalizer on the namespace.',
  },
  {
    finalizer: 'pushsecret.externalsecrets.io/finalizer',
    project: 'External Secrets',
    controller: externalSecrets,
    cleansUp: 'the value that was pushed to the provider',
    loss: 'external',
    loses: 'The pushed value stays at the provider.',
    releases: [
      {
        setting: { field: 'spec.deletionPolicy', value: 'None' },
        effect: 'Keeps the pushed value and releases the PushSecret.',
      },
    ],
  },
];
