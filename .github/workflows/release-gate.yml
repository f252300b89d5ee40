# Gates the run that an earlier job uploaded, for any repository.
# docs/reference/github.md says how to call it.
name: Release gate

on:
  workflow_call:
    inputs:
      artifact:
        description: The artifact that holds the run's folder, in this workflow run and in earlier ones
        type: string
        required: true
      policy:
        description: The policy's path in the calling repository
        type: string
        default: ""
      baselines:
        description: The most baselines to compare with
        type: number
        default: 7

permissions: {}

jobs:
  gate:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    permissions:
      actions: read
      contents: read
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      # `./` is the caller's repository, and `$/` cannot name an action at the root.
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          repository: ${{ job.workflow_repository }}
          ref: ${{ job.workflow_sha }}
          path: .plumbline
          persist-credentials: false
      - uses: ./.plumbline
        with:
          command: gate
          source: ${{ job.workflow_repository }}@${{ job.workflow_sha }}
          features: ""
          path: ${{ runner.temp }}/run
          artifact: ${{ inputs.artifact }}
          policy: ${{ inputs.policy }}
          baselines: ${{ inputs.baselines }}
