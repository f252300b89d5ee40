#!/usr/bin/env bash
# The tests of releases and of kind that need a registry server or Helm.
set -euo pipefail
cd "$(dirname "$0")/.."

if ! command -v docker-registry >/dev/null; then
  as_root=()
  [ "$(id -u)" = 0 ] || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" apt-get install -qq -y docker-registry
fi

PATH="$PATH:$PWD/target/helm/bin"
if ! command -v helm >/dev/null; then
  micromamba create -q -y -p "$PWD/target/helm" -c conda-forge kubernetes-helm=4.2.0
fi

# Naming no package keeps the features, and so the build, of a plain `cargo test`.
cargo test --locked --test pull --test clusters -- --ignored
