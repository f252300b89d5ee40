# What a user gets: both ways to install, and the advisories on what they install.
name: Shipping

on:
  schedule:
    - cron: "41 5 * * 1"
  pull_request:
    paths: ["**/Cargo.toml", Cargo.lock]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  check:
    strategy:
      fail-fast: false
      matrix:
        script: [advisories, install]
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
          # Cargo cannot install from a shallow clone.
          fetch-depth: 0
      - run: .ci/${{ matrix.script }}.sh
