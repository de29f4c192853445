#!/bin/sh
# Fills a history from the shop's earlier runs, then triages a red run of its branch `discounts`.
# Further arguments go to `flakeward triage`. The exit status is 1, because the run is red.
set -eu
cd "$(dirname "$0")"

flakeward() {
  cargo run --quiet -- "$@"
}

cargo build
flakeward backfill history --base main >&2
flakeward triage report.xml --run discounts-1 --branch discounts --base main --at 2026-12-31T18:00:00Z "$@"
