name: Install Plumbline
description: Builds Plumbline from the checkout and puts it on the PATH.
inputs:
  features:
    description: Cargo features, such as aws.
    default: ""
runs:
  using: composite
  steps:
    - uses: actions/cache@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: |
          ~/.cargo/registry/cache
          ~/.cargo/registry/index
          target
        key: cargo-${{ runner.os }}-${{ inputs.features }}-${{ hashFiles('Cargo.lock') }}
    - shell: bash
      env:
        FEATURES: ${{ inputs.features }}
      # A run mostly waits, so it is not worth optimizing the AWS SDK for it.
      run: |
        rustup toolchain install 1.95 --profile minimal
        cargo +1.95 build --locked --package plumbline --features "$FEATURES"
        echo "$PWD/target/debug" >> "$GITHUB_PATH"
