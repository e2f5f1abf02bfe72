#!/usr/bin/env bash
# Gives the CPU time of `ballast simulate` on a day of 100 Balancers of 100 replicas on 10,000 hosts: with room, with too
# little, and with none. Then it compares the first with a tenth of the Balancers, and with a tenth of the replicas.
#
#   simulate.sh [BINARY]
#
# BALANCERS and REPLICAS set other sizes. There is a host for each replica.
set -euo pipefail

ballast=${1:-build/ballast}
all_balancers=${BALANCERS:-100}
all_replicas=${REPLICAS:-100}

# COUNT REPLICAS
balancers() {
  for app in $(seq --format 'app-%.0f' "$1"); do
    cat <<EOF
---
apiVersion: balancer.x-k8s.io/v1alpha1
kind: Balancer
metadata: {name: $app}
spec:
  replicas: $2
  selector: {matchLabels: {app: $app}}
  policy:
    policyName: proportional
    proportions: {targetProportions: {a: 1, b: 1, c: 1}}
    fallback: {startupTimeoutSeconds: 60}
  targets:
  - {name: a, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: $app-a}}
  - {name: b, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: $app-b}}
  - {name: c, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: $app-c}}
EOF
  done
}

# HOSTS SLOTS
scenario() {
  cat <<EOF
duration: 1d
fleet:
  hosts:
  - {zone: a, count: $((($1 + 2) / 3)), slots: $2, startDelay: 20s}
  - {zone: b, count: $((($1 + 1) / 3)), slots: $2, startDelay: 30s}
  - {zone: c, count: $(($1 / 3)), slots: $2, startDelay: 40s}
events:
- {at: 1m, every: 10m, for: 15m, reclaim: {hosts: 2%}}
- {at: 2h, every: 8h, for: 1h, outage: {zone: a}}
- {at: 4h, every: 6h, for: 3h, demand: {replicas: 150%}}
- {at: 5h, every: 1h, for: 30m, maintenance: {rack: 7}}
- {at: 12h, for: 20m, release: {pods: CrashLoop}}
EOF
}

# BALANCERS REPLICAS SLOTS: prints milliseconds.
cpu_of() {
  local TIMEFORMAT='%3U + %3S' times
  times=$({ time "$ballast" simulate -f <(balancers "$1" "$2") --scenario <(scenario $(($1 * $2)) "$3") \
    >/dev/null 2>&3; } 3>&2 2>&1) || return
  awk "BEGIN { printf \"%.0f\", 1000 * ($times) }"
}

# WHAT BALANCERS REPLICAS
compare() {
  local tenth
  tenth=$(cpu_of "$2" "$3" 4)
  awk "BEGIN { printf \"ten times the $1: %.1f times the CPU of $2 Balancers of $3 replicas, $tenth ms\n\", $roomy / $tenth }"
}

roomy=$(cpu_of "$all_balancers" "$all_replicas" 4)
echo "4 slots a host: $roomy ms"
for slots in 1 0; do
  cpu=$(cpu_of "$all_balancers" "$all_replicas" "$slots")
  echo "$slots slots a host: $cpu ms"
done
compare Balancers $((all_balancers / 10)) "$all_replicas"
compare replicas "$all_balancers" $((all_replicas / 10))
