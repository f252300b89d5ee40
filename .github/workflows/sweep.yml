# Removes the expired runs of jobs that never reached their teardown.
name: Sweep

on:
  schedule:
    - cron: "47 */3 * * *"
  workflow_dispatch:

permissions: {}

concurrency:
  group: sweep
  cancel-in-progress: false

jobs:
  sweep:
    if: vars.PLUMBLINE_ROLE_ARN != ''
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - uses: ./.github/actions/install
        with:
          features: aws
      - uses: aws-actions/configure-aws-credentials@e7f100cf4c008499ea8adda475de1042d6975c7b # v6.2.0
        with:
          role-to-assume: ${{ vars.PLUMBLINE_ROLE_ARN }}
          aws-region: ${{ vars.PLUMBLINE_REGION || 'us-east-1' }}
          role-duration-seconds: 7200
      - run: plumbline sweep --delete
