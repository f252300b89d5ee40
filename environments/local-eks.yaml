# `local`, made as slow and as awkward as EKS. See docs/reference/local-eks.md.
version: 1
local-eks:
  boot: {min: 35s, max: 75s}
  shutdown: {min: 30s, max: 90s}
  cpu_limit: 64
