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
    env:
      PLUMBLINE_ENV: kind
      PLUMBLINE_KARPENTER: ${{ matrix.karpenter }}
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - uses: ./.github/actions/install
      - run: plumbline run --profile smoke --out run
      - name: Summarize
        if: always() && hashFiles('run/report.md') != ''
        run: cat run/report.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        if: always()
        with:
          name: kind-${{ matrix.karpenter }}
          path: run
          retention-days: 7
