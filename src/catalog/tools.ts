// What is known of programs that are nobody's controller, as data for the rules.

/** A workload that may write to everything, and removes no finalizers but its own project's. */
export interface Tool {
  name: string;
  /** The end of an image's repository. */
  images: string[];
  /** Values of the label app.kubernetes.io/part-of. */
  partOf?: string[];
  /** Parts of the label keys, annotation keys and field managers that it leaves on what it keeps in sync. */
  marks?: string[];
  /** It keeps one watch open on every type that it may watch. */
  watchesAll?: true;
}

export const tools: readonly Tool[] = [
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

/** Field managers of clients that apply manifests, and so own the finalizers in them without ever removing one. */
export const clients = [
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
export const components = [
  'kube-apiserver',
  'kube-controller-manager',
  'kubelet',
  'default-scheduler',
  'garbage-collector*',
  'node-controller',
  'taint-*',
];

/** What a scaffold or a client library calls a program unless it is told otherwise. Many programs share these. */
export const defaultNames = [
  ...['', 'unknown', 'manager', 'main', 'app', 'operator', 'controller', 'controller-manager', 'provider'],
  ...['kopf', 'ansible-operator', 'helm-operator', 'shell-operator', 'fabric8-kubernetes-client', 'okhttp'],
  ...['openapi-generator', 'go-http-client', 'python-*', 'node', 'node-fetch', 'undici', 'axios', 'mozilla'],
];

/** Commands that start another program, and so say nothing of its name. */
export const launchers = [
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

/** Containers whose log is never a controller's. */
export const sidecars = [
  'kube-rbac-proxy',
  'istio-proxy',
  'linkerd-proxy',
  'liveness-probe',
  'oauth-proxy',
  'vault-agent',
];
