name: flakeward
description: Puts flakeward on the PATH. It downloads the action's own release and verifies it, unless told to build.

inputs:
  version:
    description: The tag of another release to download.
    default: ""
  build:
    description: Whether to compile the action's own commit, and cache the result. That needs rustup.
    default: "false"

runs:
  using: composite
  steps:
    - name: Name the build
      id: build
      if: inputs.build == 'true'
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        digest=$(find Cargo.toml Cargo.lock src policy prompts docs/red.md -type f | LC_ALL=C sort | git hash-object --stdin-paths | git hash-object --stdin)
        echo "digest=$digest" >> "$GITHUB_OUTPUT"

    - name: Restore the build
      id: cache
      if: inputs.build == 'true'
      uses: actions/cache/restore@cdf6c1fa76f9f475f3d7449005a359c84ca0f306 # v5.0.3
      with:
        path: ${{ runner.temp }}/flakeward/bin
        key: flakeward-${{ runner.os }}-${{ runner.arch }}-${{ steps.build.outputs.digest }}

    # From a copy, so that the repository's own Cargo workspace and settings do not apply.
    - name: Build
      if: inputs.build == 'true' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      env:
        FLAKEWARD_ACTION: ${{ github.action_repository }}@${{ github.action_ref }}
      run: |
        cp -R "$GITHUB_ACTION_PATH" "$RUNNER_TEMP/flakeward-source"
        cd "$RUNNER_TEMP/flakeward-source"
        toolchain=$(sed -n 's/^rust-version = "\(.*\)".*/\1/p' Cargo.toml)
        rustup toolchain install "$toolchain" --profile minimal --no-self-update
        cargo "+$toolchain" install --locked --no-default-features --path . --root "$RUNNER_TEMP/flakeward"

    # At once rather than after the job, which saves nothing when tests fail.
    - name: Save the build
      if: inputs.build == 'true' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@cdf6c1fa76f9f475f3d7449005a359c84ca0f306 # v5.0.3
      with:
        path: ${{ runner.temp }}/flakeward/bin
        key: ${{ steps.cache.outputs.cache-primary-key }}

    - name: Download the release
      if: inputs.build != 'true'
      shell: bash
      env:
        VERSION: ${{ inputs.version }}
        ACTION_REF: ${{ github.action_ref }}
        ACTION_REPOSITORY: ${{ github.action_repository }}
        GH_TOKEN: ${{ github.token }}
      run: bash "$GITHUB_ACTION_PATH/packaging/download-release"

    - name: Add it to the PATH
      shell: bash
      run: echo "$RUNNER_TEMP/flakeward/bin" >> "$GITHUB_PATH" # zizmor: ignore[github-env] the runner's own folder
