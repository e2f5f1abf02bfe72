# Prometheus alert rules. They expect the scrape job "ballast"; the chart puts its own job in that one's place.
#
# Only the leader exports a Balancer's series. last_over_time bridges the gap when the leader changes, which would
# otherwise start an alert's wait again.
groups:
- name: ballast-balancers
  rules:
  # First, because the rules under it leave out the Balancers that it speaks for.
  - alert: BallastZoneFailing
    expr: |
      max by (job, zone) (last_over_time(ballast_zone_failing_balancers{job="ballast"}[2m]))
      >= clamp_min(max by (job, zone) (last_over_time(ballast_zone_balancers{job="ballast"}[2m])) / 4, 3)
    for: 2m
    labels: {severity: critical}
    annotations:
      summary: '{{ $labels.zone }} is failing for {{ $value }} Balancers'
      runbook_url: docs/runbook.md#ballastzonefailing
  # This and the next fire soon in an incident. A service that is only growing gets 10 minutes more.
  - alert: BallastNothingReady
    expr: |
      max by (job, namespace, balancer) (
        last_over_time(ballast_balancer_spec_replicas{job="ballast"}[2m]) > 0
        and last_over_time(ballast_balancer_ready_replicas{job="ballast"}[2m]) == 0
      )
      and on (job, namespace, balancer) (
        increase(ballast_balancer_short_replica_seconds_total{job="ballast"}[5m]) > 0
        or (
          min by (job, namespace, balancer) (min_over_time(ballast_balancer_spec_replicas{job="ballast"}[10m])) > 0
          and max by (job, namespace, balancer) (max_over_time(ballast_balancer_ready_replicas{job="ballast"}[10m])) == 0
          and on (job, namespace, balancer) last_over_time(ballast_balancer_spec_replicas{job="ballast"}[2m] offset 10m)
        )
      )
    for: 3m
    labels: {severity: critical}
    annotations:
      summary: '{{ $labels.namespace }}/{{ $labels.balancer }} has none of its {{ $value }} replicas Ready'
      runbook_url: docs/runbook.md#ballastnothingready
  - alert: BallastFarShort
    expr: |
      min by (job, namespace, balancer) (
        last_over_time(ballast_balancer_ready_replicas{job="ballast"}[2m])
        / last_over_time(ballast_balancer_spec_replicas{job="ballast"}[2m])
      ) < 0.5
      and on (job, namespace, balancer) (
        increase(ballast_balancer_short_replica_seconds_total{job="ballast"}[5m]) > 0
        or (
          max by (job, namespace, balancer) (max_over_time(ballast_balancer_ready_replicas{job="ballast"}[10m]))
          / min by (job, namespace, balancer) (min_over_time(ballast_balancer_spec_replicas{job="ballast"}[10m])) < 0.5
          and on (job, namespace, balancer) last_over_time(ballast_balancer_spec_replicas{job="ballast"}[2m] offset 10m)
        )
      )
      unless on (job, namespace, balancer) ALERTS{job="ballast", alertname="BallastNothingReady", alertstate="firing"}
      unless on (job, namespace, balancer) (
        last_over_time(ballast_balancer_failing_zone{job="ballast"}[2m])
        and on (job, zone) ALERTS{job="ballast", alertname="BallastZoneFailing", alertstate="firing"}
        unless on (job, zone) ALERTS{job="ballast", alertname="BallastZoneFailing", alertstate="firing"} offset 15m
      )
    for: 5m
    labels: {severity: critical}
    annotations:
      summary: '{{ $labels.namespace }}/{{ $labels.balancer }} has {{ $value | humanizePercentage }} of its replicas Ready'
      runbook_url: docs/runbook.md#ballastfarshort
  - alert: BallastReplicasNotReady
    expr: |
      max by (job, namespace, balancer) (
        last_over_time(ballast_balancer_spec_replicas{job="ballast"}[2m])
        - last_over_time(ballast_balancer_ready_replicas{job="ballast"}[2m])
      ) > 0
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: '{{ $labels.namespace }}/{{ $labels.balancer }} has {{ $value }} fewer Ready replicas than it asks for'
      runbook_url: docs/runbook.md#ballastreplicasnotready
  - alert: BallastReplicasUnplaced
    expr: max by (job, namespace, balancer) (last_over_time(ballast_balancer_overflow_replicas{job="ballast"}[2m])) > 0
    for: 10m
    labels: {severity: warning}
    annotations:
      summary: '{{ $labels.namespace }}/{{ $labels.balancer }} has {{ $value }} replicas that no target can take'
      runbook_url: docs/runbook.md#ballastreplicasunplaced
  - alert: BallastFallbackActive
    expr: |
      max by (job, namespace, balancer) (
        last_over_time(ballast_balancer_condition{job="ballast", condition="Fallback"}[2m])
      ) == 1
      unless on (job, namespace, balancer) (
        last_over_time(ballast_balancer_failing_zone{job="ballast"}[2m])
        and on (job, zone) ALERTS{job="ballast", alertname="BallastZoneFailing", alertstate="firing"}
      )
    for: 30m
    labels: {severity: warning}
    annotations:
      summary: '{{ $labels.namespace }}/{{ $labels.balancer }} has had a target short for 30 minutes'
      runbook_url: docs/runbook.md#ballastfallbackactive
  - alert: BallastStalled
    expr: |
      max by (job, namespace, balancer) (
        last_over_time(ballast_balancer_condition{job="ballast", condition="Stalled"}[2m])
      ) == 1
      unless max by (job, namespace, balancer) (last_over_time(ballast_release_halted{job="ballast"}[2m])) == 1
    for: 5m
    labels: {severity: warning}
    annotations:
      summary: '{{ $labels.namespace }}/{{ $labels.balancer }} is stalled and needs a person'
      runbook_url: docs/runbook.md#ballaststalled
  - alert: BallastReleaseHalted
    expr: max by (job, namespace, balancer) (last_over_time(ballast_release_halted{job="ballast"}[2m])) == 1
    for: 5m
    labels: {severity: warning}
    annotations:
      summary: 'A release of {{ $labels.namespace }}/{{ $labels.balancer }} has halted'
      runbook_url: docs/runbook.md#ballastreleasehalted
  - alert: BallastContested
    expr: |
      max by (job, namespace, balancer) (
        last_over_time(ballast_balancer_condition{job="ballast", condition="Contested"}[2m])
      ) == 1
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: 'Something else claims a target of {{ $labels.namespace }}/{{ $labels.balancer }}'
      runbook_url: docs/runbook.md#ballastcontested
  - alert: BallastEvacuationUnfinished
    expr: |
      max by (job, evacuation) (
        last_over_time(ballast_evacuation_remaining_replicas{job="ballast"}[2m])
        + last_over_time(ballast_evacuation_blocked_targets{job="ballast"}[2m])
      ) > 0
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: 'Evacuation {{ $labels.evacuation }} has not emptied its targets in 15 minutes'
      runbook_url: docs/runbook.md#ballastevacuationunfinished
  - alert: BallastPoolInvalid
    expr: max by (job, pool) (last_over_time(ballast_pool_valid{job="ballast"}[2m])) == 0
    for: 5m
    labels: {severity: warning}
    annotations:
      summary: 'CapacityPool {{ $labels.pool }} is invalid, and a restart would freeze its claims'
      runbook_url: docs/runbook.md#ballastpoolinvalid

