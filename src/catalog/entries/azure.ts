import { cite } from '../cite.ts';
import { destroys } from '../cleanup.ts';
import type { CatalogEntry, Setting } from '../entry.ts';

const policy = (value: string): Setting => ({
  annotation: 'serviceoperator.azure.com/reconcile-policy',
  value,
});

export const azure: CatalogEntry[] = [
  {
    finalizer: 'serviceoperator.azure.com/finalizer',
    project: 'Azure Service Operator',
    controller: {
      description: 'Azure Service Operator',
      runs: 'in-cluster',
      workloads: ['azureserviceoperator-controller-manager'],
      namespaces: ['azureserviceoperator-system'],
    },
    cleansUp: 'the Azure resource',
    cleanup: destroys('the Azure resource and any data in it', policy('detach-on-delete'), policy('skip')),
    loss: 'external',
    loses: 'The resource is orphaned in Azure.',
    releases: [
      {
        setting: policy('detach-on-delete'),
        effect: 'Keeps the Azure resource and lets the deletion finish. The value skip does the same.',
      },
    ],
    sources: cite('Azure/azure-service-operator', 'docs/hugo/content/guide/annotations.md'),
  },
];
