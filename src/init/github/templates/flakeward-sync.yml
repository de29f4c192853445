# Looks after the quarantine list's entries, and keeps the weekly digest.
name: flakeward sync

on:
  schedule:
    - cron: "23 5 * * *"
  workflow_dispatch:

permissions: {}

concurrency: flakeward-sync

jobs:
  sync:
    name: sync
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: write # the quarantine branch
      issues: write # reminders and the digest
      pull-requests: write # the quarantine pull request
    steps:
      __INSTALL__
      - name: Remind, release and sum up
        run: flakeward github sync
        env:
          GITHUB_TOKEN: ${{ github.token }}
          FLAKEWARD_SLACK_WEBHOOK: ${{ secrets.FLAKEWARD_SLACK_WEBHOOK }}
          __JIRA__
