# Gates the run that an earlier job uploaded, against the calling workflow's last green runs.
# docs/reference/gate.md says how to call it.
name: Release gate

on:
  workflow_call:
    inputs:
      artifact:
        description: The artifact that holds the run's folder, in this workflow run and in earlier ones
        type: string
        required: true
      policy:
        description: The policy's path in the repository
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
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - uses: ./.github/actions/install
      # A failed request fails the job: it must not pass for "there is no baseline".
      - name: Fetch the run and its baselines
        working-directory: ${{ runner.temp }}
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          ARTIFACT: ${{ inputs.artifact }}
          WANTED: ${{ inputs.baselines }}
        run: |
          gh run download "$GITHUB_RUN_ID" --name "$ARTIFACT" --dir run
          branch=$(gh api "repos/$GH_REPO" --jq .default_branch)
          workflow=$(gh api "repos/$GH_REPO/actions/runs/$GITHUB_RUN_ID" --jq .workflow_id)
          # A fork's pull request can come from a branch with the same name.
          green=$(gh api --method GET "repos/$GH_REPO/actions/workflows/$workflow/runs" \
            -f branch="$branch" -f status=success -f per_page=30 \
            --jq '.workflow_runs[] | select(.event | IN("schedule", "workflow_dispatch", "push")) | .id')
          kept=0
          for id in $green; do
            [ "$kept" -lt "$WANTED" ] || break
            [ "$id" != "$GITHUB_RUN_ID" ] || continue
            live=$(gh api --method GET "repos/$GH_REPO/actions/runs/$id/artifacts" -f name="$ARTIFACT" \
              --jq '[.artifacts[] | select(.expired | not)] | length')
            [ "$live" -gt 0 ] || continue
            gh run download "$id" --name "$ARTIFACT" --dir "baseline-$id"
            # The gate exits with 2, and says why, for a baseline that is unlike or not whole.
            status=0
            plumbline gate run --baseline "baseline-$id" > /dev/null || status=$?
            if [ "$status" -le 1 ]; then kept=$((kept + 1)); continue; fi
            echo "- Left out the baseline $id, which the gate refused; this job's log says why." >> "$GITHUB_STEP_SUMMARY"
            rm -r "baseline-$id"
          done
      - name: Gate
        working-directory: ${{ runner.temp }}
        env:
          POLICY: ${{ inputs.policy }}
        run: |
          shopt -s nullglob
          options=(--format markdown)
          [ -z "$POLICY" ] || options+=(--policy "$GITHUB_WORKSPACE/$POLICY")
          for baseline in baseline-*; do options+=(--baseline "$baseline"); done
          plumbline gate run "${options[@]}" 2>&1 | tee -a "$GITHUB_STEP_SUMMARY"
