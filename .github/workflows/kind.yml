# The smoke scenarios on kind, with a fake AWS. It needs no credentials, so forks can run it.
name: kind

on:
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: kind-${{ github.ref }}
  cancel-in-progress: true

jobs:
  smoke:
    strategy:
      fail-fast: false
      matrix:
        karpenter: [reference, "1.14.1"]
    # This image comes with Docker, kind and Helm.
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - uses: ./
        with:
          features: ""
          env: kind
          karpenter: ${{ matrix.karpenter }}
          profile: smoke
          artifact: kind-${{ matrix.karpenter }}
          retention-days: 7
