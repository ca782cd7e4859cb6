import { cite } from '../cite.ts';
import { destroys } from '../cleanup.ts';
import type { CatalogController, CatalogEntry, ReleaseSwitch } from '../entry.ts';

function gke(finalizer: string, cleansUp: string): CatalogEntry {
  return {
    finalizer,
    project: 'GKE',
    controller: { description: "GKE's load balancer controller", runs: 'outside' },
    cleansUp,
    loss: 'external',
    loses: `Orphans ${cleansUp} in Google Cloud.`,
    sources: cite('kubernetes/ingress-gce', 'pkg/utils/common/finalizer.go'),
  };
}

/** Self-managed clusters on Google Cloud also use this controller's finalizers. */
const cloudController: CatalogController = {
  description: "Google Cloud's cloud-controller-manager",
  runs: 'maybe-outside',
  workloads: ['*cloud-controller-manager*'],
};

const connector = cite(
  'GoogleCloudPlatform/k8s-config-connector',
  'pkg/controller/deletiondefender/controller.go',
  'pkg/controller/tf/controller.go',
);

const abandon: ReleaseSwitch = {
  setting: { annotation: 'cnrm.cloud.google.com/deletion-policy', value: 'abandon' },
  effect: 'Keeps the cloud resource and lets the deletion finish.',
};

const cloudResource = destroys('the Google Cloud resource and any data in it', abandon.setting);

export const google: CatalogEntry[] = [
  {
    ...gke('networking.gke.io/neg-finalizer', 'the network endpoint groups'),
    advice: 'Wait a few minutes first: GKE deletes network endpoint groups periodically.',
    adviceRisk: 'repair',
  },
  gke('networking.gke.io/ingress-finalizer*', 'the HTTP load balancer'),
  {
    ...gke('gke.networking.io/l4-ilb-v1', 'the internal load balancer'),
    controller: cloudController,
    sources: cite('kubernetes/cloud-provider-gcp', 'providers/gce/gce_loadbalancer_internal.go'),
  },
  {
    ...gke('gke.networking.io/l4-netlb-v1', 'the external network load balancer'),
    controller: cloudController,
  },
  gke('gke.networking.io/l4-ilb-*', 'the internal load balancer'),
  gke('gke.networking.io/l4-netlb-*', 'the external network load balancer'),
  {
    finalizer: 'cnrm.cloud.google.com/finalizer',
    project: 'Config Connector',
    controller: {
      description: 'cnrm-controller-manager (one per namespace in namespaced mode)',
      runs: 'in-cluster',
      workloads: ['cnrm-controller-manager*'],
      namespaces: ['cnrm-system'],
    },
    cleansUp: 'the cloud resource',
    cleanup: cloudResource,
    loss: 'external',
    loses: 'The resource is orphaned in Google Cloud.',
    releases: [abandon],
    advice:
      'If the ConfigConnector or ConfigConnectorContext has actuationMode: Paused, unpause it. The cloud resource can then be deleted.',
    adviceRisk: 'data-loss',
    sources: connector,
  },
  {
    finalizer: 'cnrm.cloud.google.com/deletion-defender',
    project: 'Config Connector',
    controller: {
      description: 'cnrm-deletiondefender',
      runs: 'in-cluster',
      workloads: ['cnrm-deletiondefender'],
      namespaces: ['cnrm-system'],
    },
    cleansUp: 'nothing; it keeps the cloud resource from being deleted along with its CRD',
    cleanup: cloudResource,
    loss: 'data',
    loses: 'Removing only this finalizer lets Config Connector delete the cloud resource.',
    releases: [abandon],
    sources: connector,
  },
];
