"""What is wrong with each test, as written in labels/."""

import tomllib
from dataclasses import dataclass, field
from pathlib import Path

HOME = Path(__file__).resolve().parent.parent


@dataclass(frozen=True)
class Case:
    language: str
    program: str
    held_out: bool
    test: str
    label: str
    why: str
    also: list[str] = field(default_factory=list)
    hard: str = ""
    # A regression: the product's faulty text, and what stood there before.
    was: list[str] = field(default_factory=list)
    # A remote service: its host, its usual answer, and how it goes wrong.
    remote: list[str] = field(default_factory=list)
    # What another job on the machine takes: a kind of resource, and its name.
    taken: list[str] = field(default_factory=list)

    def is_test(self, test_id: str) -> bool:
        return test_id.endswith((f".{self.test}", f"> {self.test}"))


def read(language: str) -> list[Case]:
    programs = tomllib.loads((HOME / "labels" / f"{language}.toml").read_text())
    return [
        Case(language, program, side == "held-out", test, **details)
        for side, members in programs.items()
        for program, tests in members.items()
        for test, details in tests.items()
    ]
