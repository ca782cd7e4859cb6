# Every hour, applies repair-level fixes to stuck namespaces that are labelled stuckctl.io/clean-up=true.
# Needs base.yaml and an image that you build. To allow removing finalizers, see docs/automation.md.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: stuckctl-clean-up
  namespace: stuckctl
---
# Treat this as an admin role: anyone who can patch a workload can run code as its ServiceAccount.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: stuckctl-unblock
rules:
  - apiGroups: [apps]
    resources: [deployments, statefulsets, daemonsets]
    verbs: [get, patch]
  - apiGroups: [apps]
    resources: [deployments/scale, statefulsets/scale]
    verbs: [patch]
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get, patch]
  # List the API groups of the objects that get stuck.
  - apiGroups: [widgets.example.com]
    resources: ["*"]
    verbs: [get, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: stuckctl-clean-up-diagnose
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: stuckctl-diagnose
subjects:
  - kind: ServiceAccount
    name: stuckctl-clean-up
    namespace: stuckctl
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: stuckctl-clean-up-unblock
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: stuckctl-unblock
subjects:
  - kind: ServiceAccount
    name: stuckctl-clean-up
    namespace: stuckctl
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: stuckctl-clean-up
  namespace: stuckctl
spec:
  schedule: "17 * * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 0
      activeDeadlineSeconds: 900
      template:
        spec:
          serviceAccountName: stuckctl-clean-up
          restartPolicy: Never
          securityContext:
            runAsNonRoot: true
            runAsUser: 65532
            runAsGroup: 65532
            seccompProfile:
              type: RuntimeDefault
            fsGroup: 65532
          containers:
            - name: stuckctl
              image: stuckctl:0.1.0
              args:
                - unblock
                - namespaces
                - --selector=stuckctl.io/clean-up=true
                - --stuck-after=15m
                - --yes
                - --max-risk=repair
                - --max-changes=20
                - --reason=scheduled clean-up
              env:
                - name: XDG_STATE_HOME
                  value: /state
              volumeMounts:
                - name: state
                  mountPath: /state
              resources:
                requests:
                  cpu: 50m
                  memory: 256Mi
                limits:
                  memory: 1Gi
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities:
                  drop: [ALL]
          volumes:
            # The journal is deleted with the pod. Use a PVC before you allow steps that need backups.
            - name: state
              emptyDir: {}
