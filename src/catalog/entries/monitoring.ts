import { cite } from '../cite.ts';
import type { CatalogEntry } from '../entry.ts';

const victoriaMetrics: Omit<CatalogEntry, 'loss'> = {
  finalizer: 'apps.victoriametrics.com/finalizer',
  project: 'VictoriaMetrics',
  controller: {
    description: 'the VictoriaMetrics operator',
    runs: 'in-cluster',
    workloads: ['*victoria-metrics-operator', 'vm-operator'],
  },
  sources: cite('VictoriaMetrics/operator', 'internal/controller/operator/factory/finalize/vmsingle.go'),
};

export const monitoring: CatalogEntry[] = [
  {
    finalizer: 'monitoring.coreos.com/status-cleanup',
    project: 'Prometheus Operator',
    controller: {
      description: 'Prometheus Operator',
      runs: 'in-cluster',
      workloads: ['*prometheus-operator', '*kube-prometheus*-operator'],
    },
    cleansUp: 'its entries in the status of configuration resources',
    loss: 'in-cluster',
    loses: 'Configuration resources keep outdated status entries.',
    sources: cite('prometheus-operator/prometheus-operator', 'pkg/operator/finalizer.go'),
  },
  {
    ...victoriaMetrics,
    cleansUp: 'its RBAC objects, and the same finalizer on the objects that it created',
    loss: 'in-cluster',
    loses: 'RBAC objects may be orphaned, and the objects created for this resource keep the same finalizer.',
  },
  {
    ...victoriaMetrics,
    kinds: ['VMSingle', 'VLSingle', 'VTSingle', 'VLogs', 'PersistentVolumeClaim'],
    cleansUp:
      "the same finalizer on the objects that it created, and the PVC's owner reference so that the PVC is kept",
    loss: 'data',
    loses: 'The PVC with the stored data is garbage-collected instead of kept.',
  },
];
