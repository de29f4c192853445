# Fails when the quarantine list has an entry that is malformed or has expired.
name: flakeward list

on:
  schedule:
    - cron: "17 5 * * *"
  pull_request:
    paths: [.flakeward/**]

permissions: {}

concurrency:
  group: flakeward-list-${{ github.ref }}
  cancel-in-progress: true

jobs:
  check:
    name: check
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: read
    steps:
      __CHECKOUT__
      __INSTALL__
      - name: Check the list
        run: flakeward quarantine check
