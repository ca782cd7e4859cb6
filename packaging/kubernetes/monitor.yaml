# Scans every five minutes, and serves metrics. Needs base.yaml and an image that you build.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: stuckctl-monitor
  namespace: stuckctl
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: stuckctl-monitor
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: stuckctl-diagnose
subjects:
  - kind: ServiceAccount
    name: stuckctl-monitor
    namespace: stuckctl
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: stuckctl-monitor
  namespace: stuckctl
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: stuckctl-monitor
  template:
    metadata:
      labels:
        app.kubernetes.io/name: stuckctl-monitor
    spec:
      serviceAccountName: stuckctl-monitor
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: stuckctl
          image: stuckctl:0.1.0
          args: [monitor, "--listen=:9464", --interval=5m]
          ports:
            - name: metrics
              containerPort: 9464
          livenessProbe:
            httpGet:
              path: /healthz
              port: metrics
            # A scan of a large cluster keeps the process busy for seconds at a time.
            timeoutSeconds: 10
            periodSeconds: 30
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
---
apiVersion: v1
kind: Service
metadata:
  name: stuckctl-monitor
  namespace: stuckctl
  labels:
    app.kubernetes.io/name: stuckctl-monitor
spec:
  selector:
    app.kubernetes.io/name: stuckctl-monitor
  ports:
    - name: metrics
      port: 9464
      targetPort: metrics
