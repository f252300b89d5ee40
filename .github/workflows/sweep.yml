# Removes the expired runs of jobs that never reached their teardown. Any repository can call it.
name: Sweep

on:
  schedule:
    - cron: "47 */3 * * *"
  workflow_dispatch:
  workflow_call:
    inputs:
      role:
        description: The runner's role, if not the variable PLUMBLINE_ROLE_ARN
        type: string
        default: ""
      region:
        description: The region, if not the variable PLUMBLINE_REGION or us-east-1
        type: string
        default: ""

permissions: {}

concurrency:
  group: plumbline-sweep-${{ inputs.region }}
  cancel-in-progress: false

jobs:
  sweep:
    if: inputs.role != '' || vars.PLUMBLINE_ROLE_ARN != ''
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    permissions:
      contents: read
      id-token: write
    steps:
      # `./` is the caller's repository, and `$/` cannot name an action at the root.
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          repository: ${{ job.workflow_repository }}
          ref: ${{ job.workflow_sha }}
          path: .plumbline
          persist-credentials: false
      - uses: ./.plumbline
        with:
          command: install
          source: ${{ job.workflow_repository }}@${{ job.workflow_sha }}
      - uses: aws-actions/configure-aws-credentials@e7f100cf4c008499ea8adda475de1042d6975c7b # v6.2.0
        with:
          role-to-assume: ${{ inputs.role || vars.PLUMBLINE_ROLE_ARN }}
          aws-region: ${{ inputs.region || vars.PLUMBLINE_REGION || 'us-east-1' }}
          role-duration-seconds: 7200
      - run: plumbline sweep --delete
