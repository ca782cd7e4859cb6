// Data for the attribution rules about well-known programs that are not the controller of a stuck object.

/** A general tool: it may have write access to everything, but removes only its own project's finalizers. */
export interface GeneralTool {
  name: string;
  /** The end of an image's repository. */
  images: string[];
  /** Values of the label app.kubernetes.io/part-of. */
  partOf?: string[];
  /** Substrings of the label keys, annotation keys and field managers on the objects that the tool syncs. */
  marks?: string[];
  /** The tool keeps one watch open on every type that it is allowed to watch. */
  watchesAll?: true;
}

export const generalTools: readonly GeneralTool[] = [
  { name: 'Argo CD', images: ['argoproj/argocd'], partOf: ['argocd'], marks: ['argocd'], watchesAll: true },
  {
    name: 'Flux',
    images: ['fluxcd/kustomize-controller', 'fluxcd/helm-controller'],
    marks: ['fluxcd.io', 'kustomize-controller', 'helm-controller'],
  },
  { name: 'Fleet', images: ['rancher/fleet-agent'], marks: ['fleet.cattle.io', 'objectset.rio'] },
  { name: 'the addon manager', images: ['kube-addon-manager'], marks: ['addonmanager.kubernetes.io'] },
  { name: 'Velero', images: ['velero/velero'] },
  { name: 'Headlamp', images: ['headlamp-k8s/headlamp'] },
  { name: 'the Kubernetes Dashboard', images: ['kubernetesui/dashboard', 'kubernetesui/dashboard-api'] },
  { name: 'Gatekeeper', images: ['openpolicyagent/gatekeeper'] },
  { name: 'Operator Lifecycle Manager', images: ['operator-framework/olm'] },
];

/** Field managers of clients that apply manifests. They own the finalizers in a manifest, but never remove them. */
export const clientFieldManagers = [
  'kubectl*',
  'oc',
  'helm',
  'stuckctl',
  'curl',
  'k9s',
  'terraform*',
  'pulumi*',
  'before-first-apply',
];

/** The field managers and event reporters of Kubernetes itself. */
export const kubernetesComponents = [
  'kube-apiserver',
  'kube-controller-manager',
  'kubelet',
  'default-scheduler',
  'garbage-collector*',
  'node-controller',
  'taint-*',
];

/** Default program names from scaffolds and client libraries. Many programs share these. */
export const genericProgramNames = [
  ...['', 'unknown', 'manager', 'main', 'app', 'operator', 'controller', 'controller-manager', 'provider'],
  ...['kopf', 'ansible-operator', 'helm-operator', 'shell-operator', 'fabric8-kubernetes-client', 'okhttp'],
  ...['openapi-generator', 'go-http-client', 'python-*', 'node', 'node-fetch', 'undici', 'axios', 'mozilla'],
];

/** Commands that only start another program, and so do not reveal that program's name. */
export const launcherCommands = [
  'sh',
  'bash',
  '*.sh',
  '*entrypoint*',
  'env',
  'tini',
  'dumb-init',
  'python*',
  'java',
  'node',
];

/** Sidecar containers that are never the controller, so their logs can be skipped. */
export const ignoredSidecars = [
  'kube-rbac-proxy',
  'istio-proxy',
  'linkerd-proxy',
  'liveness-probe',
  'oauth-proxy',
  'vault-agent',
];
