# Two days of made-up spot capacity, for cheapest.yaml. The target on-demand is not in the trace, so it never runs out.
duration: 2d
trace:
  file: spot-trace.csv
  startDelay: 1m
