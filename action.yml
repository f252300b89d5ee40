name: Plumbline
description: Tests a Karpenter build, and passes or blocks it against its earlier runs.

# docs/reference/github.md says more of each.
inputs:
  command:
    description: install, run, gate or run-and-gate
    default: run
  env:
    description: local, local-eks, kind, eks, existing, or an environment file
  karpenter:
    description: A release, a built controller, or a folder that holds one
  profile:
    description: The profiles to run, joined by commas
  scenarios:
    description: Run only the scenarios whose names contain one of these words
  partition:
    description: Run one of N shares of about equal time, written M/N
  upgrade-from:
    description: The older Karpenter that upgrade scenarios start from
  interrupt-after:
    description: The minutes after which the run is told to write its report and tear down
  path:
    description: The run's folder
    default: plumbline-run
  artifact:
    description: The artifact that holds the run, in this workflow run and in earlier ones
    default: plumbline-run
  retention-days:
    description: How long the artifact is kept
    default: "30"
  policy:
    description: The gate's policy file
  baselines:
    description: The most baselines to compare with
    default: "7"
  features:
    description: The Cargo features of a build from source
    default: aws
  source:
    description: Where this action came from, as OWNER/NAME@REF
    default: ${{ github.action_repository }}@${{ github.action_ref }}
  token:
    description: Reads releases and artifacts
    default: ${{ github.token }}

outputs:
  decision:
    description: The gate's answer, which is passed, blocked or refused
    value: ${{ steps.gate.outputs.decision }}

runs:
  using: composite
  steps:
    - name: Check the inputs
      id: plan
      shell: bash
      env:
        COMMAND: ${{ inputs.command }}
        ARTIFACT: ${{ inputs.artifact }}
        BASELINES: ${{ inputs.baselines }}
        INTERRUPT_AFTER: ${{ inputs.interrupt-after }}
        POLICY: ${{ inputs.policy }}
      run: '"$GITHUB_ACTION_PATH/action/plan.sh"'

    - name: Install a release
      id: install
      shell: bash
      env:
        GH_TOKEN: ${{ inputs.token }}
        SOURCE: ${{ inputs.source }}
        FEATURES: ${{ inputs.features }}
      run: '"$GITHUB_ACTION_PATH/action/install.sh" release'
    - id: cache
      if: steps.install.outputs.build-key != ''
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ runner.temp }}/plumbline/build
        key: ${{ steps.install.outputs.build-key }}
    - name: Build from source
      if: steps.install.outputs.build-key != ''
      shell: bash
      env:
        SOURCE: ${{ inputs.source }}
        FEATURES: ${{ inputs.features }}
      run: '"$GITHUB_ACTION_PATH/action/install.sh" build'
    # Saved at once, since a cache that waits for the end of the job is lost when the run is red.
    - if: steps.install.outputs.build-key != '' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ runner.temp }}/plumbline/build
        key: ${{ steps.install.outputs.build-key }}

    - name: Run
      id: run
      if: steps.plan.outputs.run == 'true'
      # The gate decides, if there is one, and its policy may waive a violation.
      continue-on-error: true
      shell: bash
      env:
        ENVIRONMENT: ${{ inputs.env }}
        KARPENTER: ${{ inputs.karpenter }}
        PROFILE: ${{ inputs.profile }}
        SCENARIOS: ${{ inputs.scenarios }}
        PARTITION: ${{ inputs.partition }}
        UPGRADE_FROM: ${{ inputs.upgrade-from }}
        INTERRUPT_AFTER: ${{ inputs.interrupt-after }}
        RUN: ${{ inputs.path }}
      # With `exec`, the signal that cancels the job reaches Plumbline.
      run: exec "$GITHUB_ACTION_PATH/action/run.sh"
    - name: Summarize and tear down
      if: always() && steps.run.outcome != 'skipped'
      shell: bash
      env:
        ENVIRONMENT: ${{ inputs.env }}
        RUN: ${{ inputs.path }}
      run: |
        [ ! -f "$RUN/report.md" ] || cat -- "$RUN/report.md" >>"$GITHUB_STEP_SUMMARY"
        plumbline down ${ENVIRONMENT:+"--env=$ENVIRONMENT"}
    - if: always() && steps.run.outcome != 'skipped' && inputs.artifact != ''
      uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
      with:
        name: ${{ inputs.artifact }}
        path: ${{ inputs.path }}
        retention-days: ${{ inputs.retention-days }}
    - name: Fail as the run did
      if: steps.run.outcome == 'failure' && steps.plan.outputs.gate != 'true'
      shell: bash
      run: |
        echo "::error::The run did not hold; its log above says why"
        exit 1

    - name: Gate
      id: gate
      if: steps.plan.outputs.gate == 'true'
      shell: bash
      env:
        GH_TOKEN: ${{ inputs.token }}
        COMMAND: ${{ inputs.command }}
        RUN: ${{ inputs.path }}
        ARTIFACT: ${{ inputs.artifact }}
        POLICY: ${{ inputs.policy }}
        BASELINES: ${{ inputs.baselines }}
      run: '"$GITHUB_ACTION_PATH/action/gate.sh"'
    - name: Keep the run as a baseline
      if: steps.gate.outputs.baseline != ''
      uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
      with:
        name: ${{ steps.gate.outputs.baseline }}
        path: ${{ inputs.path }}
        retention-days: ${{ inputs.retention-days }}
