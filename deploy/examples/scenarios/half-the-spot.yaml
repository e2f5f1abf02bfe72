# For queues.yaml. Half of the 200 spot places go for an hour, and the queues' guarantees share the rest.
duration: 90m
fleet:
  hosts:
  - {zone: spot, count: 50, slots: 4}
  - {zone: on-demand, count: 100, slots: 4}
events:
- {at: 5m, for: 1h, reclaim: {zone: spot, hosts: 50%}}
