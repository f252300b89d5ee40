# A policy for `plumbline gate --policy`. Every key is optional; docs/reference/gate.md explains them.
version: 1

# These must be in the run and hold. Anything else that ran still blocks if it is violated.
require:
  profiles: [smoke]

# Starting points, loose enough for a real cloud. Tighten them from your own runs.
limits:
  - { phase: pending_to_claim, percentile: 90, max: 15s }
  - { phase: node_to_registered, percentile: 90, max: 15s }
  - { phase: pending_to_ready, percentile: 90, max: 4m }

regression:
  # A slow night at AWS is no reason to hold a release.
  phases: controller
  tolerance: 15%
  ignore_below: 100ms

# waivers:
#   - invariant: replacement-ready-at-eviction
#     scenario: "replacement::*"
#     reason: Karpenter does not promise this, and our budgets cover it.
#     expires: 2027-03-31
