version: 1
scenario: replacement::category_change
faults:
  - upset: user-delete
    write: create nodeclaims
    occasion: 1
found:
  autoscaler: Karpenter v1.14.0
  breaks: scaling-resumes
  reproduced: 1
  replays: 5
