#!/usr/bin/env bash
# Gates a run against the earlier runs of this workflow in which the same artifact passed.
source "$(dirname "$0")/common.sh"

# The runs of other events can hold a stranger's code, under the name of the default branch.
trusted_events='"schedule", "workflow_dispatch", "push"'
export ARTIFACT PASSED=$ARTIFACT-passed

# A failed request must not pass for "there is no baseline".
api() {
  gh api --method GET "repos/$GITHUB_REPOSITORY$1" "${@:2}" ||
    fail "GitHub did not answer for repos/$GITHUB_REPOSITORY$1; the job needs the permission \`actions: read\`"
}

# Prints the id of a workflow run's artifact that meets a condition. Each attempt can add one.
newest_artifact() {
  api "/actions/runs/$1/artifacts" -f per_page=100 --paginate \
    --jq ".artifacts[] | select((.expired | not) and ($2)) | \"\(.created_at) \(.id)\"" |
    sort | tail -n 1 | cut -d ' ' -f 2
}

download() {
  api "/actions/artifacts/$1/zip" >"$work/artifact.zip"
  mkdir -p -- "$2"
  unzip -q "$work/artifact.zip" -d "$2"
}

# The gate exits with 2, and says why, for a run that is unlike or not whole.
is_accepted() {
  plumbline gate "$@" >/dev/null || [ $? = 1 ]
}

fetch_baselines() {
  local workflow earlier run id passed artifact kept=0
  workflow=$(api "/actions/runs/$GITHUB_RUN_ID" --jq .workflow_id)
  earlier=$(api "/actions/workflows/$workflow/runs" -f branch="$branch" -f status=completed -f per_page=50 \
    --jq ".workflow_runs[] | select(.event | IN($trusted_events)) | \"\(.id):\(.conclusion)\"")
  for run in $earlier; do
    id=${run%:*}
    [ "$kept" -lt "$BASELINES" ] || break
    [ "$id" != "$GITHUB_RUN_ID" ] || continue
    passed='.name == env.PASSED'
    [ "${run#*:}" != success ] || passed+=' or .name == env.ARTIFACT'
    artifact=$(newest_artifact "$id" "$passed")
    [ -n "$artifact" ] || continue
    download "$artifact" "baseline-$id"
    if is_accepted "$RUN" --baseline "baseline-$id"; then
      options+=(--baseline "baseline-$id")
      kept=$((kept + 1))
    else
      echo "- Left out the baseline $id, which the gate refused; this job's log says why." >>"$GITHUB_STEP_SUMMARY"
    fi
  done
}

[[ $RUN == /* ]] || RUN=$PWD/$RUN
[[ $POLICY == /* || -z $POLICY ]] || POLICY=$PWD/$POLICY
work=$(mktemp -d "$RUNNER_TEMP/plumbline-gate.XXXXXX")
cd "$work"

if [ "$COMMAND" = gate ] && [ ! -e "$RUN" ]; then
  artifact=$(newest_artifact "$GITHUB_RUN_ID" '.name == env.ARTIFACT')
  [ -n "$artifact" ] || fail "there is no $RUN, and no earlier job uploaded the artifact '$ARTIFACT'"
  download "$artifact" "$RUN"
fi

options=(--format markdown)
[ -z "$POLICY" ] || options+=(--policy "$POLICY")
branch=
if [ "$BASELINES" -gt 0 ] && is_accepted "$RUN" 2>/dev/null; then
  branch=$(api "" --jq .default_branch)
  fetch_baselines
fi

status=0
plumbline gate "$RUN" "${options[@]}" 2>&1 | tee -a "$GITHUB_STEP_SUMMARY" || status=$?
case $status in
0) output decision passed ;;
1) output decision blocked ;;
*) output decision refused ;;
esac
if [[ $status == 0 && $GITHUB_REF == "refs/heads/$branch" && $trusted_events == *\""$GITHUB_EVENT_NAME"\"* ]]; then
  output baseline "$PASSED"
fi
exit "$status"
