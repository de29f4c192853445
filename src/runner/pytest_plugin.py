"""What pytest cannot do by itself: shuffle, repeat, seed, select tests by their ids, and say which code it loaded.

Each part is off unless flakeward sets its variable.
"""

from __future__ import annotations

import hashlib
import itertools
import json
import os
import random
import shutil
import sys
import uuid
from pathlib import Path
from typing import Any, cast

import pytest
from _pytest.runner import runtestprotocol

SEED = os.environ.get("FLAKEWARD_SEED")
SELECTED: frozenset[str] = frozenset(json.loads(os.environ.get("FLAKEWARD_TESTS", "[]")))
TWICE = "FLAKEWARD_TWICE" in os.environ
RANDOM_SEED = os.environ.get("FLAKEWARD_RANDOM")
# Apart from `random`, so that a suite which seeds that for each test still gets no UUID twice.
UUIDS = random.Random(RANDOM_SEED)
MODULES_FOLDER = os.environ.get("FLAKEWARD_MODULES")
PYTHONPATH = os.environ.get("PYTHONPATH", "")


def report_id(node_id: str) -> str:
    path, bracket, parameters = node_id.partition("[")
    file, *names = path.split("::")
    return ".".join([file.removesuffix(".py").replace("/", "."), *names]) + bracket + parameters


@pytest.hookimpl(trylast=True)
def pytest_configure(config: pytest.Config) -> None:
    # A few tests cannot reach the whole suite's threshold.
    coverage = config.pluginmanager.get_plugin("_cov")
    if SELECTED and coverage:
        coverage.options.cov_fail_under = 0


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    if SELECTED:
        # pytest-xdist adds a test's group to its id.
        wanted = {name.rsplit("@", 1)[0] for name in SELECTED} | SELECTED
        config.hook.pytest_deselected(items=[item for item in items if report_id(item.nodeid) not in wanted])
        items[:] = [item for item in items if report_id(item.nodeid) in wanted]

    # A hash of the name, so that a test keeps its place when others are added. Files and classes stay together.
    def place(item: pytest.Item) -> list[bytes]:
        parts = itertools.accumulate(item.nodeid.split("::"))
        return [hashlib.sha256(f"{SEED}:{part}".encode()).digest() for part in parts]

    if SEED:
        items.sort(key=place)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_protocol(item: pytest.Item) -> None:
    if RANDOM_SEED:
        random.seed(f"{RANDOM_SEED}:{item.nodeid}")
        UUIDS.seed(f"{RANDOM_SEED}:{item.nodeid}:uuid")
    if TWICE:
        # Only the run after this one is reported. With the parent as the next test, wider fixtures stay set up.
        runtestprotocol(item, log=False, nextitem=cast(pytest.Item, item.parent))


def note_child(event: str, arguments: tuple[Any, ...]) -> None:
    """A Python child that does not get PYTHONPATH imports whatever is installed, so the places for that are listed."""
    if event != "subprocess.Popen" or not MODULES_FOLDER:
        return
    program, words, _, environment = arguments
    words = [os.fsdecode(word) for word in words] if isinstance(words, (list, tuple)) else []
    program = shutil.which(os.fsdecode(program or "")) or ""
    is_python = Path(program).parent == Path(sys.executable).parent or any("python" in word for word in words)
    path = (os.environ if environment is None else environment).get("PYTHONPATH", "")
    if is_python and (PYTHONPATH not in str(path) or {"-I", "-E"}.intersection(words)):
        finders = [sys.modules[name] for name in list(sys.modules) if name.startswith("__editable__")]
        places = [*sys.path, *(place for finder in finders for place in getattr(finder, "MAPPING", {}).values())]
        lines = "\n".join(os.path.realpath(place) for place in places)
        Path(MODULES_FOLDER, f"{os.getpid()}.child").write_text(lines, encoding="utf-8", errors="replace")


if RANDOM_SEED:
    random.seed(RANDOM_SEED)
    uuid.uuid4 = lambda: uuid.UUID(int=UUIDS.getrandbits(128), version=4)
if MODULES_FOLDER:
    sys.addaudithook(note_child)


def pytest_unconfigure() -> None:
    if MODULES_FOLDER:
        # Not getattr, which would wake lazy modules.
        files = (getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values()))
        lines = "\n".join(os.path.realpath(file) for file in files if isinstance(file, str))
        Path(MODULES_FOLDER, str(os.getpid())).write_text(lines, encoding="utf-8", errors="replace")
