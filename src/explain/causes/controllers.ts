import type { CauseArticle } from '../article.ts';
import { forceFinalizer, removeFinalizer, restartController, showLogs, showObject } from '../steps.ts';

export const controllerMissing: CauseArticle = {
  title: 'Nothing handles the finalizer any more',
  meaning:
    'A finalizer stays until its controller removes it, and this one has none, usually because the operator was uninstalled before its objects were deleted. Finding no pod is not proof: managed control planes and management clusters run controllers out of sight.',
  confirm: [
    {
      text: 'Read the finalizers. In managedFields, the manager that owns one often hints at its controller.',
      commands: [showObject],
    },
    {
      text: 'Look for the controller, and for its leftovers: a ServiceAccount or binding that no workload uses, or a Lease that stopped renewing. A Lease that still renews means that it is alive somewhere.',
      commands: [
        'kubectl get deployments,statefulsets,daemonsets -A',
        'kubectl get clusterrolebindings,rolebindings -A -o wide',
        'kubectl get leases -A -o custom-columns=NS:.metadata.namespace,LEASE:.metadata.name,RENEWED:.spec.renewTime',
      ],
    },
  ],
  fixes: [
    {
      risk: 'repair',
      text: 'Run the controller again, so that it can clean up. Nothing can be created in a terminating namespace, so install it in a live one.',
    },
    {
      risk: 'skip-cleanup',
      text: 'Remove that one finalizer. Whatever it would have cleaned up may leak. If it guards data, the level is data-loss.',
      commands: [removeFinalizer],
    },
  ],
};

export const controllerDown: CauseArticle = {
  title: 'Its controller exists but does not run',
  meaning:
    "The controller is scaled to zero, crashes, cannot pull its image, cannot be scheduled, or has a dead leader. For Kubernetes' own finalizers, that controller is usually kube-controller-manager. The deletion finishes once it runs again.",
  confirm: [
    {
      text: 'Check its replicas, the state of its pods and the log of the last crash.',
      commands: [
        'kubectl get deployments,statefulsets,daemonsets,pods -n CONTROLLER_NAMESPACE',
        'kubectl describe pod POD -n CONTROLLER_NAMESPACE',
        'kubectl logs POD -n CONTROLLER_NAMESPACE --previous',
      ],
    },
    {
      text: "Read its Lease twice, some seconds apart; a live leader advances renewTime. The control plane's is kube-controller-manager in kube-system.",
      commands: ["kubectl get lease LEASE -n CONTROLLER_NAMESPACE -o jsonpath='{.spec.renewTime}'"],
    },
  ],
  fixes: [
    {
      risk: 'repair',
      text: 'Scale it up, if it has no replicas.',
      commands: ['kubectl scale deployment/CONTROLLER -n CONTROLLER_NAMESPACE --replicas=1'],
    },
    {
      risk: 'repair',
      text: 'Fix the image, configuration or scheduling problem that its pod reports, or restart a hung leader.',
      commands: [restartController],
    },
    forceFinalizer,
  ],
};

export const rbacGap: CauseArticle = {
  title: 'Its controller is denied something',
  meaning:
    'The controller runs, but may not remove the finalizer or perform a step of its cleanup, or its ServiceAccount is gone. Removing a finalizer takes patch or update on the resource itself; a rule for its finalizers subresource is not enough.',
  confirm: [
    {
      text: 'Search its log for "forbidden" and "Unauthorized". A denial names the verb and resource, which may be another one than is stuck.',
      commands: [showLogs],
    },
    {
      text: 'Ask the API server, and check that the account exists: the answer can be yes for a deleted one.',
      commands: [
        'kubectl auth can-i VERB TYPE -n NAMESPACE --as=system:serviceaccount:CONTROLLER_NAMESPACE:ACCOUNT',
        'kubectl get serviceaccount ACCOUNT -n CONTROLLER_NAMESPACE',
      ],
    },
  ],
  fixes: [
    {
      risk: 'repair',
      text: 'Grant the missing right, and delete the grant once the object is gone. No RoleBinding can be created in a terminating namespace; a ClusterRoleBinding can, but applies everywhere. With `--yes`, stuckctl grants only if `--allow-grants` is given too.',
      commands: [
        'kubectl create clusterrole GRANT --verb=VERB --resource=TYPE',
        'kubectl create rolebinding GRANT -n NAMESPACE --clusterrole=GRANT --serviceaccount=CONTROLLER_NAMESPACE:ACCOUNT',
      ],
    },
    {
      risk: 'repair',
      text: 'Recreate a deleted ServiceAccount, then restart the controller, because its old token stays invalid.',
      commands: ['kubectl create serviceaccount ACCOUNT -n CONTROLLER_NAMESPACE', restartController],
    },
    forceFinalizer,
  ],
};

export const controllerIgnoring: CauseArticle = {
  title: 'Its controller runs but does not cover it',
  meaning:
    'The controller is healthy but never looks at this object. It watches other namespaces, another class or other labels, or an upgrade retired the name of the finalizer.',
  confirm: [
    {
      text: "Compare the controller's arguments and environment, such as WATCH_NAMESPACE, with the object's namespace, class and labels. Compare the finalizer with that of a newer object of the same kind.",
      commands: ['kubectl get deployment CONTROLLER -n CONTROLLER_NAMESPACE -o yaml', showObject],
    },
    { text: 'Check that its log mentions other objects, but not this one.', commands: [showLogs] },
  ],
  fixes: [
    {
      risk: 'repair',
      text: 'Bring the object back into its scope: widen what the controller watches, or restore the class or label. For a retired finalizer, follow the upgrade notes of the project.',
    },
    forceFinalizer,
  ],
};

export const staleCache: CauseArticle = {
  title: 'A cache disagrees with etcd',
  meaning:
    "A controller waits on something that no longer exists. After etcd is restored under a running API server, that server's cache keeps objects that etcd does not have; this can be proven. A controller can also miss an event in its own cache; that can only be suspected.",
  confirm: [
    {
      text: 'List the suspect by name from the cache, then from etcd at the resourceVersion of that first list. A different object, or "Too large resource version" or "future revision", proves a stale cache; 410 proves nothing. Each API server has its own cache, so repeat it. This is for a pod:',
      commands: [
        "kubectl get --raw '/api/v1/namespaces/NAMESPACE/pods?fieldSelector=metadata.name%3DPOD&resourceVersion=0'",
        "kubectl get --raw '/api/v1/namespaces/NAMESPACE/pods?fieldSelector=metadata.name%3DPOD&resourceVersion=REVISION&resourceVersionMatch=Exact'",
      ],
    },
    {
      text: "If both agree, suspect the controller's own cache, but only once RBAC and admission are ruled out.",
    },
  ],
  fixes: [
    {
      risk: 'repair',
      text: 'Wake the controller with a write. This helps only if it missed an event of this very object.',
      commands: ['kubectl annotate TYPE NAME -n NAMESPACE --overwrite example.com/wake="$(date +%s)"'],
    },
    {
      risk: 'repair',
      text: 'Restart every API server if the proof held, and only then kube-controller-manager, CSI sidecars and other controllers. Strip nothing: a pod that etcd forgot may still be running. This frees claims, so first switch to Retain any volume whose data matters.',
    },
    {
      risk: 'repair',
      text: 'Where the control plane cannot be restarted, create and then delete an unschedulable pod with the name of the one that lingers. That evicts this one pod from the caches, once they take writes again.',
    },
  ],
};
