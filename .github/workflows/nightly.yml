# docs/guides/nightly-and-gate.md says how to set up the role and the repository variables.
name: Nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:
    inputs:
      karpenter:
        description: The Karpenter release to test, if not the usual one
        type: string

permissions: {}

concurrency:
  group: nightly
  # A cancelled job gets too little time to tear its cluster down.
  cancel-in-progress: false

jobs:
  eks:
    if: vars.PLUMBLINE_ROLE_ARN != ''
    strategy:
      fail-fast: false
      # `concurrent_runs` below has the preflight check the region's quotas for this many.
      max-parallel: 3
      matrix:
        # Of those that EKS has in standard support, and that the release supports.
        kubernetes: [oldest, newest]
        # Scenarios take turns on a cluster, and a job is limited to six hours.
        partition: [1, 2, 3, 4]
    permissions:
      actions: read
      contents: read
      id-token: write
    uses: ./.github/workflows/eks.yml
    with:
      kubernetes: ${{ matrix.kubernetes }}
      profile: core,aws,faults
      partition: ${{ matrix.partition }}
      partitions: 4
      upgrade-from: ${{ vars.PLUMBLINE_UPGRADE_FROM || '1.13.1' }}
      karpenter: ${{ inputs.karpenter || vars.PLUMBLINE_KARPENTER || '1.14.1' }}
      settings: '{"concurrent_runs": 3}'
