# One EKS run and its gate, for any repository. docs/reference/github.md says how to call it.
name: EKS

on:
  workflow_call:
    inputs:
      karpenter:
        description: The release to test, or the one that `image` is built from
        type: string
        required: true
      profile:
        description: What runs besides the smoke scenarios
        type: string
        default: smoke
      partition:
        description: Which of the `partitions` to run
        type: number
        default: 1
      partitions:
        description: Into how many shares of about equal time the scenarios are split
        type: number
        default: 1
      upgrade-from:
        description: The older release that upgrade scenarios start from
        type: string
        default: ""
      kubernetes:
        description: The cluster's version, or the newest or oldest in standard support
        type: string
        default: newest
      image:
        description: Your own image of the controller
        type: string
        default: ""
      chart:
        description: Your own chart, as a path in the calling repository or an address
        type: string
        default: ""
      settings:
        description: More of an environment file's `eks` section, as JSON
        type: string
        default: "{}"
      role:
        description: The runner's role, if not the variable PLUMBLINE_ROLE_ARN
        type: string
        default: ""
      boundary:
        description: Its permissions boundary, if not the variable PLUMBLINE_BOUNDARY_ARN
        type: string
        default: ""
      region:
        description: The region, if not the variable PLUMBLINE_REGION or us-east-1
        type: string
        default: ""
      artifact:
        description: The run's artifact, if not eks-KUBERNETES-PROFILE, with -M-of-N for a partition
        type: string
        default: ""
      policy:
        description: The gate's policy, as a path in the calling repository
        type: string
        default: .plumbline/reports/policies/release.yaml
      baselines:
        description: The most baselines to compare with
        type: number
        default: 7

permissions: {}

jobs:
  run:
    runs-on: ubuntu-24.04
    timeout-minutes: 360
    permissions:
      actions: read
      contents: read
      id-token: write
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
      # Installed before there are credentials, so that no build script sees them.
      - uses: ./.plumbline
        with:
          command: install
          source: ${{ job.workflow_repository }}@${{ job.workflow_sha }}
      - name: Write the environment file
        env:
          KUBERNETES: ${{ inputs.kubernetes }}
          BOUNDARY: ${{ inputs.boundary || vars.PLUMBLINE_BOUNDARY_ARN }}
          IMAGE: ${{ inputs.image }}
          CHART: ${{ inputs.chart }}
          SETTINGS: ${{ inputs.settings }}
        run: |
          jq --null-input --argjson settings "$SETTINGS" '
            def given: with_entries(select(.value != ""));
            {version: 1, eks: (({
              kubernetes: env.KUBERNETES, permissions_boundary: env.BOUNDARY, expires_after: "6h",
              helm: ({image: env.IMAGE, chart: env.CHART} | given)
            } | given) * $settings)}' > plumbline-eks.yaml
      - uses: aws-actions/configure-aws-credentials@e7f100cf4c008499ea8adda475de1042d6975c7b # v6.2.0
        with:
          role-to-assume: ${{ inputs.role || vars.PLUMBLINE_ROLE_ARN }}
          aws-region: ${{ inputs.region || vars.PLUMBLINE_REGION || 'us-east-1' }}
          role-duration-seconds: 21600
      - uses: ./.plumbline
        with:
          command: run-and-gate
          source: ${{ job.workflow_repository }}@${{ job.workflow_sha }}
          env: plumbline-eks.yaml
          karpenter: ${{ inputs.karpenter }}
          # The default policy requires the smoke scenarios of every run.
          profile: smoke,${{ inputs.profile }}
          partition: ${{ inputs.partition }}/${{ inputs.partitions }}
          upgrade-from: ${{ inputs.upgrade-from }}
          interrupt-after: 255
          artifact: >-
            ${{ inputs.artifact || format(inputs.partitions == 1 && 'eks-{0}-{1}' || 'eks-{0}-{1}-{2}-of-{3}',
            inputs.kubernetes, inputs.profile, inputs.partition, inputs.partitions) }}
          policy: ${{ inputs.policy }}
          baselines: ${{ inputs.baselines }}
