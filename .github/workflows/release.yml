# A version tag becomes a release with attested archives, and packages on PyPI, npm and crates.io. Nothing is published
# until every system has built. The environment `release` needs PyPI's trust, and the secrets NPM_TOKEN and CRATES_TOKEN.
name: release

on:
  push:
    tags: ["v[0-9]*"]

permissions: {}

concurrency: release-${{ github.ref }}

defaults:
  run:
    shell: bash

jobs:
  build:
    name: build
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
      contents: read
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - name: Install musl
        if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install --yes musl-tools
      - name: Build the wheel
        env:
          # `flakeward init` pins the workflows that it writes to this commit.
          FLAKEWARD_ACTION: ${{ github.repository }}@${{ github.sha }}
          CC_aarch64_unknown_linux_musl: musl-gcc
          CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static
          RUSTUP_TOOLCHAIN: stable
        run: |
          rustup toolchain install stable --profile minimal --target "$TARGET" --no-self-update
          # A static binary runs beside either C library.
          [ "$RUNNER_OS" != Linux ] || set -- --compatibility manylinux_2_17 musllinux_1_2
          pipx run maturin==1.17.3 build --release --target "$TARGET" --out dist/pypi "$@"
      - name: Make the archive
        run: |
          binary=flakeward
          [ "$RUNNER_OS" != Windows ] || binary=flakeward.exe
          test "$("target/$TARGET/release/$binary" --version)" = "flakeward ${GITHUB_REF_NAME#v}"
          archive="flakeward-$RUNNER_OS-$RUNNER_ARCH.tar.gz"
          tar -czf "dist/$archive" LICENSE-* -C "target/$TARGET/release" "$binary"
          cd dist && openssl dgst -sha256 -r "$archive" | tr -d '\r' > "$archive.sha256"
      - uses: actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6.0.0
        with:
          name: ${{ matrix.target }}
          path: dist

  github:
    name: GitHub
    needs: build
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      attestations: write # the archives' provenance
      id-token: write # to sign it
      contents: write # the release
    steps:
      - uses: actions/download-artifact@37930b1c2abaa49bbe596cd826c3c89aef350131 # v7.0.0
        with:
          path: dist
          merge-multiple: true
      - uses: actions/attest-build-provenance@977bb373ede98d70efdf65b84cb5f73e068dcc2a # v3.0.0
        with:
          subject-path: dist/*.tar.gz
      - run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes dist/*.tar.gz dist/*.sha256
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}

  registry:
    name: ${{ matrix.registry }}
    needs: github
    strategy:
      fail-fast: false
      matrix:
        registry: [PyPI, npm, crates.io]
    runs-on: ubuntu-latest
    environment: release
    timeout-minutes: 30
    permissions:
      contents: read
      id-token: write # PyPI's trusted publishing, and npm's provenance
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - uses: actions/download-artifact@37930b1c2abaa49bbe596cd826c3c89aef350131 # v7.0.0
        with:
          path: dist
          merge-multiple: true
      - name: Say where the releases are, for cargo binstall and npm
        run: sed -i "s|^license = .*|&\nrepository = \"$GITHUB_SERVER_URL/$GITHUB_REPOSITORY\"|" Cargo.toml
      - if: matrix.registry == 'PyPI'
        run: pipx run maturin==1.17.3 sdist --out dist/pypi
      - if: matrix.registry == 'PyPI'
        uses: pypa/gh-action-pypi-publish@ed0c53931b1dc9bd32cbe73a98c7f6766f8a527e # v1.13.0
        with:
          packages-dir: dist/pypi
      - if: matrix.registry == 'npm'
        env:
          NPM_TOKEN: ${{ secrets.NPM_TOKEN }}
        run: |
          for pair in Linux-X64=linux-x64 Linux-ARM64=linux-arm64 macOS-X64=darwin-x64 macOS-ARM64=darwin-arm64 Windows-X64=win32-x64; do
            mkdir "dist/${pair#*=}" && tar -xzf "dist/flakeward-${pair%=*}.tar.gz" -C "dist/${pair#*=}"
            set -- "$@" "${pair#*=}=$(echo "dist/${pair#*=}"/flakeward*)"
          done
          packaging/npm/pack.py dist/npm "$@"
          registry="$(npm config get registry)"
          npm config set "${registry#*:}:_authToken" "$NPM_TOKEN"
          # The launcher comes last, so that it never lacks its binaries.
          for package in ./dist/npm/flakeward-[a-z]*.tgz ./dist/npm/flakeward-[0-9]*.tgz; do
            npm publish "$package" --access public --provenance
          done
      - if: matrix.registry == 'crates.io'
        env:
          CARGO_REGISTRY_TOKEN: ${{ secrets.CRATES_TOKEN }}
        run: cargo publish --locked --allow-dirty --no-verify # zizmor: ignore[use-trusted-publishing] a first release cannot
