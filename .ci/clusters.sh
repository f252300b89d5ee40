#!/usr/bin/env bash
# The tests of releases, of kind and of local-eks that need a registry server or Helm.
set -euo pipefail
cd "$(dirname "$0")/.."

source .ci/tools.sh
use_tools cluster kubernetes-helm=4.2.0
use_debian docker-registry docker-registry

# Naming no package keeps the features, and so the build, of a plain `cargo test`.
cargo test --locked --test pull --test clusters --test runs -- --ignored
