version: 1
actions:
- drift
- wait: 9
- interrupt: 2
faults:
- fault: stale-watch
  write: delete nodeclaims
  occurrence: 1
found:
  autoscaler: Karpenter v1.14.0
  breaks: workloads-stay-up
  reproduced: 3
  replays: 3
