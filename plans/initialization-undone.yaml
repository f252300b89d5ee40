version: 1
scenario: repair::not_ready
faults:
- fault: stale-watch
  write: CreateFleet
  occurrence: 1
found:
  autoscaler: Karpenter v1.14.0
  breaks: progress-is-kept
  reproduced: 3
  replays: 3
