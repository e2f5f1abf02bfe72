# One model on three kinds of GPU, best first. The total counts what the replicas are worth. The node label is
# Karpenter's on AWS; use your own cluster's.
apiVersion: balancer.x-k8s.io/v1alpha1
kind: Balancer
metadata:
  name: llm
spec:
  replicas: 24
  selector:
    matchLabels: {app: llm}
  policy:
    policyName: priority
    priorities:
      targetOrder: [h100, a100, l4]
    fallback:
      startupTimeoutSeconds: 300
  targets:
  - name: h100
    units: 4
    scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: llm-h100}
  - name: a100
    units: 2
    scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: llm-a100}
  - name: l4
    units: 1
    scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: llm-l4}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: llm-h100
spec:
  selector:
    matchLabels: {app: llm, gpu: h100}
  template:
    metadata:
      labels: {app: llm, gpu: h100}
    spec:
      nodeSelector: {karpenter.k8s.aws/instance-gpu-name: h100}
      containers:
      - name: llm
        image: nginx:stable
        resources:
          limits: {nvidia.com/gpu: 1}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: llm-a100
spec:
  selector:
    matchLabels: {app: llm, gpu: a100}
  template:
    metadata:
      labels: {app: llm, gpu: a100}
    spec:
      nodeSelector: {karpenter.k8s.aws/instance-gpu-name: a100}
      containers:
      - name: llm
        image: nginx:stable
        resources:
          limits: {nvidia.com/gpu: 1}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: llm-l4
spec:
  selector:
    matchLabels: {app: llm, gpu: l4}
  template:
    metadata:
      labels: {app: llm, gpu: l4}
    spec:
      nodeSelector: {karpenter.k8s.aws/instance-gpu-name: l4}
      containers:
      - name: llm
        image: nginx:stable
        resources:
          limits: {nvidia.com/gpu: 1}
