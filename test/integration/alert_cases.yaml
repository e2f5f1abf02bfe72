# For `promtool test rules`. A check with no exp_alerts expects silence.
rule_files: [../../deploy/chart/monitoring/alerts.yaml]
evaluation_interval: 1m
tests:
- name: a long fallback fires on time though the leader changes, and clears when it ends
  interval: 1m
  input_series:
  - series: ballast_balancer_condition{job="ballast", instance="one", namespace="shop", balancer="web", condition="Fallback"}
    values: 1x19 stale
  - series: ballast_balancer_condition{job="ballast", instance="two", namespace="shop", balancer="web", condition="Fallback"}
    values: _x21 1x13 0x5
  - series: ballast_balancer_condition{job="ballast", instance="two", namespace="shop", balancer="web", condition="Ready"}
    values: 1x40
  alert_rule_test:
  - {alertname: BallastFallbackActive, eval_time: 29m}
  - alertname: BallastFallbackActive
    eval_time: 30m
    exp_alerts:
    - exp_labels: {job: ballast, namespace: shop, balancer: web, severity: warning}
      exp_annotations:
        summary: shop/web has had a target short for 30 minutes
        runbook_url: docs/runbook.md#ballastfallbackactive
  - {alertname: BallastFallbackActive, eval_time: 35m}
  - {alertname: BallastStalled, eval_time: 30m}

- name: a service has nothing Ready, another is far short, and two are neither
  interval: 1m
  input_series:
  - series: ballast_balancer_spec_replicas{job="ballast", instance="one", namespace="shop", balancer="web"}
    values: 6x10
  - series: ballast_balancer_ready_replicas{job="ballast", instance="one", namespace="shop", balancer="web"}
    values: 0x7 6x2
  - series: ballast_balancer_short_replica_seconds_total{job="ballast", instance="one", namespace="shop", balancer="web"}
    values: 0+360x10
  - series: ballast_balancer_spec_replicas{job="ballast", instance="one", namespace="shop", balancer="cart"}
    values: 8x10
  - series: ballast_balancer_ready_replicas{job="ballast", instance="one", namespace="shop", balancer="cart"}
    values: 2x7 8x2
  - series: ballast_balancer_short_replica_seconds_total{job="ballast", instance="one", namespace="shop", balancer="cart"}
    values: 0+360x10
  - series: ballast_balancer_spec_replicas{job="ballast", instance="one", namespace="shop", balancer="half"}
    values: 8x10
  - series: ballast_balancer_ready_replicas{job="ballast", instance="one", namespace="shop", balancer="half"}
    values: 4x10
  - series: ballast_balancer_short_replica_seconds_total{job="ballast", instance="one", namespace="shop", balancer="half"}
    values: 0+240x10
  - series: ballast_balancer_spec_replicas{job="ballast", instance="one", namespace="shop", balancer="idle"}
    values: 0x10
  - series: ballast_balancer_ready_replicas{job="ballast", instance="one", namespace="shop", balancer="idle"}
    values: 0x10
  alert_rule_test:
  - {alertname: BallastNothingReady, eval_time: 3m}
  - alertname: BallastNothingReady
    eval_time: 4m
    exp_alerts:
    - exp_labels: {job: ballast, namespace: shop, balancer: web, severity: critical}
      exp_annotations:
        summary: shop/web has none of its 6 replicas Ready
        runbook_url: docs/runbook.md#ballastnothingready
  - {alertname: BallastFarShort, eval_time: 5m}
  - alertname: BallastFarShort
    eval_time: 6m
    exp_alerts:
    - exp_labels: {job: ballast, namespace: shop, balancer: cart, severity: critical}
      exp_annotations:
        summary: shop/cart has 25% of its replicas Ready
        runbook_url: docs/runbook.md#ballastfarshort
  - {alertname: BallastNothingReady, eval_time: 8m}
  - {alertname: BallastFarShort, eval_time: 8m}

