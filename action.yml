name: flakeward
description: Puts flakeward on the PATH, built from the action's own checkout or taken from a release.

inputs:
  version:
    description: The tag of a release to download. Empty builds the action's own commit, and caches the result.
    default: ""

runs:
  using: composite
  steps:
    - name: Name the build
      id: build
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        digest=$(find Cargo.toml Cargo.lock src policy prompts -type f | LC_ALL=C sort | git hash-object --stdin-paths | git hash-object --stdin)
        echo "digest=$digest" >> "$GITHUB_OUTPUT"

    - name: Restore the build
      id: cache
      if: inputs.version == ''
      uses: actions/cache/restore@cdf6c1fa76f9f475f3d7449005a359c84ca0f306 # v5.0.3
      with:
        path: ${{ runner.temp }}/flakeward/bin
        key: flakeward-${{ runner.os }}-${{ runner.arch }}-${{ steps.build.outputs.digest }}

    # From a copy, so that the repository's own Cargo workspace and settings do not apply.
    - name: Build
      if: inputs.version == '' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: |
        cp -R "$GITHUB_ACTION_PATH" "$RUNNER_TEMP/flakeward-source"
        cd "$RUNNER_TEMP/flakeward-source"
        toolchain=$(sed -n 's/^rust-version = "\(.*\)".*/\1/p' Cargo.toml)
        rustup toolchain install "$toolchain" --profile minimal --no-self-update
        cargo "+$toolchain" install --locked --no-default-features --path . --root "$RUNNER_TEMP/flakeward"

    # At once rather than after the job, which saves nothing when tests fail.
    - name: Save the build
      if: inputs.version == '' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@cdf6c1fa76f9f475f3d7449005a359c84ca0f306 # v5.0.3
      with:
        path: ${{ runner.temp }}/flakeward/bin
        key: ${{ steps.cache.outputs.cache-primary-key }}

    - name: Download the release
      if: inputs.version != ''
      shell: bash
      env:
        VERSION: ${{ inputs.version }}
        GH_REPO: ${{ github.action_repository }}
        GH_TOKEN: ${{ github.token }}
      run: |
        mkdir -p "$RUNNER_TEMP/flakeward/bin"
        cd "$RUNNER_TEMP/flakeward/bin"
        archive="flakeward-$RUNNER_OS-$RUNNER_ARCH.tar.gz"
        gh release download "$VERSION" --pattern "$archive" --pattern "$archive.sha256"
        if command -v sha256sum; then sha256sum -c "$archive.sha256"; else shasum -a 256 -c "$archive.sha256"; fi
        tar -xzf "$archive"

    - name: Add it to the PATH
      shell: bash
      run: echo "$RUNNER_TEMP/flakeward/bin" >> "$GITHUB_PATH" # zizmor: ignore[github-env] the runner's own folder
