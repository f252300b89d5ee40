#!/usr/bin/env bash
# All that needs the AWS SDK: its tests on loopback and against moto, and the linter of the
# templates. Nothing here reaches AWS.
set -euo pipefail
cd "$(dirname "$0")/.."

conda=(kubernetes-helm=4.2.0)
pypi=(cfn-lint==1.64.0 'moto[server]==5.2.7')

tools="$PWD/target/eks-tools"
pins="${conda[*]} ${pypi[*]}"
if [ "$(cat "$tools/pins" 2>/dev/null)" != "$pins" ]; then
  rm -rf "$tools"
  micromamba create -q -y -p "$tools/conda" -c conda-forge "${conda[@]}"
  python3 -m venv "$tools/python"
  "$tools/python/bin/pip" install -q --no-compile --disable-pip-version-check "${pypi[@]}"
  echo "$pins" >"$tools/pins"
fi
PATH="$tools/conda/bin:$tools/python/bin:$PATH"

cfn-lint --include-checks I --template environments/eks/templates/*.yaml

# One command, so that all share one build of the SDK.
cargo test --locked --no-fail-fast --features plumbline/aws \
  -p plumbline -p plumbline-eks -p plumbline-loopback-aws -p plumbline-diagnosis-sdk \
  --lib --test eks --test diagnose --test suppliers -- --include-ignored