- name: growth is no page until it has taken too long
  interval: 1m
  input_series:
  - series: ballast_balancer_spec_replicas{job="ballast", instance="one", namespace="shop", balancer="model"}
    values: 0x19 2x30
  - series: ballast_balancer_ready_replicas{job="ballast", instance="one", namespace="shop", balancer="model"}
    values: 0x50
  - series: ballast_balancer_short_replica_seconds_total{job="ballast", instance="one", namespace="shop", balancer="model"}
    values: 0x50
  - series: ballast_balancer_spec_replicas{job="ballast", instance="one", namespace="shop", balancer="web"}
    values: 2x19 8x30
  - series: ballast_balancer_ready_replicas{job="ballast", instance="one", namespace="shop", balancer="web"}
    values: 2x50
  - series: ballast_balancer_short_replica_seconds_total{job="ballast", instance="one", namespace="shop", balancer="web"}
    values: 0x50
  - series: ballast_balancer_spec_replicas{job="ballast", instance="one", namespace="shop", balancer="new"}
    values: _x20 2x30
  - series: ballast_balancer_ready_replicas{job="ballast", instance="one", namespace="shop", balancer="new"}
    values: _x20 0x5 2x24
  alert_rule_test:
  - {alertname: BallastNothingReady, eval_time: 25m}
  - {alertname: BallastNothingReady, eval_time: 31m}
  - {alertname: BallastFarShort, eval_time: 31m}
  - alertname: BallastNothingReady
    eval_time: 33m
    exp_alerts:
    - exp_labels: {job: ballast, namespace: shop, balancer: model, severity: critical}
      exp_annotations:
        summary: shop/model has none of its 2 replicas Ready
        runbook_url: docs/runbook.md#ballastnothingready
  - alertname: BallastFarShort
    eval_time: 35m
    exp_alerts:
    - exp_labels: {job: ballast, namespace: shop, balancer: web, severity: critical}
      exp_annotations:
        summary: shop/web has 25% of its replicas Ready
        runbook_url: docs/runbook.md#ballastfarshort

