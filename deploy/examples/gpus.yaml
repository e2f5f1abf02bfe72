# One model on three kinds of GPU, best first. The total counts what the replicas are worth. The node label is
# Karpenter's on AWS; use your own cluster's.
apiVersion: balancer.x-k8s.io/v1alpha1
kind: Balancer
metadata:
  name: model
spec:
  replicas: 24
  selector:
    matchLabels: {app: model}
  policy:
    policyName: priority
    priorities:
      targetOrder: [h100, a100, l4]
    fallback:
      startupTimeoutSeconds: 300
  targets:
  - name: h100
    units: 4
    scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: model-h100}
  - name: a100
    units: 2
    scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: model-a100}
  - name: l4
    units: 1
    scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: model-l4}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: model-h100
spec:
  selector:
    matchLabels: {app: model, gpu: h100}
  template:
    metadata:
      labels: {app: model, gpu: h100}
    spec:
      nodeSelector: {karpenter.k8s.aws/instance-gpu-name: h100}
      containers:
      - name: model
        image: nginx:stable
        resources:
          limits: {nvidia.com/gpu: 1}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: model-a100
spec:
  selector:
    matchLabels: {app: model, gpu: a100}
  template:
    metadata:
      labels: {app: model, gpu: a100}
    spec:
      nodeSelector: {karpenter.k8s.aws/instance-gpu-name: a100}
      containers:
      - name: model
        image: nginx:stable
        resources:
          limits: {nvidia.com/gpu: 1}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: model-l4
spec:
  selector:
    matchLabels: {app: model, gpu: l4}
  template:
    metadata:
      labels: {app: model, gpu: l4}
    spec:
      nodeSelector: {karpenter.k8s.aws/instance-gpu-name: l4}
      containers:
      - name: model
        image: nginx:stable
        resources:
          limits: {nvidia.com/gpu: 1}
