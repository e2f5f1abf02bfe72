# docs/reference/chart.md explains each value.

image:
  # No image is published. Build one with `make image`, push it, and name it here.
  repository: ballast
  # Empty means the chart's appVersion.
  tag: ""
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

crds:
  # One release in a cluster installs and upgrades the CRDs. No release ever deletes them.
  install: true

copies:
  # Let Ballast make, change and delete Deployments, which targets that are copies need.
  enabled: false

# Serve only this namespace, with no cluster-wide permission.
watchNamespace: ""
# With watchNamespace, still add the ClusterRole that CapacityPools need.
poolAccess: false
# The same for Evacuations.
evacuationAccess: false
# With watchNamespace, still add the ClusterRole that lets Ballast see drains and lost nodes.
nodeAccess: false
# Serve only the Balancers with these labels, such as "shard=a".
selector: ""
# Empty means the release's full name, so each part of a split cluster elects its own leader.
leaseName: ""
# Kinds to scale besides Deployments, StatefulSets and ReplicaSets.
extraTargets: []
# - {apiGroup: argoproj.io, resource: rollouts}

logLevel: info
logFormat: json
metricsPort: 8080
extraArgs: []
env: []

replicas: 2
resources:
  requests: {cpu: 100m, memory: 128Mi}
  limits: {memory: 1Gi}
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  seccompProfile: {type: RuntimeDefault}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
# Empty means system-cluster-critical in kube-system, and none elsewhere.
priorityClassName: ""
# The node labels to spread the replicas over, so that the standby outlives the leader's zone.
spreadOver: [topology.kubernetes.io/zone, kubernetes.io/hostname]
nodeSelector: {kubernetes.io/os: linux}
tolerations: []
affinity: {}
podLabels: {}
podAnnotations: {}
podDisruptionBudget:
  enabled: true

# These two need the Prometheus Operator. Their labels are what your Prometheus selects by.
serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}
prometheusRule:
  enabled: false
  # Where your team reads docs/runbook.md. Each alert links to its entry there.
  runbookUrl: docs/runbook.md
  labels: {}
# A ConfigMap for Grafana's dashboard sidecar.
dashboard:
  enabled: false
  labels: {grafana_dashboard: "1"}
