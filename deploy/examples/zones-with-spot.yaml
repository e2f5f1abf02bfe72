# Thirty replicas, ten in each zone, of which seven are on spot. A lost spot pool is covered in its own zone.
# Each target's zone is read from its Deployment's nodeSelector.
apiVersion: balancer.x-k8s.io/v1alpha1
kind: Balancer
metadata:
  name: store
spec:
  replicas: 30
  selector:
    matchLabels: {app: store}
  policy:
    policyName: proportional
    groupBy: topology.kubernetes.io/zone
    proportions:
      targetProportions: {a-spot: 7, a-on-demand: 3, b-spot: 7, b-on-demand: 3, c-spot: 7, c-on-demand: 3}
    fallback:
      startupTimeoutSeconds: 60
  targets:
  - name: a-spot
    scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: store-a-spot}
  - name: a-on-demand
    scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: store-a-on-demand}
  - name: b-spot
    scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: store-b-spot}
  - name: b-on-demand
    scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: store-b-on-demand}
  - name: c-spot
    scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: store-c-spot}
  - name: c-on-demand
    scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: store-c-on-demand}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: store-a-spot
spec:
  selector:
    matchLabels: {app: store, pool: a-spot}
  template:
    metadata:
      labels: {app: store, pool: a-spot}
    spec:
      nodeSelector: {topology.kubernetes.io/zone: zone-a, karpenter.sh/capacity-type: spot}
      containers:
      - {name: store, image: 'nginx:stable'}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: store-a-on-demand
spec:
  selector:
    matchLabels: {app: store, pool: a-on-demand}
  template:
    metadata:
      labels: {app: store, pool: a-on-demand}
    spec:
      nodeSelector: {topology.kubernetes.io/zone: zone-a, karpenter.sh/capacity-type: on-demand}
      containers:
      - {name: store, image: 'nginx:stable'}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: store-b-spot
spec:
  selector:
    matchLabels: {app: store, pool: b-spot}
  template:
    metadata:
      labels: {app: store, pool: b-spot}
    spec:
      nodeSelector: {topology.kubernetes.io/zone: zone-b, karpenter.sh/capacity-type: spot}
      containers:
      - {name: store, image: 'nginx:stable'}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: store-b-on-demand
spec:
  selector:
    matchLabels: {app: store, pool: b-on-demand}
  template:
    metadata:
      labels: {app: store, pool: b-on-demand}
    spec:
      nodeSelector: {topology.kubernetes.io/zone: zone-b, karpenter.sh/capacity-type: on-demand}
      containers:
      - {name: store, image: 'nginx:stable'}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: store-c-spot
spec:
  selector:
    matchLabels: {app: store, pool: c-spot}
  template:
    metadata:
      labels: {app: store, pool: c-spot}
    spec:
      nodeSelector: {topology.kubernetes.io/zone: zone-c, karpenter.sh/capacity-type: spot}
      containers:
      - {name: store, image: 'nginx:stable'}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: store-c-on-demand
spec:
  selector:
    matchLabels: {app: store, pool: c-on-demand}
  template:
    metadata:
      labels: {app: store, pool: c-on-demand}
    spec:
      nodeSelector: {topology.kubernetes.io/zone: zone-c, karpenter.sh/capacity-type: on-demand}
      containers:
      - {name: store, image: 'nginx:stable'}
