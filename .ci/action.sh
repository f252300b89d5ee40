#!/usr/bin/env bash
# Lints the workflows and the scripts, and tests the action from a scratch repository. Nothing here reaches GitHub.
set -euo pipefail
cd "$(dirname "$0")/.."

conda=(actionlint=1.7.12 shellcheck=0.11.0)
pypi=(check-jsonschema==0.40.0 pytest==8.3.5 pyyaml==6.0.3 ruff==0.14.0)

tools="$PWD/target/action-tools"
pins="${conda[*]} ${pypi[*]}"
if [ "$(cat "$tools/pins" 2>/dev/null)" != "$pins" ]; then
  rm -rf "$tools"
  micromamba create -q -y -p "$tools/conda" -c conda-forge "${conda[@]}"
  python3 -m venv "$tools/python"
  "$tools/python/bin/pip" install -q --no-compile --disable-pip-version-check "${pypi[@]}"
  echo "$pins" >"$tools/pins"
fi
PATH="$tools/conda/bin:$tools/python/bin:$PATH"

if ! command -v jq >/dev/null || ! command -v unzip >/dev/null; then
  as_root=()
  [ "$(id -u)" = 0 ] || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" apt-get install -qq -y jq unzip
fi

actionlint
check-jsonschema --builtin-schema vendor.github-actions action.yml
shellcheck --external-sources --source-path=SCRIPTDIR .ci/* action/*.sh
ruff check --quiet --no-cache action/tests
ruff format --quiet --no-cache --check action/tests

# Naming no package keeps the features, and so the build, of a plain `cargo test`.
cargo test --quiet --locked --no-run --test help
PYTHONDONTWRITEBYTECODE=1 pytest -q -p no:cacheprovider action/tests
