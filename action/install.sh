#!/usr/bin/env bash
# Puts on the PATH the Plumbline of the commit that this action is from.
# `release` downloads it, or else sets the output `build-key`, after which `build` compiles it.
source "$(dirname "$0")/common.sh"

home=$RUNNER_TEMP/plumbline
repository=${SOURCE%%@*}
tag=v$(manifest version)
stamp="$plumbline_source $SOURCE $FEATURES"

commit_of() {
  gh api "repos/$repository/commits/$1" --jq .sha
}

# The manifest still has a release's version in the commits after it.
is_released() {
  local ours released
  [ -n "$repository" ] && ours=$(commit_of "${SOURCE#*@}") && released=$(commit_of "$tag") &&
    [ "$ours" = "$released" ]
}

install_from() {
  mkdir -p "$home/bin"
  install "$1/plumbline" "$home/bin"
  "$home/bin/plumbline" --version
  echo "$home/bin" >>"$GITHUB_PATH"
  echo "$stamp" >"$home/installed"
}

release() {
  local archive download lock
  if [ -f "$home/installed" ] && [ "$(cat "$home/installed")" = "$stamp" ]; then return; fi
  archive=$(archive_name)
  download=$(mktemp -d "$RUNNER_TEMP/plumbline-download.XXXXXX")
  if is_released && gh release download "$tag" --repo "$repository" --dir "$download" \
    --pattern "$archive" --pattern "$archive.sha256"; then
    (cd "$download" && shasum -a 256 --check "$archive.sha256") ||
      fail "$archive of $repository $tag does not match its checksum, so it was not installed"
    tar -xzf "$download/$archive" -C "$download"
    install_from "$download"
  else
    echo "::notice::No release has $archive for this commit of Plumbline, so it is built from source"
    lock=$(shasum -a 256 <"$plumbline_source/Cargo.lock")
    output build-key "plumbline-$(uname -s)-$(uname -m)-${FEATURES//[^a-z]/-}-${lock%% *}"
  fi
}

build() {
  local rust
  rust=$(manifest rust-version)
  cd "$plumbline_source"
  # Cargo goes by dates, and the files of another commit can be older than the cache.
  find . -name '*.rs' -exec touch {} +
  rustup toolchain install "$rust" --profile minimal --no-self-update
  # A run mostly waits, so it is not worth optimizing the AWS SDK for it.
  CARGO_INCREMENTAL=0 cargo "+$rust" build --locked --package plumbline --features "$FEATURES" \
    --target-dir "$home/build"
  install_from "$home/build/debug"
}

case $1 in
release) release ;;
build) build ;;
esac
