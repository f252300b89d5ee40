#!/usr/bin/env bash
# Lints the workflows and the scripts, and tests the action from a scratch repository. Nothing here reaches GitHub.
set -euo pipefail
cd "$(dirname "$0")/.."

source .ci/tools.sh
use_tools action "actionlint=1.7.12 shellcheck=0.11.0" "check-jsonschema==0.40.0 pytest==8.3.5 pyyaml==6.0.3 ruff==0.14.0"
use_debian "jq unzip" jq unzip

actionlint
check-jsonschema --builtin-schema vendor.github-actions action.yml
shellcheck --external-sources --source-path=SCRIPTDIR .ci/run .ci/*.sh action/*.sh
ruff check --quiet --no-cache action/tests
ruff format --quiet --no-cache --check action/tests

# Naming no package keeps the features, and so the build, of a plain `cargo test`.
cargo test --quiet --locked --no-run --test help
PYTHONDONTWRITEBYTECODE=1 pytest -q -p no:cacheprovider action/tests