- name: ballast-controller
  rules:
  - alert: BallastNoLeader
    expr: max by (job) (ballast_leader{job="ballast"}) == 0 or absent(ballast_leader{job="ballast"})
    for: 3m
    labels: {severity: critical}
    annotations:
      summary: 'No instance of {{ $labels.job }} is leading, so no Balancer is served'
      runbook_url: docs/runbook.md#ballastnoleader
  - alert: BallastWatchStale
    expr: ballast_watch_stale{job="ballast"} == 1 and on (instance) ballast_leader{job="ballast"} == 1
    for: 5m
    labels: {severity: critical}
    annotations:
      summary: 'The leader, {{ $labels.instance }}, has a stale view of {{ $labels.resource }}'
      runbook_url: docs/runbook.md#ballastwatchstale
  - alert: BallastWatchStale
    expr: ballast_watch_stale{job="ballast"} == 1 and on (instance) ballast_leader{job="ballast"} == 0
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: 'The standby {{ $labels.instance }} has a stale view of {{ $labels.resource }}'
      runbook_url: docs/runbook.md#ballastwatchstale
  - alert: BallastScaleWritesFailing
    expr: sum by (job) (rate(ballast_scale_writes_total{job="ballast", outcome="failed"}[5m])) > 0
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: 'Scale writes by {{ $labels.job }} keep failing'
      runbook_url: docs/runbook.md#ballastscalewritesfailing
