# Judges each finished run of the tests, and publishes the check, the comment and any issue.
name: flakeward triage

# This holds a write token while it reads what a fork made, so it must never check out or run the change's code.
on: # zizmor: ignore[dangerous-triggers]
  workflow_run:
    workflows: [__WORKFLOWS__]
    types: [completed]
  workflow_dispatch:
    inputs:
      run:
        description: The id of the run to judge again
        required: true

permissions: {}

# One group for each run: a shared one would drop waiting runs, and their history.
concurrency: flakeward-${{ github.event.workflow_run.id || inputs.run }}

jobs:
  triage:
    name: triage
    runs-on: ubuntu-latest
    timeout-minutes: 90
    permissions:
      actions: write # to read the evidence, and re-run failed jobs
      checks: write # the check
      contents: write # the history and quarantine branches
      issues: write # one issue an incident
      pull-requests: write # the comment, and the quarantine pull request
    steps:
      __INSTALL__
      # A red run shows in its own check. This job fails only when the run could not be judged.
      - name: Judge the run
        run: flakeward github triage --run "$RUN" --wait 60 || [ $? -eq 1 ]
        env:
          RUN: ${{ github.event.workflow_run.id || inputs.run }}
          GITHUB_TOKEN: ${{ github.token }}
          FLAKEWARD_SLACK_WEBHOOK: ${{ secrets.FLAKEWARD_SLACK_WEBHOOK }}
          __JIRA__
          # With no model named, the built-in classifier gives the verdicts.
          FLAKEWARD_MODEL: ${{ vars.FLAKEWARD_MODEL }}
          OPENAI_BASE_URL: ${{ vars.FLAKEWARD_OPENAI_BASE_URL }}
          OPENAI_API_KEY: ${{ secrets.FLAKEWARD_OPENAI_API_KEY }}
