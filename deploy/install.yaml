# Rendered from deploy/chart by `make manifests`; do not edit. Name your image as docs/guides/install.md shows.
# The CRDs are in deploy/crds and not here, so that `kubectl delete -f` on this file leaves every Balancer alone.
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: ballast
  namespace: "kube-system"
  labels:
    app.kubernetes.io/name: ballast
    app.kubernetes.io/instance: "ballast"
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: ballast
      app.kubernetes.io/instance: "ballast"
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: ballast
  namespace: "kube-system"
  labels:
    app.kubernetes.io/name: ballast
    app.kubernetes.io/instance: "ballast"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ballast
  labels:
    app.kubernetes.io/name: ballast
    app.kubernetes.io/instance: "ballast"
rules:
# The patch sets spec.replicas where it was left out.
- apiGroups: [balancer.x-k8s.io]
  resources: [balancers]
  verbs: [list, watch, patch]
- apiGroups: [balancer.x-k8s.io]
  resources: [balancers/status]
  verbs: [update]
- apiGroups: [""]
  resources: [pods]
  verbs: [list, watch]
- apiGroups: [""]
  resources: [events]
  verbs: [create, patch]
- apiGroups: [apps]
  resources: [deployments, statefulsets, replicasets]
  verbs: [list, watch]
- apiGroups: [apps]
  resources: [deployments/scale, statefulsets/scale, replicasets/scale]
  verbs: [get, update]
- apiGroups: [policy]
  resources: [poddisruptionbudgets]
  verbs: [list, watch]
# To have a budget counted again after a shrink that dropped no pod.
- apiGroups: [policy]
  resources: [poddisruptionbudgets/status]
  verbs: [patch]
# Watched only once a Balancer has copies or units, to warn of an HPA that would misjudge it.
- apiGroups: [autoscaling]
  resources: [horizontalpodautoscalers]
  verbs: [list, watch]
- apiGroups: [""]
  resources: [nodes]
  verbs: [list, watch]
- apiGroups: [balancer.x-k8s.io]
  resources: [capacitypools]
  verbs: [list, watch]
- apiGroups: [balancer.x-k8s.io]
  resources: [capacitypools/status]
  verbs: [patch]
- apiGroups: [balancer.x-k8s.io]
  resources: [evacuations]
  verbs: [list, watch]
- apiGroups: [balancer.x-k8s.io]
  resources: [evacuations/status]
  verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: ballast
  labels:
    app.kubernetes.io/name: ballast
    app.kubernetes.io/instance: "ballast"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: ballast}
subjects:
- {kind: ServiceAccount, name: ballast, namespace: "kube-system"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: ballast-lease
  namespace: "kube-system"
  labels:
    app.kubernetes.io/name: ballast
    app.kubernetes.io/instance: "ballast"
rules:
# RBAC cannot limit a create to one name.
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: ["ballast"]
  verbs: [get, list, watch, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: ballast-lease
  namespace: "kube-system"
  labels:
    app.kubernetes.io/name: ballast
    app.kubernetes.io/instance: "ballast"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: ballast-lease}
subjects:
- {kind: ServiceAccount, name: ballast, namespace: "kube-system"}
---
apiVersion: v1
kind: Service
metadata:
  name: ballast
  namespace: "kube-system"
  labels:
    app.kubernetes.io/name: ballast
    app.kubernetes.io/instance: "ballast"
spec:
  clusterIP: None
  # An instance with a stale view is unready, and must still be scraped.
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: ballast
    app.kubernetes.io/instance: "ballast"
  ports:
  - {name: metrics, port: 8080, targetPort: metrics}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: ballast
  namespace: "kube-system"
  labels:
    app.kubernetes.io/name: ballast
    app.kubernetes.io/instance: "ballast"
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels:
      app.kubernetes.io/name: ballast
      app.kubernetes.io/instance: "ballast"
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: ballast
        app.kubernetes.io/name: ballast
    spec:
      serviceAccountName: ballast
      priorityClassName: "system-cluster-critical"
      containers:
      - name: ballast
        image: "ballast:0.2.0"
        imagePullPolicy: IfNotPresent
        args:
        - run
        - --leader-elect
        - --leader-elect-resource-name=ballast
        - --leader-elect-resource-namespace=kube-system
        - --metrics-bind-address=:8080
        - --log-level=info
        - --log-format=json
        ports:
        - {name: metrics, containerPort: 8080}
        livenessProbe:
          httpGet: {path: /healthz, port: metrics}
          timeoutSeconds: 5
          failureThreshold: 6
        readinessProbe:
          httpGet: {path: /readyz, port: metrics}
          timeoutSeconds: 5
          periodSeconds: 5
        terminationMessagePolicy: FallbackToLogsOnError
        resources:
          limits:
            memory: 1Gi
          requests:
            cpu: 100m
            memory: 128Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
      securityContext:
        runAsGroup: 65532
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
      - topologyKey: "topology.kubernetes.io/zone"
        maxSkew: 1
        whenUnsatisfiable: ScheduleAnyway
        matchLabelKeys: [pod-template-hash]
        labelSelector:
          matchLabels:
            app.kubernetes.io/name: ballast
            app.kubernetes.io/instance: "ballast"
      - topologyKey: "kubernetes.io/hostname"
        maxSkew: 1
        whenUnsatisfiable: ScheduleAnyway
        matchLabelKeys: [pod-template-hash]
        labelSelector:
          matchLabels:
            app.kubernetes.io/name: ballast
            app.kubernetes.io/instance: "ballast"
      nodeSelector:
        kubernetes.io/os: linux
