apiVersion: v2
name: ballast
description: Spreads a Kubernetes service's replicas over several workloads, and covers for those that do not start
type: application
version: 0.2.0
appVersion: 0.2.0
kubeVersion: '>=1.30.0-0'