- name: a zone that fails for many is one page, and a few failures in a large or a small one are none
  interval: 1m
  input_series:
  - series: ballast_zone_balancers{job="ballast", instance="one", zone="a"}
    values: 50x40
  - series: ballast_zone_failing_balancers{job="ballast", instance="one", zone="a"}
    values: 48x35 0x4
  - series: ballast_zone_balancers{job="ballast", instance="one", zone="large"}
    values: 1000x40
  - series: ballast_zone_failing_balancers{job="ballast", instance="one", zone="large"}
    values: 20x40
  - series: ballast_zone_balancers{job="ballast", instance="one", zone="small"}
    values: 2x40
  - series: ballast_zone_failing_balancers{job="ballast", instance="one", zone="small"}
    values: 2x40
  - series: ballast_balancer_spec_replicas{job="ballast", instance="one", namespace="shop", balancer="web"}
    values: 8x40
  - series: ballast_balancer_ready_replicas{job="ballast", instance="one", namespace="shop", balancer="web"}
    values: 2x40
  - series: ballast_balancer_failing_zone{job="ballast", instance="one", namespace="shop", balancer="web", zone="a"}
    values: 1x40
  - series: ballast_balancer_short_replica_seconds_total{job="ballast", instance="one", namespace="shop", balancer="web"}
    values: 0+360x40
  - series: ballast_balancer_spec_replicas{job="ballast", instance="one", namespace="shop", balancer="cart"}
    values: 8x40
  - series: ballast_balancer_ready_replicas{job="ballast", instance="one", namespace="shop", balancer="cart"}
    values: 2x40
  - series: ballast_balancer_failing_zone{job="ballast", instance="one", namespace="shop", balancer="cart", zone="large"}
    values: 1x40
  - series: ballast_balancer_short_replica_seconds_total{job="ballast", instance="one", namespace="shop", balancer="cart"}
    values: 0+360x40
  # Its fault is a quota, which is not the zone's.
  - series: ballast_balancer_spec_replicas{job="ballast", instance="one", namespace="shop", balancer="pay"}
    values: 20x40
  - series: ballast_balancer_ready_replicas{job="ballast", instance="one", namespace="shop", balancer="pay"}
    values: 1x40
  - series: ballast_balancer_short_replica_seconds_total{job="ballast", instance="one", namespace="shop", balancer="pay"}
    values: 0+1140x40
  - series: ballast_target_cause{job="ballast", instance="one", namespace="shop", balancer="pay", target="t", zone="a", cause="NotCreated"}
    values: 1x40
  - series: ballast_balancer_condition{job="ballast", instance="one", namespace="shop", balancer="web", condition="Fallback"}
    values: 1x40
  alert_rule_test:
  - {alertname: BallastZoneFailing, eval_time: 1m}
  - alertname: BallastZoneFailing
    eval_time: 2m
    exp_alerts:
    - exp_labels: {job: ballast, zone: a, severity: critical}
      exp_annotations:
        summary: a is failing for 48 Balancers
        runbook_url: docs/runbook.md#ballastzonefailing
  - alertname: BallastFarShort
    eval_time: 10m
    exp_alerts:
    - exp_labels: {job: ballast, namespace: shop, balancer: cart, severity: critical}
      exp_annotations:
        summary: shop/cart has 25% of its replicas Ready
        runbook_url: docs/runbook.md#ballastfarshort
    - exp_labels: {job: ballast, namespace: shop, balancer: pay, severity: critical}
      exp_annotations:
        summary: shop/pay has 5% of its replicas Ready
        runbook_url: docs/runbook.md#ballastfarshort
  # The zone's page has not mended it.
  - alertname: BallastFarShort
    eval_time: 23m
    exp_alerts:
    - exp_labels: {job: ballast, namespace: shop, balancer: cart, severity: critical}
      exp_annotations:
        summary: shop/cart has 25% of its replicas Ready
        runbook_url: docs/runbook.md#ballastfarshort
    - exp_labels: {job: ballast, namespace: shop, balancer: pay, severity: critical}
      exp_annotations:
        summary: shop/pay has 5% of its replicas Ready
        runbook_url: docs/runbook.md#ballastfarshort
    - exp_labels: {job: ballast, namespace: shop, balancer: web, severity: critical}
      exp_annotations:
        summary: shop/web has 25% of its replicas Ready
        runbook_url: docs/runbook.md#ballastfarshort
  - {alertname: BallastFallbackActive, eval_time: 33m}
  - {alertname: BallastZoneFailing, eval_time: 36m}

- name: short fallbacks do not add up
  interval: 1m
  input_series:
  - series: ballast_balancer_condition{job="ballast", instance="one", namespace="shop", balancer="web", condition="Fallback"}
    values: 1x19 0 1x19
  alert_rule_test:
  - {alertname: BallastFallbackActive, eval_time: 40m}

- name: replicas fit in no target
  interval: 1m
  input_series:
  - series: ballast_balancer_overflow_replicas{job="ballast", instance="one", namespace="shop", balancer="web"}
    values: 3x10 0
  alert_rule_test:
  - {alertname: BallastReplicasUnplaced, eval_time: 9m}
  - alertname: BallastReplicasUnplaced
    eval_time: 10m
    exp_alerts:
    - exp_labels: {job: ballast, namespace: shop, balancer: web, severity: warning}
      exp_annotations:
        summary: shop/web has 3 replicas that no target can take
        runbook_url: docs/runbook.md#ballastreplicasunplaced
  - {alertname: BallastReplicasUnplaced, eval_time: 11m}

