# One Deployment, and copies of it in three zones. Edit only the Deployment: each release reaches its one pod first, and
# then one zone at a time. `ballast adopt` writes such a Balancer. Ballast must be installed with copies.enabled=true.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: checkout
spec:
  selector:
    matchLabels: {app: checkout}
  template:
    metadata:
      labels: {app: checkout}
    spec:
      containers:
      - name: main
        image: registry.k8s.io/pause:3.10
---
apiVersion: balancer.x-k8s.io/v1alpha1
kind: Balancer
metadata:
  name: checkout
spec:
  replicas: 10
  selector:
    matchLabels: {app: checkout}
  policy:
    policyName: proportional
    proportions:
      targetProportions: {a: 1, b: 1, c: 1}
    fallback:
      startupTimeoutSeconds: 120
  targets:
  - name: original
    scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: checkout}
    standby: true
    minReplicas: 1
  - name: a
    copy: {of: original, nodeSelector: {topology.kubernetes.io/zone: zone-a}}
  - name: b
    copy: {of: original, nodeSelector: {topology.kubernetes.io/zone: zone-b}}
  - name: c
    copy: {of: original, nodeSelector: {topology.kubernetes.io/zone: zone-c}}
