#!/usr/bin/env bash
# Installs Plumbline from its packaged crates and from a clone, and runs each in an empty folder.
# It builds what is committed. Arguments go to `cargo install`: --debug is quicker.
set -euo pipefail
cd "$(dirname "$0")/.."

checkout=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$checkout/target}

rm -rf "$CARGO_TARGET_DIR/package"
cargo package --quiet --locked --workspace --no-verify --exclude-lockfile
mkdir "$work/crates"
# The crates name each other by version, and are in no registry yet.
echo '[patch.crates-io]' >"$work/patches.toml"
for archive in "$CARGO_TARGET_DIR"/package/*.crate; do
  name=$(basename "${archive%-*}")
  mkdir "$work/crates/$name"
  tar -xzf "$archive" -C "$work/crates/$name" --strip-components 1
  [ "$name" = plumbline ] || echo "$name.path = \"$work/crates/$name\"" >>"$work/patches.toml"
done
cp Cargo.lock "$work/crates/plumbline"

cd "$work"
cargo install --quiet --locked --root packaged --config patches.toml --path crates/plumbline "$@"
cargo install --quiet --locked --root cloned --git "file://$checkout" plumbline "$@"
rm -r crates

as_user=()
[ "$(id -u)" != 0 ] || as_user=(setpriv --reuid nobody --regid nogroup --clear-groups)
chmod -R a+rX .
mkdir -m 777 home
for root in packaged cloned; do
  mkdir -m 777 "$root/empty"
  env -C "$root/empty" -u XDG_CACHE_HOME HOME="$work/home" "${as_user[@]}" ../bin/plumbline run
done
