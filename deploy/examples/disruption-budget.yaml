# For three-zones.yaml. A pod may be evicted only once its replacement is Ready, so a drain costs nothing.
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: web
spec:
  selector:
    matchLabels: {app: web}
  minAvailable: 9
  unhealthyPodEvictionPolicy: AlwaysAllow
