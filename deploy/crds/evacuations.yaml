apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: evacuations.balancer.x-k8s.io
spec:
  group: balancer.x-k8s.io
  names:
    kind: Evacuation
    listKind: EvacuationList
    plural: evacuations
    singular: evacuation
  scope: Cluster
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - {name: Status, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].reason'}
    - {name: Targets, type: integer, jsonPath: .status.targets}
    - {name: Moved, type: integer, jsonPath: .status.movedReplicas}
    - {name: Remaining, type: integer, jsonPath: .status.remainingReplicas}
    - {name: Expires, type: string, jsonPath: .spec.expires}
    - {name: Reason, type: string, jsonPath: .spec.reason}
    - {name: Message, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].message', priority: 1}
    - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
    schema:
      openAPIV3Schema:
        description: >-
          While an Evacuation exists, the Balancers' targets that it matches run only the replicas that no other target
          can. Their pods are released as replacements turn Ready.
        type: object
        required: [spec]
        properties:
          apiVersion:
            description: The API group and version, balancer.x-k8s.io/v1alpha1.
            type: string
          kind:
            description: Always Evacuation.
            type: string
          metadata:
            type: object
          spec:
            description: Which targets to empty, why, and until when.
            type: object
            required: [targets]
            properties:
              targets:
                description: >-
                  Matches targets by their labels, which are a target's labels field over the nodeSelector and the
                  single-valued required node affinity of its workload. It must not be empty.
                type: object
                x-kubernetes-map-type: atomic
                x-kubernetes-validations:
                - rule: >-
                    (has(self.matchLabels) && self.matchLabels.size() > 0)
                    || (has(self.matchExpressions) && self.matchExpressions.size() > 0)
                  message: must not be empty, since it would match every target
                properties: &selector
                  matchLabels:
                    description: Labels that it must have, with these values.
                    type: object
                    additionalProperties:
                      type: string
                  matchExpressions:
                    description: Tests that its labels must pass.
                    type: array
                    x-kubernetes-validations:
                    - rule: self.all(e, (e.operator in ['In', 'NotIn']) == (has(e.values) && e.values.size() > 0))
                      message: In and NotIn need values; Exists and DoesNotExist take none
                    items:
                      description: A test of one label.
                      type: object
                      required: [key, operator]
                      properties:
                        key:
                          description: The label's key.
                          type: string
                        operator:
                          description: The test. NotIn also passes whatever lacks the label.
                          type: string
                          enum: [In, NotIn, Exists, DoesNotExist]
                        values:
                          description: The values for In and NotIn.
                          type: array
                          items:
                            type: string
              namespaces:
                description: The namespaces whose Balancers it applies to. Left out, it is all of them.
                type: array
                minItems: 1
                items:
                  type: string
                  maxLength: 63
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
              balancers:
                description: Matches the Balancers that it applies to, by their own labels. Left out, it is all of them.
                type: object
                x-kubernetes-map-type: atomic
                properties: *selector
              reason:
                description: Why, for whoever finds it.
                type: string
                maxLength: 1024
              expires:
                description: When it stops having any effect. The object stays until it is deleted.
                type: string
                format: date-time
          status:
            description: How far it has got.
            type: object
            default: {observedGeneration: -1}
            properties:
              observedGeneration:
                description: The metadata.generation that this status describes, or -1 until the controller has seen one.
                type: integer
                format: int64
              balancers:
                description: Balancers that have a matching target.
                type: integer
                format: int64
              targets:
                description: Targets that match.
                type: integer
                format: int64
              emptyTargets:
                description: Those of them that have no replica left.
                type: integer
                format: int64
              blockedTargets:
                description: Targets that cannot be emptied, or whose labels cannot be read.
                type: integer
                format: int64
              movedReplicas:
                description: How much of their usual share the matching targets no longer have.
                type: integer
                format: int64
              remainingReplicas:
                description: The replicas that they still have.
                type: integer
                format: int64
              blocked:
                description: The first 20 of the blocked targets.
                type: array
                items:
                  description: A target that cannot be emptied.
                  type: object
                  properties:
                    balancer: {description: Its Balancer's namespace and name., type: string}
                    target: {description: The target's name., type: string}
                    replicas: {description: The replicas that it has., type: integer}
                    reason: {description: 'Why, as one CamelCase word.', type: string}
                    message: {description: 'Why, for people.', type: string}
              conditions:
                description: Ready, which is true once every matching target is empty.
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [type]
                items:
                  description: One aspect of the Evacuation's state.
                  type: object
                  required: [lastTransitionTime, message, reason, status, type]
                  properties:
                    type:
                      description: The aspect's name.
                      type: string
                      maxLength: 316
                    status:
                      description: Whether it holds.
                      type: string
                      enum: ["True", "False", Unknown]
                    reason:
                      description: Why, as one CamelCase word.
                      type: string
                      minLength: 1
                      maxLength: 1024
                    message:
                      description: Why, for people.
                      type: string
                      maxLength: 32768
                    lastTransitionTime:
                      description: When status last changed.
                      type: string
                      format: date-time
                    observedGeneration:
                      description: The metadata.generation that this condition describes.
                      type: integer
                      format: int64
                      minimum: 0
