# One EKS run and its gate. nightly.yml calls this once for each Kubernetes version and profile.
name: EKS

on:
  workflow_call:
    inputs:
      kubernetes:
        type: string
        required: true
      profile:
        type: string
        required: true
      karpenter:
        type: string
        required: true

permissions: {}

jobs:
  run:
    runs-on: ubuntu-24.04
    timeout-minutes: 360
    permissions:
      contents: read
      id-token: write
    env:
      PLUMBLINE_ENV: nightly.yaml
      PLUMBLINE_KARPENTER: ${{ inputs.karpenter }}
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      # Built before there are credentials, so that no build script sees them.
      - uses: ./.github/actions/install
        with:
          features: aws
      - name: Write the environment file
        env:
          KUBERNETES: ${{ inputs.kubernetes }}
          BOUNDARY: ${{ vars.PLUMBLINE_BOUNDARY_ARN }}
        run: |
          jq --null-input '{version: 1, eks: {
            kubernetes: env.KUBERNETES, permissions_boundary: env.BOUNDARY, expires_after: "6h"
          }}' > "$PLUMBLINE_ENV"
      - id: sign-in
        uses: aws-actions/configure-aws-credentials@e7f100cf4c008499ea8adda475de1042d6975c7b # v6.2.0
        with:
          role-to-assume: ${{ vars.PLUMBLINE_ROLE_ARN }}
          aws-region: ${{ vars.PLUMBLINE_REGION || 'us-east-1' }}
          role-duration-seconds: 21600
      # The interrupt lets the run write its report and tear down, before the step's limit kills it.
      - name: Run
        timeout-minutes: 290
        env:
          # The gate requires the smoke scenarios of every run.
          PROFILES: smoke,${{ inputs.profile }}
        run: |
          timeout --signal=INT --foreground --preserve-status 255m \
            plumbline run --profile "$PROFILES" --out run
      - name: Tear down
        if: always() && steps.sign-in.outcome == 'success'
        timeout-minutes: 45
        run: plumbline down
      - name: Summarize
        if: always() && hashFiles('run/report.md') != ''
        run: cat run/report.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        if: always()
        with:
          name: eks-${{ inputs.kubernetes }}-${{ inputs.profile }}
          path: run
          retention-days: 30

  gate:
    needs: run
    if: ${{ !cancelled() }}
    permissions:
      contents: read
      actions: read
    uses: ./.github/workflows/release-gate.yml
    with:
      artifact: eks-${{ inputs.kubernetes }}-${{ inputs.profile }}
      policy: reports/policies/release.yaml
