"""A pytest plugin that applies a run's order and clock, and sends every outside connection to the loopback stub."""

import http.client
import os
import random
import socket
from datetime import datetime
from typing import Any

import pytest
import time_machine

CLOSED_PORT = 9
connect = socket.create_connection


def connect_to_loopback(address: tuple[str, int], *args: Any, **kwargs: Any) -> socket.socket:
    if address[0] != "127.0.0.1":
        address = ("127.0.0.1", int(os.environ.get("RUN_STUB_PORT", CLOSED_PORT)))
    return connect(address, *args, **kwargs)


def pytest_configure() -> None:
    patch = pytest.MonkeyPatch()
    patch.setattr(socket, "create_connection", connect_to_loopback)
    patch.setattr(http.client.HTTPSConnection, "connect", http.client.HTTPConnection.connect)
    if clock := os.environ.get("RUN_CLOCK"):
        time_machine.travel(datetime.fromisoformat(clock).timestamp() + random.random()).start()


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    random.Random(os.environ.get("RUN_SEED")).shuffle(items)
    items.sort(key=lambda item: item.path)
