#!/usr/bin/env bash
# All that needs the AWS SDK: its tests on loopback and against moto, the linter of the templates,
# and an evaluator of the runner's policy. Nothing here reaches AWS.
set -euo pipefail
cd "$(dirname "$0")/.."

source .ci/tools.sh
use_tools eks "kubernetes-helm=4.2.0 nodejs=22" "cfn-lint==1.64.0 moto[server]==5.2.7" \
  "@cloud-copilot/iam-simulate@0.1.173 yaml@2.8.1"

cfn-lint --include-checks I --template environments/eks/templates/*.yaml

PLUMBLINE_AUTHORIZATIONS=$(mktemp -d)
export PLUMBLINE_AUTHORIZATIONS
trap 'rm -rf "$PLUMBLINE_AUTHORIZATIONS"' EXIT

# One command, so that all share one build of the SDK.
cargo test --locked --no-fail-fast --features plumbline/aws \
  -p plumbline -p plumbline-eks -p plumbline-loopback-aws -p plumbline-diagnosis-sdk \
  --lib --test eks --test diagnose --test suppliers -- --include-ignored

node .ci/iam.mjs target/eks-tools "$PLUMBLINE_AUTHORIZATIONS"
