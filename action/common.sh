# shellcheck shell=bash
set -euo pipefail

plumbline_source=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

fail() {
  echo "::error::${1//$'\n'/ }" >&2
  exit 2
}

output() {
  echo "$1=$2" >>"$GITHUB_OUTPUT"
}

# Prints a value of the workspace's manifest, such as `version`.
manifest() {
  sed -n "s/^$1 = \"\(.*\)\"$/\1/p" "$plumbline_source/Cargo.toml"
}

archive_name() {
  echo "plumbline-$(uname -s)-$(uname -m).tar.gz"
}
