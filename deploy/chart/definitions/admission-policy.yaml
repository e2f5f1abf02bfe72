# The controller makes, changes and deletes the Deployments that a Balancer lists as copies. Whoever writes that list
# must be allowed to do the same, or a Balancer would let them run pods that they could not run themselves.
#
# The whole list is compared, since pointing the original at another Deployment changes every copy. Each check is an
# expression of its own, to stay within the cost limit.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: copies.balancer.x-k8s.io
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
    resourceRules:
    - apiGroups: [balancer.x-k8s.io]
      apiVersions: ["*"]
      operations: [CREATE, UPDATE]
      resources: [balancers]
      scope: "*"
  matchConditions:
  - name: changes-targets-with-copies
    expression: >-
      oldObject == null ? object.spec.targets.exists(t, has(t.copy)) :
      object.spec.targets != oldObject.spec.targets
      && (object.spec.targets.exists(t, has(t.copy)) || oldObject.spec.targets.exists(t, has(t.copy)))
  validations:
  - expression: authorizer.group('apps').resource('deployments').namespace(request.namespace).check('create').allowed()
    message: to change targets that include a copy, you must be allowed to create Deployments in the namespace
    reason: Forbidden
  - expression: authorizer.group('apps').resource('deployments').namespace(request.namespace).check('patch').allowed()
    message: to change targets that include a copy, you must be allowed to patch Deployments in the namespace
    reason: Forbidden
  - expression: authorizer.group('apps').resource('deployments').namespace(request.namespace).check('delete').allowed()
    message: to change targets that include a copy, you must be allowed to delete Deployments in the namespace
    reason: Forbidden
  - expression: authorizer.group('apps').resource('deployments').namespace(request.namespace).check('get').allowed()
    message: to change targets that include a copy, you must be allowed to get Deployments in the namespace
    reason: Forbidden
