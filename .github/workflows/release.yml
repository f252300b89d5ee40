# Attaches binaries to the release of a tag. Started by hand, it builds them and publishes nothing.
name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      # No cache, so that nothing but the tagged source goes into a release.
      - name: Build
        env:
          CARGO_PROFILE_RELEASE_STRIP: symbols
        run: |
          source action/common.sh
          rust=$(manifest rust-version)
          tag=v$(manifest version)
          [ "$GITHUB_EVENT_NAME" != push ] || [ "$GITHUB_REF_NAME" = "$tag" ] ||
            fail "Cargo.toml has the version $tag, so the action would never find $GITHUB_REF_NAME"
          rustup toolchain install "$rust" --profile minimal --no-self-update
          cargo "+$rust" build --locked --release --package plumbline --features aws \
            --config profile.release.package.aws-sdk-ec2.opt-level=0
          # This has nothing to remove, and fails in a build without the AWS SDK.
          target/release/plumbline down --env eks
          action/package.sh target/release/plumbline dist
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: plumbline-${{ matrix.runner }}
          path: dist
          if-no-files-found: error
          retention-days: 7

  publish:
    needs: build
    if: github.event_name == 'push'
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      actions: read
      contents: write
    steps:
      - env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          gh run download "$GITHUB_RUN_ID" --pattern 'plumbline-*' --dir dist
          for folder in dist/*; do (cd "$folder" && sha256sum --check ./*.sha256); done
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes dist/*/*