- name: a service stays short, and then has more than it asks for
  interval: 1m
  input_series:
  - series: ballast_balancer_spec_replicas{job="ballast", instance="one", namespace="shop", balancer="web"}
    values: 6x40
  - series: ballast_balancer_ready_replicas{job="ballast", instance="one", namespace="shop", balancer="web"}
    values: 4x15 8x24
  alert_rule_test:
  - {alertname: BallastReplicasNotReady, eval_time: 14m}
  - alertname: BallastReplicasNotReady
    eval_time: 15m
    exp_alerts:
    - exp_labels: {job: ballast, namespace: shop, balancer: web, severity: warning}
      exp_annotations:
        summary: shop/web has 2 fewer Ready replicas than it asks for
        runbook_url: docs/runbook.md#ballastreplicasnotready
  - {alertname: BallastReplicasNotReady, eval_time: 40m}

- name: a halted release raises its own alert in place of the general one
  interval: 1m
  input_series:
  - series: ballast_balancer_condition{job="ballast", instance="one", namespace="shop", balancer="web", condition="Stalled"}
    values: 1x5 0
  - series: ballast_release_halted{job="ballast", instance="one", namespace="shop", balancer="web"}
    values: 1x5 0
  alert_rule_test:
  - {alertname: BallastReleaseHalted, eval_time: 4m}
  - alertname: BallastReleaseHalted
    eval_time: 5m
    exp_alerts:
    - exp_labels: {job: ballast, namespace: shop, balancer: web, severity: warning}
      exp_annotations:
        summary: A release of shop/web has halted
        runbook_url: docs/runbook.md#ballastreleasehalted
  - {alertname: BallastStalled, eval_time: 5m}
  - {alertname: BallastReleaseHalted, eval_time: 6m}

- name: a Balancer is stalled and contested
  interval: 1m
  input_series:
  - series: ballast_balancer_condition{job="ballast", instance="one", namespace="shop", balancer="web", condition="Stalled"}
    values: 1x5 0x15
  - series: ballast_balancer_condition{job="ballast", instance="one", namespace="shop", balancer="web", condition="Contested"}
    values: 1x15 0
  alert_rule_test:
  - {alertname: BallastStalled, eval_time: 4m}
  - alertname: BallastStalled
    eval_time: 5m
    exp_alerts:
    - exp_labels: {job: ballast, namespace: shop, balancer: web, severity: warning}
      exp_annotations:
        summary: shop/web is stalled and needs a person
        runbook_url: docs/runbook.md#ballaststalled
  - {alertname: BallastStalled, eval_time: 6m}
  - {alertname: BallastContested, eval_time: 14m}
  - alertname: BallastContested
    eval_time: 15m
    exp_alerts:
    - exp_labels: {job: ballast, namespace: shop, balancer: web, severity: warning}
      exp_annotations:
        summary: Something else claims a target of shop/web
        runbook_url: docs/runbook.md#ballastcontested
  - {alertname: BallastContested, eval_time: 16m}

- name: a pool gets a bad edit, which is undone
  interval: 1m
  input_series:
  - series: ballast_pool_valid{job="ballast", instance="one", pool="shared"}
    values: 1 0x5 1
  alert_rule_test:
  - {alertname: BallastPoolInvalid, eval_time: 5m}
  - alertname: BallastPoolInvalid
    eval_time: 6m
    exp_alerts:
    - exp_labels: {job: ballast, pool: shared, severity: warning}
      exp_annotations:
        summary: CapacityPool shared is invalid, and a restart would freeze its claims
        runbook_url: docs/runbook.md#ballastpoolinvalid
  - {alertname: BallastPoolInvalid, eval_time: 7m}

- name: the leader dies and the standby is slow to lead
  interval: 1m
  input_series:
  - series: ballast_leader{job="ballast", instance="one"}
    values: 1x4 stale
  - series: ballast_leader{job="ballast", instance="two"}
    values: 0x9 1x5
  alert_rule_test:
  - {alertname: BallastNoLeader, eval_time: 7m}
  - alertname: BallastNoLeader
    eval_time: 8m
    exp_alerts:
    - exp_labels: {job: ballast, severity: critical}
      exp_annotations:
        summary: No instance of ballast is leading, so no Balancer is served
        runbook_url: docs/runbook.md#ballastnoleader
  - {alertname: BallastNoLeader, eval_time: 10m}

