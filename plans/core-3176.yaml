version: 1
scenario: replacement::category_change
faults:
  - fault: user-delete
    write: create nodeclaims
    occurrence: 1
found:
  autoscaler: Karpenter v1.14.0
  breaks: scaling-resumes
  reproduced: 1
  replays: 5
