import type { CauseArticle } from '../article.ts';

const showNode = 'kubectl get node NODE -o wide';
const forceDeletePod = 'kubectl delete pod POD -n NAMESPACE --grace-period=0 --force';

export const inUse: CauseArticle = {
  title: 'A live object still uses it',
  meaning:
    'A protection finalizer is doing its job. A claim waits for every scheduled pod that names it, finished pods included, and for a snapshot or clone in progress. A volume waits for its claim and its attachments.',
  confirm: [
    {
      text: 'For a claim, read "Used By", and look for a snapshot of it that is not ready.',
      commands: ['kubectl describe pvc CLAIM -n NAMESPACE', 'kubectl get volumesnapshots -n NAMESPACE'],
    },
    {
      text: 'For a volume, read its claim and reclaim policy, and look for its attachments.',
      commands: ['kubectl get pv VOLUME', 'kubectl get volumeattachments'],
    },
  ],
  fixes: [
    {
      risk: 'repair',
      text: 'Under reclaim policy Delete, whatever frees the claim destroys the disk. If the data matters, switch to Retain first, as `--retain-volumes` does. Then let the pod, snapshot or clone finish.',
      commands: [`kubectl patch pv VOLUME -p '{"spec":{"persistentVolumeReclaimPolicy":"Retain"}}'`],
    },
    {
      risk: 'data-loss',
      text: 'Delete what uses it, from the consumer down: pods, pending snapshots and clones, attachments, the claim. Leave the protection finalizer, whose removal frees a volume that is still in use.',
      commands: ['kubectl delete pod POD -n NAMESPACE'],
    },
  ],
};

export const nodeUnreachable: CauseArticle = {
  title: 'It is on a node that is silent or gone',
  meaning:
    'Only the kubelet can confirm that a pod has stopped and its volumes are unmounted, so a pod on a silent node stays even with no finalizers. Neither silence nor a missing Node object shows that the machine is off.',
  confirm: [
    {
      text: "Find the pod's node. It is NotReady or not found, and its Lease no longer renews.",
      commands: [
        'kubectl get pod POD -n NAMESPACE -o wide',
        showNode,
        "kubectl get lease NODE -n kube-node-lease -o jsonpath='{.spec.renewTime}'",
      ],
    },
    { text: 'Check at the provider or console whether the machine is running.' },
  ],
  fixes: [
    {
      risk: 'repair',
      text: 'Bring back the machine, its network or its kubelet, which then finishes the pod.',
    },
    {
      risk: 'data-loss',
      text: 'Once the machine is known to be off, force-delete the pod, or delete the attachment. If it still runs, so do its containers, and a replacement may write to the same data.',
      commands: [forceDeletePod, 'kubectl delete volumeattachment ATTACHMENT'],
    },
    {
      risk: 'data-loss',
      text: 'Or give up every pod and attachment of that machine at once. Remove the taint before the node returns to service.',
      commands: ['kubectl taint node NODE node.kubernetes.io/out-of-service=nodeshutdown:NoExecute'],
    },
  ],
};

export const kubeletError: CauseArticle = {
  title: 'The node is healthy but cannot tear the pod down',
  meaning:
    'The grace period is over and the kubelet is alive, but it cannot stop a container, remove the pod from the network or unmount a volume.',
  confirm: [
    {
      text: 'The node is Ready, and the pod may have events such as FailedKillPod.',
      commands: [showNode, 'kubectl describe pod POD -n NAMESPACE'],
    },
    {
      text: "Unmount errors are often only in the kubelet's log. On the node:",
      commands: ['journalctl -u kubelet --since=-1h'],
    },
  ],
  fixes: [
    {
      risk: 'repair',
      text: "Fix what the error names: the container runtime, the network plugin or the CSI driver's pod on that node. The kubelet keeps retrying.",
    },
    {
      risk: 'data-loss',
      text: 'Force-delete the pod. That removes only the API object; its processes, mounts and address may stay on the node.',
      commands: [forceDeletePod],
    },
  ],
};

export const drainBlocked: CauseArticle = {
  title: 'A disruption budget holds the drain',
  meaning:
    'The controller of a Node, NodeClaim or Machine drains the node before it deletes the instance, and a PodDisruptionBudget allows no eviction of a pod there.',
  confirm: [
    {
      text: 'Find a budget with 0 allowed disruptions that selects a pod on the node.',
      commands: [
        'kubectl get poddisruptionbudgets -A',
        'kubectl get pods -A --field-selector spec.nodeName=NODE --show-labels',
        'kubectl describe poddisruptionbudget BUDGET -n NAMESPACE',
      ],
    },
  ],
  fixes: [
    {
      risk: 'repair',
      text: 'Give the budget room: mend the unready replicas, or add one on another node.',
      commands: ['kubectl scale deployment/WORKLOAD -n NAMESPACE --replicas=COUNT'],
    },
    {
      risk: 'data-loss',
      text: 'Relax the budget, or delete the pod, which bypasses it. Both cause the outage that it was meant to prevent.',
      commands: ['kubectl delete pod POD -n NAMESPACE'],
    },
  ],
};