- name: no instance is left, and another job's leader is no help
  interval: 1m
  input_series:
  - series: ballast_leader{job="ballast", instance="one"}
    values: 1x4 stale
  - series: ballast_leader{job="canary", instance="three"}
    values: 1x10
  alert_rule_test:
  - {alertname: BallastNoLeader, eval_time: 7m}
  - alertname: BallastNoLeader
    eval_time: 8m
    exp_alerts:
    - exp_labels: {job: ballast, severity: critical}
      exp_annotations:
        summary: No instance of ballast is leading, so no Balancer is served
        runbook_url: docs/runbook.md#ballastnoleader

- name: the leader's view is stale
  interval: 1m
  input_series:
  - series: ballast_leader{job="ballast", instance="one"}
    values: 1x10
  - series: ballast_watch_stale{job="ballast", instance="one", resource="pods"}
    values: 1x5 0x5
  alert_rule_test:
  - {alertname: BallastWatchStale, eval_time: 4m}
  - alertname: BallastWatchStale
    eval_time: 5m
    exp_alerts:
    - exp_labels: {job: ballast, instance: one, resource: pods, severity: critical}
      exp_annotations:
        summary: The leader, one, has a stale view of pods
        runbook_url: docs/runbook.md#ballastwatchstale
  - {alertname: BallastWatchStale, eval_time: 6m}

- name: only the standby's view is stale
  interval: 1m
  input_series:
  - series: ballast_leader{job="ballast", instance="one"}
    values: 1x20
  - series: ballast_leader{job="ballast", instance="two"}
    values: 0x20
  - series: ballast_watch_stale{job="ballast", instance="two", resource="pods"}
    values: 1x20
  alert_rule_test:
  - {alertname: BallastWatchStale, eval_time: 14m}
  - alertname: BallastWatchStale
    eval_time: 15m
    exp_alerts:
    - exp_labels: {job: ballast, instance: two, resource: pods, severity: warning}
      exp_annotations:
        summary: The standby two has a stale view of pods
        runbook_url: docs/runbook.md#ballastwatchstale

- name: scale writes fail for a while, and conflicts do not count
  interval: 1m
  input_series:
  - series: ballast_scale_writes_total{job="ballast", instance="one", outcome="failed"}
    values: 0+2x20 40x20
  - series: ballast_scale_writes_total{job="ballast", instance="one", outcome="conflict"}
    values: 0+9x40
  alert_rule_test:
  - {alertname: BallastScaleWritesFailing, eval_time: 15m}
  - alertname: BallastScaleWritesFailing
    eval_time: 16m
    exp_alerts:
    - exp_labels: {job: ballast, severity: warning}
      exp_annotations:
        summary: Scale writes by ballast keep failing
        runbook_url: docs/runbook.md#ballastscalewritesfailing
  - {alertname: BallastScaleWritesFailing, eval_time: 30m}

- name: an evacuation is held up, and then finishes
  interval: 1m
  input_series:
  - series: ballast_evacuation_remaining_replicas{job="ballast", instance="one", evacuation="inc-42"}
    values: 2x19 0x10
  - series: ballast_evacuation_blocked_targets{job="ballast", instance="one", evacuation="inc-42"}
    values: 0x30
  alert_rule_test:
  - {alertname: BallastEvacuationUnfinished, eval_time: 14m}
  - alertname: BallastEvacuationUnfinished
    eval_time: 15m
    exp_alerts:
    - exp_labels: {job: ballast, evacuation: inc-42, severity: warning}
      exp_annotations:
        summary: Evacuation inc-42 has not emptied its targets in 15 minutes
        runbook_url: docs/runbook.md#ballastevacuationunfinished
  - {alertname: BallastEvacuationUnfinished, eval_time: 21m}
