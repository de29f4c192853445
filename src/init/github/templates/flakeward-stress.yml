# Repeats the tests each night, so that a machine meets a flake before a person does.
name: flakeward stress

on:
  schedule:
    - cron: "41 1 * * *"
  workflow_dispatch:

permissions: {}

concurrency: flakeward-stress

jobs:
  stress:
    name: stress
    if: github.event_name == 'schedule' || github.ref_name == github.event.repository.default_branch
    runs-on: ubuntu-latest
    timeout-minutes: 120
    permissions:
      contents: read
    steps:
      __CHECKOUT__
      __INSTALL__
      - name: Fetch the history
        run: flakeward github history --db "$RUNNER_TEMP/history.db"
        env:
          GITHUB_TOKEN: ${{ github.token }}
      # Add here whatever the tests need, as in the test job.
      - name: Repeat the tests
        run: >-
          flakeward stress --time 45m --db "$RUNNER_TEMP/history.db" --save "$RUNNER_TEMP/series.json" --format markdown
          __SUITE__
          >> "$GITHUB_STEP_SUMMARY"
      - name: Keep what was found
        if: ${{ !cancelled() }}
        uses: __UPLOAD__
        with:
          name: series
          path: ${{ runner.temp }}/series.json
          overwrite: true

  # This job can write, so it runs nothing of the repository's.
  record:
    name: record
    needs: stress
    if: ${{ !cancelled() && needs.stress.result != 'skipped' }}
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: write # the history branch
      issues: write # to say how a failure is reproduced
    steps:
      __INSTALL__
      - uses: __DOWNLOAD__
        with:
          name: series
          path: ${{ runner.temp }}/found
      - name: Record the repeats
        run: flakeward github series "$RUNNER_TEMP/found/series.json"
        env:
          GITHUB_TOKEN: ${{ github.token }}
          __JIRA__
