# Runs on whichever spot pools are worth their risk, with one replica always on demand. The node labels are Karpenter's
# and the prices are made up; use your own.
apiVersion: balancer.x-k8s.io/v1alpha1
kind: Balancer
metadata:
  name: model
spec:
  replicas: 4
  selector:
    matchLabels: {app: model}
  policy:
    policyName: cheapest
    fallback:
      startupTimeoutSeconds: 120
  targets:
  - name: spot-a
    scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: model-spot-a}
    cost: 1
    interruptible: true
  - name: spot-b
    scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: model-spot-b}
    cost: 1
    interruptible: true
  - name: spot-c
    scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: model-spot-c}
    cost: 1
    interruptible: true
  - name: on-demand
    scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: model-on-demand}
    cost: 3
    minReplicas: 1
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: model-spot-a
spec:
  selector:
    matchLabels: {app: model, pool: spot-a}
  template:
    metadata:
      labels: {app: model, pool: spot-a}
    spec:
      nodeSelector: {karpenter.sh/capacity-type: spot, topology.kubernetes.io/zone: zone-a}
      containers:
      - name: model
        image: nginx:stable
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: model-spot-b
spec:
  selector:
    matchLabels: {app: model, pool: spot-b}
  template:
    metadata:
      labels: {app: model, pool: spot-b}
    spec:
      nodeSelector: {karpenter.sh/capacity-type: spot, topology.kubernetes.io/zone: zone-b}
      containers:
      - name: model
        image: nginx:stable
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: model-spot-c
spec:
  selector:
    matchLabels: {app: model, pool: spot-c}
  template:
    metadata:
      labels: {app: model, pool: spot-c}
    spec:
      nodeSelector: {karpenter.sh/capacity-type: spot, topology.kubernetes.io/zone: zone-c}
      containers:
      - name: model
        image: nginx:stable
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: model-on-demand
spec:
  selector:
    matchLabels: {app: model, pool: on-demand}
  template:
    metadata:
      labels: {app: model, pool: on-demand}
    spec:
      nodeSelector: {karpenter.sh/capacity-type: on-demand}
      containers:
      - name: model
        image: nginx:stable
