# Each weekday, has one known flake fixed, and opens a pull request if the fix is proven. Nothing is merged.
name: flakeward fix

on:
  schedule:
    - cron: "47 3 * * 1-5"
  workflow_dispatch:

permissions: {}

concurrency: flakeward-fix

jobs:
  # A job of its own, so that the agent's job holds no tracker's token.
  choose:
    name: choose
    if: github.event_name == 'schedule' || github.ref_name == github.event.repository.default_branch
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: read
      issues: read # the flakes that are waiting
      pull-requests: read # the fixes that are waiting
    outputs:
      test: ${{ steps.choose.outputs.test }}
    steps:
      __INSTALL__
      - name: Choose a flake
        id: choose
        run: |
          test=$(flakeward github next-fix)
          echo "test=$test" >> "$GITHUB_OUTPUT"
        env:
          GITHUB_TOKEN: ${{ github.token }}
          __JIRA__

  # The agent and the tests run here, so this job can only read, and saves no git credentials.
  fix:
    name: fix
    needs: choose
    if: needs.choose.outputs.test != ''
    runs-on: ubuntu-latest
    timeout-minutes: 300
    permissions:
      contents: read
    outputs:
      fixed: ${{ steps.fix.outputs.fixed }}
    steps:
      __CHECKOUT__
      __INSTALL__
      - name: Fetch the history
        run: flakeward github history --db "$RUNNER_TEMP/history.db"
        env:
          GITHUB_TOKEN: ${{ github.token }}
      # Add here whatever the tests and the agent need. What belongs inside the checkout, such as `npm ci`, goes in --setup.
      - name: Fix it
        id: fix
        run: |
          [ -n "$OPENAI_BASE_URL" ] || unset OPENAI_BASE_URL OPENAI_API_KEY
          status=0
          flakeward fix "$FLAKY_TEST" --db "$RUNNER_TEMP/history.db" --save "$RUNNER_TEMP/fix.json" --format markdown \
            __SUITE__ >> "$GITHUB_STEP_SUMMARY" || status=$?
          [ "$status" -ne 0 ] || echo fixed=true >> "$GITHUB_OUTPUT"
          [ "$status" -le 1 ]
        env:
          FLAKY_TEST: ${{ needs.choose.outputs.test }}
          # Name an agent's command, a model, or both.
          FLAKEWARD_AGENT: ${{ vars.FLAKEWARD_AGENT }}
          FLAKEWARD_MODEL: ${{ vars.FLAKEWARD_MODEL }}
          # An agent would send any key to OpenAI, so it gets the key only together with an address.
          OPENAI_BASE_URL: ${{ vars.FLAKEWARD_OPENAI_BASE_URL }}
          OPENAI_API_KEY: ${{ vars.FLAKEWARD_OPENAI_BASE_URL && secrets.FLAKEWARD_OPENAI_API_KEY || '' }}
      - name: Keep the fix
        if: steps.fix.outputs.fixed == 'true'
        uses: __UPLOAD__
        with:
          name: fix
          path: ${{ runner.temp }}/fix.json
          overwrite: true

  # This job can write, so it runs nothing of the repository's or the agent's. It checks the patch again.
  propose:
    name: propose
    needs: fix
    if: needs.fix.outputs.fixed == 'true'
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: write # the fix's branch
      issues: read # to link the issue
      pull-requests: write # the pull request
    steps:
      __INSTALL__
      - uses: __DOWNLOAD__
        with:
          name: fix
          path: ${{ runner.temp }}/found
      - name: Open the pull request
        run: flakeward github propose "$RUNNER_TEMP/found/fix.json"
        env:
          GITHUB_TOKEN: ${{ github.token }}
          __JIRA__
