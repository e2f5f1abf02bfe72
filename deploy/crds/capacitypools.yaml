# A schema cannot refer to itself, so the six levels of queues are written out, and share their fields through YAML
# anchors. The API server's cost limit confines rules that compare numbers to the top level; the controller and
# `ballast validate` make the same checks at every level.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: capacitypools.balancer.x-k8s.io
spec:
  group: balancer.x-k8s.io
  names:
    kind: CapacityPool
    listKind: CapacityPoolList
    plural: capacitypools
    singular: capacitypool
  scope: Cluster
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - {name: Status, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].reason'}
    - {name: Partitions, type: string, jsonPath: .spec.partitions}
    - {name: Message, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].message', priority: 1}
    - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
    schema:
      openAPIV3Schema:
        description: A CapacityPool shares scarce capacity among Balancers' targets, through a tree of queues.
        type: object
        required: [spec]
        properties:
          apiVersion:
            description: The API group and version, balancer.x-k8s.io/v1alpha1.
            type: string
          kind:
            description: Always CapacityPool.
            type: string
          metadata:
            type: object
          spec:
            description: What there is to share, and who gets how much.
            type: object
            required: [partitions, queues]
            x-kubernetes-validations:
            - rule: >-
                self.queues.all(q, (!has(q.guaranteed) || q.guaranteed.all(p, p in self.partitions)) &&
                (!has(q.max) || q.max.all(p, p in self.partitions)) &&
                (!has(q.namespaceMax) || q.namespaceMax.all(p, p in self.partitions)))
              message: a queue has a share of a partition that spec.partitions does not name
              fieldPath: .queues
            - rule: >-
                self.partitions.all(p, self.queues.map(q, has(q.guaranteed) && p in q.guaranteed &&
                type(q.guaranteed[p]) == int ? int(q.guaranteed[p]) : 0).sum() <= self.partitions[p])
              message: the guarantees add up to more than the partition's size
              fieldPath: .queues
            - rule: >-
                self.queues.all(q, !has(q.guaranteed) || !has(q.max) || q.guaranteed.all(p, !(p in q.max) ||
                type(q.guaranteed[p]) != int || type(q.max[p]) != int || int(q.guaranteed[p]) <= int(q.max[p])))
              message: a queue's guarantee is above its max
              fieldPath: .queues
            properties:
              partitions:
                description: >-
                  Each kind of capacity by name, with its size in replicas. A claim that names no partition is on the
                  one named default.
                type: object
                minProperties: 1
                maxProperties: 32
                additionalProperties: {type: integer, format: int32, minimum: 0, maximum: 2147483647}
              reclaimGraceSeconds:
                description: >-
                  How long a target that must give replicas back may wait for their replacements to be Ready. After
                  that it shrinks regardless.
                type: integer
                format: int32
                minimum: 0
                maximum: 2147483647
                default: 120
              queues:
                description: The top queues. A pool holds at most 2000 queues in all, nested at most six deep.
                type: array
                minItems: 1
                maxItems: 2000
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [name]
                items:
                  description: &queue A share of the capacity, for the queues under it or, in a leaf, for claims.
                  type: object
                  required: [name]
                  x-kubernetes-validations: &rules
                  - rule: >-
                      !has(self.queues) || size(self.queues) == 0 ||
                      ((!has(self.namespaces) || size(self.namespaces) == 0) &&
                      (!has(self.namespaceMax) || size(self.namespaceMax) == 0))
                    message: only a leaf takes claims, so a queue with queues has no namespaces or namespaceMax
                  properties:
                    name: &name
                      description: Unique among its siblings. A path is the names from the top down, joined by dots.
                      type: string
                      maxLength: 63
                      pattern: ^[A-Za-z0-9_-]+$
                    state: &state
                      description: Running, the default, or Stopped. No claim under a Stopped queue can grow.
                      type: string
                      enum: [Running, Stopped]
                    guaranteed: &guaranteed
                      description: >-
                        By partition, what the queue gets whenever it asks: replicas, or a percentage of the partition,
                        rounded down. The default is 0. Siblings' guarantees must fit their parent's.
                      type: object
                      maxProperties: 32
                      additionalProperties: &amount
                        x-kubernetes-int-or-string: true
                        anyOf: [{type: integer}, {type: string}]
                        minimum: 0
                        maximum: 2147483647
                        maxLength: 4
                        pattern: ^(100|[0-9]{1,2})%$
                    max: &max
                      description: >-
                        By partition, the most that the queue gets by borrowing: replicas, or a percentage of the
                        partition, rounded down. The default is its parent's.
                      type: object
                      maxProperties: 32
                      additionalProperties: *amount
                    namespaces: &namespaces
                      description: The namespaces whose Balancers may claim this leaf, or * for all. The default is none.
                      type: array
                      items:
                        type: string
                        maxLength: 63
                        pattern: ^(\*|[a-z0-9]([-a-z0-9]*[a-z0-9])?)$
                    namespaceMax: &namespaceMax
                      description: >-
                        By partition, the most that one namespace gets in this leaf: replicas, or a percentage of the
                        partition, rounded down. The default is no limit.
                      type: object
                      maxProperties: 32
                      additionalProperties: *amount
                    queues:
                      description: &children The queues under this one. With none, it is a leaf.
                      type: array
                      x-kubernetes-list-type: map
                      x-kubernetes-list-map-keys: [name]
                      items:
                        description: *queue
                        type: object
                        required: [name]
                        x-kubernetes-validations: *rules
                        properties:
                          name: *name
                          state: *state
                          guaranteed: *guaranteed
                          max: *max
                          namespaces: *namespaces
                          namespaceMax: *namespaceMax
                          queues:
                            description: *children
                            type: array
                            x-kubernetes-list-type: map
                            x-kubernetes-list-map-keys: [name]
                            items:
                              description: *queue
                              type: object
                              required: [name]
                              x-kubernetes-validations: *rules
                              properties:
                                name: *name
                                state: *state
                                guaranteed: *guaranteed
                                max: *max
                                namespaces: *namespaces
                                namespaceMax: *namespaceMax
                                queues:
                                  description: *children
                                  type: array
                                  x-kubernetes-list-type: map
                                  x-kubernetes-list-map-keys: [name]
                                  items:
                                    description: *queue
                                    type: object
                                    required: [name]
                                    x-kubernetes-validations: *rules
                                    properties:
                                      name: *name
                                      state: *state
                                      guaranteed: *guaranteed
                                      max: *max
                                      namespaces: *namespaces
                                      namespaceMax: *namespaceMax
                                      queues:
                                        description: *children
                                        type: array
                                        x-kubernetes-list-type: map
                                        x-kubernetes-list-map-keys: [name]
                                        items:
                                          description: *queue
                                          type: object
                                          required: [name]
                                          x-kubernetes-validations: *rules
                                          properties:
                                            name: *name
                                            state: *state
                                            guaranteed: *guaranteed
                                            max: *max
                                            namespaces: *namespaces
                                            namespaceMax: *namespaceMax
                                            queues:
                                              description: *children
                                              type: array
                                              x-kubernetes-list-type: map
                                              x-kubernetes-list-map-keys: [name]
                                              items:
                                                description: *queue
                                                type: object
                                                required: [name]
                                                x-kubernetes-validations: *rules
                                                properties:
                                                  name: *name
                                                  state: *state
                                                  guaranteed: *guaranteed
                                                  max: *max
                                                  namespaces: *namespaces
                                                  namespaceMax: *namespaceMax
                                                  queues:
                                                    description: Must be empty, as queues nest at most six deep.
                                                    type: array
                                                    maxItems: 0
                                                    items: {type: object, x-kubernetes-preserve-unknown-fields: true}
          status:
            description: What the queues ask for, are granted and hold, as of a few seconds ago.
            type: object
            default: {observedGeneration: -1}
            properties:
              observedGeneration:
                description: The metadata.generation that this status describes, or -1 until a controller has seen one.
                type: integer
                format: int64
                default: -1
              partitions:
                description: Each partition's totals.
                type: array
                items:
                  description: One partition.
                  type: object
                  properties:
                    name: &partition {description: The partition's name., type: string}
                    size: {description: Its size in replicas., type: integer}
                    realSize:
                      description: The pods that have nodes, while the scheduler finds room for no more and that is under size.
                      type: integer
                    demand: &demand {description: The replicas that the claims ask for., type: integer}
                    granted: &granted {description: The replicas that the claims are granted., type: integer}
                    used: &used {description: The sum of the sizes of the claims' workloads., type: integer}
                    activeClaims: &active {description: Claims that hold at least one replica., type: integer}
                    waitingClaims: &waiting {description: Claims that ask for more than they may have., type: integer}
                    unqueued: {description: The part of used that no queue admits., type: integer}
                    unqueuedNamespaces:
                      description: The namespaces that hold the most of that part; at most 100.
                      type: array
                      items: &use
                        description: One namespace.
                        type: object
                        properties:
                          name: {description: The namespace's name., type: string}
                          used: *used
                    passedOver:
                      description: Claims whose pods did not take the room that was freed for them; at most 20.
                      type: array
                      items:
                        description: One claim.
                        type: object
                        properties:
                          workload: {description: Its workload as NAMESPACE/KIND/NAME., type: string}
                          ready: {description: Its Ready pods at the time., type: integer}
              queues:
                description: The tree, depth first, with siblings by name.
                type: array
                items:
                  description: One queue.
                  type: object
                  properties:
                    path: {description: "The names from the top down, joined by dots.", type: string}
                    parent: {description: The parent's path; empty at the top., type: string}
                    children: {description: The names of its children in this list., type: array, items: {type: string}}
                    state:
                      description: Draining is stopped, but still holding replicas.
                      type: string
                      enum: [Running, Draining, Stopped]
                    partitions:
                      description: Its figures in each partition, with those of the queues under it.
                      type: array
                      items:
                        description: Its figures in one partition.
                        type: object
                        properties:
                          name: *partition
                          guaranteed: {description: Its guarantee in replicas., type: integer}
                          max: {description: Its maximum in replicas., type: integer}
                          demand: *demand
                          granted: *granted
                          used: *used
                          activeClaims: *active
                          waitingClaims: *waiting
                          borrowed: {description: What it holds above its guarantee., type: integer}
                          percentOfParent:
                            description: Each figure as a percentage of the same figure of its parent.
                            type: object
                            properties: &percentages
                              guaranteed: {description: Its guarantee., type: number}
                              max: {description: Its maximum., type: number}
                              used: {description: What it holds., type: number}
                          percentOfPartition:
                            description: Each figure as a percentage of the partition's size.
                            type: object
                            properties: *percentages
                          namespaces:
                            description: In a leaf, the namespaces that hold the most; at most 20.
                            type: array
                            items: *use
                          omittedNamespaces: {description: Namespaces left out of that list., type: integer}
              omittedQueues:
                description: How many of the deepest queues are left out to keep the status small.
                type: integer
              conditions:
                description: Ready always; Stalled only while the spec is invalid.
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [type]
                items:
                  description: One aspect of the pool's state.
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
