# Needs Kubernetes 1.30 or later.
#
# Each rule spares a stored object for as long as the part it checks is unchanged. Before 1.33 the API server does not
# do that for a write to status, so a bad Balancer could not be marked Stalled. A list's items have no oldSelf, so
# their rules are on the list.
#
# Rules that compare every target with every other stop at 128 targets: with long names, more would pass the API
# server's cost limit and refuse a valid spec. The controller makes the same checks at every size.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: balancers.balancer.x-k8s.io
spec:
  group: balancer.x-k8s.io
  names:
    kind: Balancer
    listKind: BalancerList
    plural: balancers
    singular: balancer
  scope: Namespaced
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
      scale:
        specReplicasPath: .spec.replicas
        statusReplicasPath: .status.replicas
        labelSelectorPath: .status.selector
    additionalPrinterColumns:
    - {name: Policy, type: string, jsonPath: .spec.policy.policyName}
    - {name: Desired, type: integer, jsonPath: .spec.replicas}
    - {name: Ready, type: integer, jsonPath: .status.readyReplicas}
    - {name: Status, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].reason'}
    - {name: Fallback, type: string, jsonPath: '.status.conditions[?(@.type=="Fallback")].reason'}
    - {name: Missing, type: integer, jsonPath: .status.missing, priority: 1}
    - {name: Overflow, type: integer, jsonPath: .status.overflow, priority: 1}
    - {name: Message, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].message', priority: 1}
    - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
    schema:
      openAPIV3Schema:
        description: >-
          A Balancer spreads one service's replicas over several workloads, and adds substitutes elsewhere when one of
          them cannot run its share.
        type: object
        required: [spec]
        properties:
          apiVersion:
            description: The API group and version, balancer.x-k8s.io/v1alpha1.
            type: string
          kind:
            description: Always Balancer.
            type: string
          metadata:
            type: object
          spec:
            description: How many replicas the service has, and where they go.
            type: object
            required: [policy, selector, targets]
            # A write to /scale changes this node, so these rules compare only the targets and the policy.
            x-kubernetes-validations:
            - rule: >-
                (oldSelf.hasValue() && oldSelf.value().targets == self.targets && oldSelf.value().policy == self.policy)
                || self.policy.policyName != 'priority' || !has(self.policy.priorities) || self.targets.size() > 128
                || self.policy.priorities.targetOrder.all(n, self.targets.exists(t, t.name == n))
              optionalOldSelf: true
              fieldPath: .policy.priorities.targetOrder
              messageExpression: >-
                'no target is named "%s"'.format(
                [self.policy.priorities.targetOrder.filter(n, !self.targets.exists(t, t.name == n))[0]])
            - rule: >-
                (oldSelf.hasValue() && oldSelf.value().targets == self.targets && oldSelf.value().policy == self.policy)
                || self.policy.policyName != 'proportional' || !has(self.policy.proportions)
                || self.targets.size() > 128
                || self.targets.all(t, t.?standby.orValue(false) || t.name in self.policy.proportions.targetProportions)
                || self.policy.proportions.targetProportions.all(n, self.targets.exists(t, t.name == n))
              optionalOldSelf: true
              fieldPath: .policy.proportions.targetProportions
              messageExpression: >-
                'no target is named "%s", and another target has no weight'.format(
                [self.policy.proportions.targetProportions.filter(n, !self.targets.exists(t, t.name == n))[0]])
            - rule: >-
                (oldSelf.hasValue() && oldSelf.value().targets == self.targets && oldSelf.value().policy == self.policy)
                || self.policy.policyName != 'proportional' || !has(self.policy.proportions)
                || self.targets.exists(t, t.name in self.policy.proportions.targetProportions
                && self.policy.proportions.targetProportions[t.name] > 0)
              optionalOldSelf: true
              fieldPath: .policy.proportions.targetProportions
              message: at least one target needs a weight above 0
            - rule: >-
                (oldSelf.hasValue() && oldSelf.value().targets == self.targets && oldSelf.value().policy == self.policy)
                || self.policy.policyName != 'cheapest' || self.targets.all(t, has(t.cost))
              optionalOldSelf: true
              fieldPath: .targets
              messageExpression: >-
                'the cheapest policy needs a cost for every target, and "%s" has none'.format(
                [self.targets.filter(t, !has(t.cost))[0].name])
            - rule: >-
                (oldSelf.hasValue() && oldSelf.value().targets == self.targets && oldSelf.value().policy == self.policy)
                || self.policy.policyName != 'cheapest' || self.targets.size() <= 64
              optionalOldSelf: true
              fieldPath: .targets
              message: the cheapest policy takes at most 64 targets
            - rule: >-
                (oldSelf.hasValue() && has(oldSelf.value().spare) && has(self.spare) && oldSelf.value().policy == self.policy
                && string(oldSelf.value().spare) == string(self.spare))
                || !has(self.spare) || string(self.spare) != 'LargestGroup' || has(self.policy.groupBy)
              optionalOldSelf: true
              fieldPath: .spare
              message: LargestGroup needs policy.groupBy
            properties:
              replicas:
                description: >-
                  The number of replicas to spread. If left out, the controller writes the targets' present total here.
                  Leave it out when a HorizontalPodAutoscaler scales the Balancer, so that applying the file again
                  does not reset it.
                type: integer
                format: int32
                minimum: 0
                maximum: 2147483647
              spare:
                description: >-
                  Replicas kept Ready above spec.replicas: a count, a percentage of it rounded up, or LargestTarget or
                  LargestGroup for as many as leave spec.replicas after that loss. An autoscaler does not see them.
                x-kubernetes-int-or-string: true
                anyOf: [{type: integer}, {type: string}]
                minimum: 0
                maximum: 2147483647
                pattern: ^((0|1000|[1-9][0-9]{0,2})%|LargestTarget|LargestGroup)$
              paused:
                description: While true, no target is scaled. Status stays up to date.
                type: boolean
              selector:
                description: >-
                  Matches the pods of all targets and no others, usually as the Service's selector does. A target whose
                  pods do not match is never scaled. Labels and expressions must all hold.
                type: object
                x-kubernetes-map-type: atomic
                properties:
                  matchLabels:
                    description: Labels that a pod must have, with these values.
                    type: object
                    additionalProperties:
                      type: string
                  matchExpressions:
                    description: Tests that a pod's labels must pass.
                    type: array
                    x-kubernetes-validations:
                    - rule: >-
                        (oldSelf.hasValue() && oldSelf.value() == self)
                        || self.all(e, (e.operator in ['In', 'NotIn']) == (has(e.values) && e.values.size() > 0))
                      optionalOldSelf: true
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
                          description: The test. NotIn also passes pods that lack the label.
                          type: string
                          enum: [In, NotIn, Exists, DoesNotExist]
                        values:
                          description: The values for In and NotIn.
                          type: array
                          items:
                            type: string
              policy:
                description: How replicas are shared between the targets. Every target gets its minimum first.
                type: object
                required: [policyName]
                x-kubernetes-validations:
                - rule: >-
                    (oldSelf.hasValue() && oldSelf.value() == self)
                    || self.policyName != 'proportional' || has(self.proportions)
                  optionalOldSelf: true
                  fieldPath: .proportions
                  reason: FieldValueRequired
                  message: the proportional policy needs weights
                - rule: >-
                    (oldSelf.hasValue() && oldSelf.value() == self)
                    || self.policyName != 'priority' || has(self.priorities)
                  optionalOldSelf: true
                  fieldPath: .priorities
                  reason: FieldValueRequired
                  message: the priority policy needs an order
                - rule: >-
                    (oldSelf.hasValue() && oldSelf.value() == self)
                    || self.policyName != 'cheapest' || has(self.fallback)
                  optionalOldSelf: true
                  fieldPath: .fallback
                  reason: FieldValueRequired
                  message: the cheapest policy needs a fallback, to tell when a target has no room
                - rule: >-
                    (oldSelf.hasValue() && oldSelf.value() == self)
                    || self.policyName != 'cheapest' || !has(self.groupBy)
                  optionalOldSelf: true
                  fieldPath: .groupBy
                  message: the cheapest policy takes no groups; it learns which targets fail together
                properties:
                  policyName:
                    description: >-
                      proportional shares replicas by weight; priority fills the targets in order; cheapest weighs
                      their costs against the risk of being short.
                    type: string
                    enum: [proportional, priority, cheapest]
                  cheapest:
                    description: The settings of the cheapest policy.
                    type: object
                    properties:
                      shortfallCost:
                        description: >-
                          The price of an hour with fewer than spec.replicas Ready. By default 20 times that of running
                          them all on the dearest target. 0 buys only the cheapest.
                        type: number
                        minimum: 0
                        maximum: 1000000000
                  groupBy:
                    description: >-
                      A label's key, such as topology.kubernetes.io/zone. Replicas go first to the groups of targets
                      with one value of it, by their summed weights or, under priority, evenly. The policy then applies
                      within each, and cover stays in its group while it can. Every target but a standby needs the label.
                    type: string
                    maxLength: 317
                    pattern: ^([a-z0-9]([-.a-z0-9]*[a-z0-9])?/)?[A-Za-z0-9]([-_.A-Za-z0-9]{0,61}[A-Za-z0-9])?$
                  proportions:
                    description: The settings of the proportional policy.
                    type: object
                    required: [targetProportions]
                    properties:
                      targetProportions:
                        description: >-
                          Each target's weight, by name. A target with no weight gets only its minimum. What a target's
                          maximum cuts off is shared among the others.
                        type: object
                        minProperties: 1
                        maxProperties: 256
                        additionalProperties:
                          type: integer
                          format: int32
                          minimum: 0
                          maximum: 2147483647
                      method:
                        description: >-
                          How shares are rounded to whole replicas. DHondt, the default, leans to large weights;
                          Webster is fairer to small ones.
                        type: string
                        enum: [DHondt, Webster]
                      tieBreak:
                        description: >-
                          Who gets a replica that several targets deserve equally. Name, the default, picks the first
                          name in byte order. PerBalancer gives each Balancer a stable order of its own, so that the odd
                          replicas of many Balancers spread out.
                        type: string
                        enum: [Name, PerBalancer]
                  priorities:
                    description: The settings of the priority policy.
                    type: object
                    required: [targetOrder]
                    properties:
                      targetOrder:
                        description: >-
                          Target names, most preferred first. Each is filled to its maximum before the next gets more
                          than its minimum. A target that is not listed gets only its minimum.
                        type: array
                        minItems: 1
                        maxItems: 256
                        items:
                          type: string
                          maxLength: 253
                        x-kubernetes-validations:
                        - rule: >-
                            (oldSelf.hasValue() && oldSelf.value() == self)
                            || self.size() > 128 || self.all(a, self.exists_one(b, a == b))
                          optionalOldSelf: true
                          messageExpression: >-
                            '"%s" is listed twice'.format([self.filter(a, !self.exists_one(b, a == b))[0]])
                  fallback:
                    description: >-
                      When a replica counts as stuck and gets a substitute in another target. Without this block there
                      is no fallback.
                    type: object
                    required: [startupTimeoutSeconds]
                    properties:
                      startupTimeoutSeconds:
                        description: >-
                          How long a pod may stay Pending. Replicas that are never created, or that fail again and
                          again, get this long but at least 10 seconds.
                        type: integer
                        format: int32
                        minimum: 0
                        maximum: 2147483647
                      readinessTimeoutSeconds:
                        description: >-
                          How long a Running pod may stay unready. By default 30 seconds for a pod that has restarted or
                          was Ready before and 600 for one on its first start, or startupTimeoutSeconds if that is
                          longer.
                        type: integer
                        format: int32
                        minimum: 0
                        maximum: 2147483647
                      recoverySeconds:
                        description: >-
                          How long a recovered target's pods must stay Ready before their substitutes go. By default 60,
                          or startupTimeoutSeconds if that is longer.
                        type: integer
                        format: int32
                        minimum: 0
                        maximum: 2147483647
                      probeReplicas:
                        description: >-
                          How many stuck replicas a target keeps, to learn when it has room again, as a count or a
                          percentage of its share. The default is 10%, and at least one is kept. 100% keeps them all.
                        x-kubernetes-int-or-string: true
                        anyOf: [{type: integer}, {type: string}]
                        minimum: 1
                        maximum: 2147483647
                        pattern: ^(100|[1-9][0-9]?)%$
                      replaceLeaving:
                        description: >-
                          Whether a pod on a node that is cordoned or about to go gets a replacement before it is
                          evicted. The default is true.
                        type: boolean
              strategy:
                description: The bounds on a move of replicas between targets, after an edit, a drain or a recovery.
                type: object
                x-kubernetes-validations:
                - rule: >-
                    (oldSelf.hasValue() && oldSelf.value() == self)
                    || !has(self.maxSurge) || !(string(self.maxSurge) in ['0', '0%'])
                    || (has(self.maxUnavailable) && !(string(self.maxUnavailable) in ['0', '0%']))
                  optionalOldSelf: true
                  message: maxUnavailable and maxSurge cannot both be 0, or no replica could move
                properties:
                  maxUnavailable:
                    description: >-
                      How far a move may take the Ready total below spec.replicas, as a count or a percentage of it,
                      rounded down. The default is 0.
                    x-kubernetes-int-or-string: true
                    anyOf: [{type: integer}, {type: string}]
                    minimum: 0
                    maximum: 2147483647
                    pattern: ^(100|[1-9]?[0-9])%$
                  maxSurge:
                    description: >-
                      How many replicas a move may hold above spec.replicas, as a count or a percentage of it, rounded
                      up. The default is 100%, and the most 1000%.
                    x-kubernetes-int-or-string: true
                    anyOf: [{type: integer}, {type: string}]
                    minimum: 0
                    maximum: 2147483647
                    pattern: ^(0|1000|[1-9][0-9]{0,2})%$
                  rollout:
                    description: How a release goes from the original to its copies.
                    type: object
                    properties:
                      atOnce:
                        description: >-
                          How many groups get it at a time, as a count or a percentage, rounded down to no less than 1,
                          the default. Without groupBy each copy is a group.
                        x-kubernetes-int-or-string: true
                        anyOf: [{type: integer}, {type: string}]
                        minimum: 1
                        maximum: 2147483647
                        pattern: ^(100|[1-9][0-9]?)%$
                      pauseSeconds:
                        description: How long to wait after the original, and after each group. The default is 0.
                        type: integer
                        format: int32
                        minimum: 0
                        maximum: 2147483647
              targets:
                description: >-
                  The workloads that run the replicas. A target that is removed keeps the size it had; drain it first to
                  empty it. A copy that is removed is emptied, and then deleted.
                type: array
                minItems: 1
                maxItems: 256
                x-kubernetes-validations:
                - rule: >-
                    (oldSelf.hasValue() && oldSelf.value() == self)
                    || self.size() > 128 || self.all(a, self.exists_one(b, a.name == b.name))
                  optionalOldSelf: true
                  messageExpression: >-
                    'two targets are named "%s"'.format(
                    [self.filter(a, !self.exists_one(b, a.name == b.name))[0].name])
                - rule: >-
                    (oldSelf.hasValue() && oldSelf.value() == self)
                    || self.size() > 128 || self.all(a, !has(a.scaleTargetRef)
                    || self.exists_one(b, has(b.scaleTargetRef) && a.scaleTargetRef == b.scaleTargetRef))
                  optionalOldSelf: true
                  messageExpression: >-
                    'two targets scale the workload "%s"'.format(
                    [self.filter(a, has(a.scaleTargetRef) && !self.exists_one(b,
                    has(b.scaleTargetRef) && a.scaleTargetRef == b.scaleTargetRef))[0].scaleTargetRef.name])
                - rule: >-
                    (oldSelf.hasValue() && oldSelf.value() == self)
                    || self.all(t, has(t.scaleTargetRef) || has(t.copy))
                  optionalOldSelf: true
                  messageExpression: >-
                    'target "%s" needs a scaleTargetRef or a copy'.format(
                    [self.filter(t, !has(t.scaleTargetRef) && !has(t.copy))[0].name])
                - rule: >-
                    (oldSelf.hasValue() && oldSelf.value() == self)
                    || !self.exists(t, has(t.minReplicas) && has(t.maxReplicas) && t.minReplicas > t.maxReplicas)
                  optionalOldSelf: true
                  messageExpression: >-
                    self.map(t, has(t.minReplicas) && has(t.maxReplicas) && t.minReplicas > t.maxReplicas,
                    'target "%s": minReplicas %d is above maxReplicas, %d'.format([t.name, t.minReplicas, t.maxReplicas]))[0]
                - rule: >-
                    (oldSelf.hasValue() && oldSelf.value() == self)
                    || !self.exists(t, has(t.minPercent) && has(t.maxPercent) && t.minPercent > t.maxPercent)
                  optionalOldSelf: true
                  messageExpression: >-
                    self.map(t, has(t.minPercent) && has(t.maxPercent) && t.minPercent > t.maxPercent,
                    'target "%s": minPercent %d is above maxPercent, %d'.format([t.name, t.minPercent, t.maxPercent]))[0]
                items:
                  description: One workload and its limits. Where a count and a percentage both apply, the stricter holds.
                  type: object
                  required: [name]
                  properties:
                    name:
                      description: What the policy, status and metrics call this target. Unique in the Balancer.
                      type: string
                      minLength: 1
                      maxLength: 253
                    scaleTargetRef:
                      description: >-
                        The workload, of any kind with a scale subresource, in the Balancer's namespace. A copy may
                        leave it out, and is then the Deployment ORIGINAL-TARGET.
                      type: object
                      required: [kind, name]
                      properties:
                        apiVersion:
                          description: >-
                            The workload's group and version, such as apps/v1. Only the group counts. Left out, it is
                            the core group.
                          type: string
                        kind:
                          description: The workload's kind, such as Deployment.
                          type: string
                          minLength: 1
                          maxLength: 253
                        name:
                          description: The workload's name.
                          type: string
                          minLength: 1
                          maxLength: 253
                    copy:
                      description: >-
                        Has the controller make this target's Deployment from another target's, and carry each release
                        over to it. Changing the targets then takes the right to write Deployments.
                      type: object
                      required: [of]
                      properties:
                        of:
                          description: The name of the original's target, the same for every copy.
                          type: string
                          minLength: 1
                          maxLength: 253
                        nodeSelector:
                          description: Added to the pods' own. Their spread constraints on these keys are dropped.
                          type: object
                          additionalProperties:
                            type: string
                        tolerations:
                          description: Added to the pods' own.
                          type: array
                          items:
                            description: A toleration, as in a pod.
                            type: object
                            properties:
                              key:
                                description: The taint's key.
                                type: string
                              operator:
                                description: Equal, the default, or Exists.
                                type: string
                              value:
                                description: The taint's value.
                                type: string
                              effect:
                                description: The taint's effect. Left out, it is any.
                                type: string
                              tolerationSeconds:
                                description: How long a NoExecute taint is tolerated. By default for ever.
                                type: integer
                                format: int64
                        patch:
                          description: A strategic merge patch of the pod template. It may not set an image.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                    minReplicas:
                      description: The least this target gets, even above spec.replicas. The default is 0.
                      type: integer
                      format: int32
                      minimum: 0
                      maximum: 2147483647
                    maxReplicas:
                      description: The most this target gets, substitutes included. By default there is no limit.
                      type: integer
                      format: int32
                      minimum: 0
                      maximum: 2147483647
                    minPercent:
                      description: The least this target gets, as a percentage of spec.replicas, rounded down.
                      type: integer
                      format: int32
                      minimum: 0
                      maximum: 100
                    maxPercent:
                      description: The most this target gets, as a percentage of spec.replicas, rounded up.
                      type: integer
                      format: int32
                      minimum: 0
                      maximum: 100
                    drain:
                      description: >-
                        While true, the target's share goes to the others. Its pods are released as their replacements
                        turn Ready.
                      type: boolean
                    standby:
                      description: >-
                        While true, the target takes only what the others cannot hold or cannot start. It needs no
                        weight.
                      type: boolean
                    units:
                      description: >-
                        What one replica is worth; 1 by default. spec.replicas, shares and cover count units. The
                        target's minReplicas, maxReplicas, cost and queue count its replicas.
                      type: integer
                      format: int32
                      minimum: 1
                      maximum: 1000
                    cost:
                      description: The price of one replica for an hour, in any currency.
                      type: number
                      minimum: 0
                      maximum: 1000000000
                    interruptible:
                      description: >-
                        Whether its pods may be taken away together at any time, as on spot nodes. The cheapest policy
                        learns how often.
                      type: boolean
                    labels:
                      description: >-
                        What groupBy and Evacuations know the target by, over the nodeSelector and the single-valued
                        required node affinity of its workload.
                      type: object
                      additionalProperties:
                        type: string
                    queue:
                      description: The queue of a CapacityPool that grants this target's replicas.
                      type: object
                      required: [pool, path]
                      properties:
                        pool:
                          description: The CapacityPool's name.
                          type: string
                          minLength: 1
                          maxLength: 253
                        path:
                          description: The names from the top queue down to a leaf, joined by dots, such as prod.web.
                          type: string
                          minLength: 1
                        partition:
                          description: The kind of capacity in the pool. Left out, it is the partition named default.
                          type: string
                          maxLength: 253
          status:
            description: What the controller last saw and decided.
            type: object
            default: {observedGeneration: -1}
            properties:
              observedGeneration:
                description: The metadata.generation that this status describes, or -1 until the controller has seen one.
                type: integer
                format: int64
                default: -1
              replicas:
                description: >-
                  Live pods, stuck ones included, but at most spec.replicas, because a HorizontalPodAutoscaler may copy
                  this number into the spec.
                type: integer
                format: int32
              readyReplicas:
                description: Ready pods in all targets.
                type: integer
                format: int32
              missing:
                description: How far the targets' minimums add up to more than spec.replicas.
                type: integer
                format: int32
              overflow:
                description: Replicas that fit in no target.
                type: integer
                format: int32
              spare:
                description: Replicas that are to be kept Ready above spec.replicas, and have a place.
                type: integer
                format: int32
              cost:
                description: The price for an hour of the pods that have a node, if any target has a cost.
                type: number
              fallbackCost:
                description: How far that is above the price of the shares, or under cheapest of the cheapest targets.
                type: number
              selector:
                description: spec.selector as text, for the scale subresource.
                type: string
              targets:
                description: The state of each target.
                type: array
                items:
                  description: The state of one target, and what the controller remembers of it across restarts.
                  type: object
                  required: [name]
                  properties:
                    name:
                      description: The target's name in the spec.
                      type: string
                    workload:
                      description: The workload, as kind/name.
                      type: string
                    desired:
                      description: The size that the controller wants the workload to have now.
                      type: integer
                      format: int32
                    ready:
                      description: Ready pods.
                      type: integer
                      format: int32
                    starting:
                      description: Replicas that are on their way, and still have time.
                      type: integer
                      format: int32
                    failing:
                      description: Replicas that have failed or stopped being Ready, and still have time.
                      type: integer
                      format: int32
                    stuck:
                      description: Replicas that did not turn Ready in time.
                      type: integer
                      format: int32
                    substitutes:
                      description: Replicas that stand in for another target's.
                      type: integer
                      format: int32
                    leaving:
                      description: Pods on nodes that are cordoned or about to go. They serve for now.
                      type: integer
                      format: int32
                    lost:
                      description: Pods on nodes that are deleted, unreachable or out of service. They do not serve.
                      type: integer
                      format: int32
                    cause:
                      description: One word for why replicas are stuck, or were when the target fell short.
                      type: string
                    obstacle:
                      description: One word for why the target cannot be read or scaled.
                      type: string
                    state:
                      description: Impaired, Limited, Full or Probing. A healthy target has none.
                      type: string
                    capacity:
                      description: How many replicas a target that is not healthy is known to be able to run.
                      type: integer
                      format: int32
                    message:
                      description: The cluster's own explanation of the cause or the obstacle, where it gave one.
                      type: string
                    short:
                      description: How much of its share, or of the substitutes asked of it, the target cannot run.
                      type: integer
                      format: int32
                    shortSince:
                      description: When the target fell short.
                      type: string
                      format: date-time
                    probes:
                      description: Its replicas that are not counted on, being stuck, on trial or only lately Ready.
                      type: integer
                      format: int32
                    fullAt:
                      description: While it is Full, the number of Ready pods at which more did not start.
                      type: integer
                      format: int32
                    bystanders:
                      description: Its stuck replicas that say nothing of how a new one would fare.
                      type: integer
                      format: int32
                    resetTo:
                      description: The size that another writer keeps giving the workload.
                      type: integer
                      format: int32
                    group:
                      description: Its label under groupBy, as KEY=VALUE.
                      type: string
                    evacuation:
                      description: The Evacuation that matches it.
                      type: string
                    labels:
                      description: Its labels, over those that its workload requires of nodes.
                      type: object
                      additionalProperties: {type: string}
                    units:
                      description: What each of its replicas is worth, unless that is 1.
                      type: integer
                      format: int32
                    drained:
                      description: Whether the spec drains it.
                      type: boolean
                    experience:
                      description: What the cheapest policy has learned of it. Counts halve in 14 days.
                      type: object
                      properties:
                        chosen:
                          description: The replicas that were chosen for it, or while the service is short those that it had.
                          type: integer
                          format: int32
                        hours:
                          description: >-
                            The hours for which it has had pods, when it had been calm for under 30 minutes, 2 hours and
                            8 hours, and for longer.
                          type: array
                          items:
                            type: number
                        losses:
                          description: How often it lost pods in those hours.
                          type: array
                          items:
                            type: number
                        company:
                          description: How its losses went with those of up to 16 other targets, by name.
                          type: object
                          additionalProperties:
                            description: Its losses beside one other target.
                            type: object
                            properties:
                              losses:
                                description: Its losses while the other had pods.
                                type: number
                              shared:
                                description: Those in which the other lost pods too.
                                type: number
                        contagion:
                          description: How often the loss of one of its pods went with that of another.
                          type: object
                          properties:
                            losses:
                              description: The pods that it lost while it had more.
                              type: number
                            shared:
                              description: Those that another followed.
                              type: number
                        calmSince:
                          description: When it last lost pods or had no room.
                          type: string
                          format: date-time
                        countedUntil:
                          description: The time up to which hours are counted.
                          type: string
                          format: date-time
                        startSeconds:
                          description: How long its pods take to turn Ready, or 0 until one has been seen to.
                          type: number
                    lastSize:
                      description: While the workload cannot be read, the size it last had or was heading for.
                      type: integer
                      format: int32
              release:
                description: How far the original's template has got. Only a Balancer with copies has this.
                type: object
                properties:
                  version:
                    description: A hash of the original's template.
                    type: string
                  state:
                    description: Complete, Progressing, Paused or Halted.
                    type: string
                  message:
                    description: What the release waits for, or why it has halted.
                    type: string
                  original:
                    description: The original's part in it.
                    type: object
                    properties:
                      name:
                        description: The target's name.
                        type: string
                      deployment:
                        description: Its Deployment's name.
                        type: string
                      version:
                        description: A hash of the original's template that it has, and for a copy one of its changes.
                        type: string
                      state:
                        description: Current, Waiting, Updating, Excused, Halted, Missing or Retired.
                        type: string
                  copies:
                    description: Each copy's part in it. A copy that has left the spec is listed until it is deleted.
                    type: array
                    items:
                      description: One copy.
                      type: object
                      properties:
                        name:
                          description: The target's name.
                          type: string
                        deployment:
                          description: Its Deployment's name.
                          type: string
                        version:
                          description: A hash of the original's template that it has, and for a copy one of its changes.
                          type: string
                        state:
                          description: Current, Waiting, Updating, Excused, Halted, Missing or Retired.
                          type: string
              history:
                description: Recent turning points, oldest first. `ballast history` reads them.
                type: array
                items:
                  description: One turning point.
                  type: object
                  properties:
                    time:
                      description: When the controller saw it.
                      type: string
                      format: date-time
                    event:
                      description: One word for what happened, such as Short, Stuck, Covered or Returned.
                      type: string
                    target:
                      description: The target that it concerns, if any.
                      type: string
                    cause:
                      description: A cause, a reason, an Evacuation, a version or the fields that were edited.
                      type: string
                    count:
                      description: How many replicas it concerns. For Scaled, how many were wanted before.
                      type: integer
                      format: int32
                    ready:
                      description: Ready replicas at the time.
                      type: integer
                      format: int32
                    wanted:
                      description: How many made the service whole at the time.
                      type: integer
                      format: int32
                    secondsShort:
                      description: How long the service had been short, while it is and as that ends.
                      type: integer
                      format: int64
                    replicaSecondsShort:
                      description: Replicas short, times how long, in this incident so far.
                      type: integer
                      format: int64
              conditions:
                description: >-
                  Balancing and Ready always; Reconciling, Stalled, Fallback, Contested and QueueLimited only while true.
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [type]
                items:
                  description: One aspect of the Balancer's state.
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
