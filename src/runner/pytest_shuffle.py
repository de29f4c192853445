"""A pytest plugin that shuffles the tests, keeping each file and each class together."""

from __future__ import annotations

import hashlib
import itertools
import os

import pytest


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    seed = os.environ["FLAKEWARD_SEED"]

    # A hash of the name, so that a test keeps its place when others are added.
    def place(item: pytest.Item) -> list[bytes]:
        parts = itertools.accumulate(item.nodeid.split("::"))
        return [hashlib.sha256(f"{seed}:{part}".encode()).digest() for part in parts]

    items.sort(key=place)
