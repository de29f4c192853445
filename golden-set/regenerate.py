#!/usr/bin/env python3
"""Runs the programs under their real runners, and writes tuning.jsonl and held-out.jsonl."""

import argparse
import hashlib
import json
import random
import sys
import tempfile
from pathlib import Path
from typing import Any

from capture import labels
from capture.conditions import SCHEDULE, Conditions
from capture.labels import HOME, Case
from capture.project import Project
from capture.runners import RUNNERS

LABELLED_BY = "model-labelled, by construction"
# A bundle lists 20 outcomes, and has past failures only where the history is longer.
FEWEST_RUNS = 26
MOST_RUNS = 40
SHORTEST_HISTORY = 4
FILES = {False: HOME / "tuning.jsonl", True: HOME / "held-out.jsonl"}

Row = dict[str, Any]
# The outcome of each test that failed, by run.
Runs = dict[Conditions, dict[str, str]]


def failures(case: Case, runs: Runs) -> list[tuple[Conditions, str]]:
    """The runs in which the test failed, leaving out any that its forced fault does not explain."""
    forced = case.was or case.remote or case.taken
    return [
        (run, test)
        for run, outcomes in runs.items()
        for test in outcomes
        if case.is_test(test) and (not forced or run.troubles(case))
    ]


def doubt(case: Case, runs: Runs) -> str | None:
    """Why the runs do not bear the label out."""
    if not failures(case, runs):
        return "never failed"
    stuck = [any(case.is_test(test) and how == "failed" for test, how in run.items()) for run in runs.values()]
    may_always_fail = case.label == "ProductBug" and not case.was
    return "never passed" if all(stuck) and not may_always_fail else None


def row(case: Case, runs: Runs, project: Project) -> Row:
    found = failures(case, runs)
    with_history = [(run, test) for run, test in found if run.number >= SHORTEST_HISTORY]
    if case.was:
        # A regression is triaged soon after it lands, while the history still shows the test passing.
        with_history = [(run, test) for run, test in with_history if run.number < len(SCHEDULE)]
    run, test = random.Random(case.test).choice(with_history or found[-1:])
    return {
        "id": f"{case.language}-{case.program}-{hashlib.sha256(case.test.encode()).hexdigest()[:6]}",
        "label": case.label,
        **({"also": case.also} if case.also else {}),
        "labelled_by": LABELLED_BY,
        "program": f"{case.language}/{case.program}",
        **({"hard": case.hard} if case.hard else {}),
        **project.evidence(test, run),
    }


def capture(language: str, flakeward: Path) -> list[tuple[Case, Row]]:
    cases = labels.read(language)
    with tempfile.TemporaryDirectory(prefix="ci") as scratch:
        project = Project(language, cases, Path(scratch).resolve(), flakeward)
        runs: Runs = {}
        for run in map(Conditions, range(MOST_RUNS)):
            runs[run] = project.run(run)
            print(f"{language}: run {len(runs)}, {len(runs[run])} tests failed", file=sys.stderr)
            if len(runs) >= FEWEST_RUNS:
                if not (waiting := [case.test for case in cases if doubt(case, runs)]):
                    break
                print(f"  yet to both pass and fail: {', '.join(waiting)}", file=sys.stderr)
        failed = sorted({test for outcomes in runs.values() for test in outcomes})
        problems = [f"{case.test}: {why}" for case in cases if (why := doubt(case, runs))]
        problems += [f"{test}: failed without a label" for test in failed if not any(c.is_test(test) for c in cases)]
        if problems:
            raise SystemExit("\n  ".join([f"{language}: the runs do not match the labels", *problems]))
        return [(case, row(case, runs, project)) for case in cases]


def write(language: str, captured: list[tuple[Case, Row]]) -> None:
    """Replaces one language's cases, so that a later failure loses no finished language."""
    for held_out, file in FILES.items():
        rows = [json.loads(line) for line in file.read_text().splitlines()] if file.exists() else []
        rows = [old for old in rows if not old["program"].startswith(f"{language}/")]
        rows += [new for case, new in captured if case.held_out == held_out]
        file.write_text("".join(json.dumps(one) + "\n" for one in sorted(rows, key=lambda one: one["id"])))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--flakeward", type=Path, default=HOME.parent / "target/debug/flakeward", help="the binary")
    parser.add_argument("--only", action="append", choices=RUNNERS, help="one language; may be repeated")
    arguments = parser.parse_args()
    if not arguments.flakeward.is_file():
        parser.error(f"{arguments.flakeward} is missing: run `cargo build`, or name the binary with --flakeward")
    for language in arguments.only or RUNNERS:
        write(language, capture(language, arguments.flakeward.resolve()))


if __name__ == "__main__":
    main()
