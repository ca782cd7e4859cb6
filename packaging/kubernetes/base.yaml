# Resources shared by the monitor and the clean-up job.
apiVersion: v1
kind: Namespace
metadata:
  name: stuckctl
  labels:
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
---
# This role is read-only, but listing Secrets reveals their data. To exclude Secrets, see docs/access.md.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: stuckctl-diagnose
rules:
  - apiGroups: ["*"]
    resources: ["*"]
    verbs: [list]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [get]
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
  - nonResourceURLs: [/metrics]
    verbs: [get]
