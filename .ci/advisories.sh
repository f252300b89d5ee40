#!/usr/bin/env bash
# Checks Cargo.lock against RustSec's advisories. It downloads them, unless given a folder that holds them.
set -euo pipefail
cd "$(dirname "$0")/.."

PATH="$PATH:$PWD/target/audit/bin"
if ! command -v cargo-audit >/dev/null; then
  cargo install --quiet --locked --root target/audit cargo-audit
fi
copy=()
[ $# = 0 ] || copy=(--db "$1" --no-fetch)
cargo-audit audit --deny unsound "${copy[@]}"
