# A version tag becomes a release with one binary for each system. It is published once all of them are there.
name: release

on:
  push:
    tags: ["v[0-9]*"]

permissions: {}

concurrency: release-${{ github.ref }}

defaults:
  run:
    shell: bash

env:
  GH_REPO: ${{ github.repository }}

jobs:
  draft:
    name: draft
    runs-on: ubuntu-latest
    timeout-minutes: 5
    permissions:
      contents: write # the release
    steps:
      - run: gh release view "$GITHUB_REF_NAME" || gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}

  build:
    name: build
    needs: draft
    strategy:
      matrix:
        include:
          - { os: ubuntu-24.04, target: x86_64-unknown-linux-musl }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl }
          - { os: macos-15, target: aarch64-apple-darwin }
          - { os: macos-15-intel, target: x86_64-apple-darwin }
          - { os: windows-2025, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    permissions:
      contents: write # the release's files
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - name: Install musl
        if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install --yes musl-tools
      - name: Build
        env:
          # `flakeward init` pins the workflows that it writes to this commit.
          FLAKEWARD_ACTION: ${{ github.repository }}@${{ github.sha }}
          CC_aarch64_unknown_linux_musl: musl-gcc
          CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static
        run: |
          rustup toolchain install stable --profile minimal --target "$TARGET" --no-self-update
          cargo +stable install --locked --path . --target "$TARGET" --root dist
          test "$(dist/bin/flakeward --version)" = "flakeward ${GITHUB_REF_NAME#v}"
      - name: Upload
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          archive="flakeward-$RUNNER_OS-$RUNNER_ARCH.tar.gz"
          tar -czf "$archive" -C dist/bin .
          openssl dgst -sha256 -r "$archive" | tr -d '\r' > "$archive.sha256"
          gh release upload "$GITHUB_REF_NAME" "$archive" "$archive.sha256" --clobber

  publish:
    name: publish
    needs: build
    runs-on: ubuntu-latest
    timeout-minutes: 5
    permissions:
      contents: write # the release
    steps:
      - run: gh release edit "$GITHUB_REF_NAME" --draft=false
        env:
          GH_TOKEN: ${{ github.token }}
