# Enforces admission-policy.yaml in every namespace.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: copies.balancer.x-k8s.io
spec:
  policyName: copies.balancer.x-k8s.io
  validationActions: [Deny]
