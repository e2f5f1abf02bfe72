# A rack is drained, a zone is cordoned, and hosts are reclaimed after a notice. Play it with and without the budget.
#   ballast simulate -f deploy/examples/three-zones.yaml -f deploy/examples/disruption-budget.yaml \
#     --scenario deploy/examples/scenarios/drains.yaml
duration: 1h
fleet:
  hostsPerRack: 3
  hosts:
  - {zone: zone-a, count: 6, slots: 2, startDelay: 20s}
  - {zone: zone-b, count: 6, slots: 2, startDelay: 20s}
  - {zone: zone-c, count: 6, slots: 2, startDelay: 20s}
events:
- {at: 3m, for: 5m, maintenance: {rack: 0}}
- {at: 12m, for: 10m, maintenance: {zone: zone-b, mode: Cordoned}}
- {at: 35m, for: 10m, reclaim: {zone: zone-c, notice: 2m}}
