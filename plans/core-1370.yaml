version: 1
scenario: replacement::category_change
faults:
- fault: stall
  write: delete nodes
  occurrence: 1
found:
  autoscaler: Karpenter v1.0.4
  breaks: taint-kept-while-deleting
  reproduced: 3
  replays: 3
