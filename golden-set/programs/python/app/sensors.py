import csv
import json
import random
import socket
import threading
from collections.abc import Callable
from datetime import UTC, datetime
from decimal import Decimal
from urllib.request import urlopen

from . import drivers
from .machine import work


def mean(readings: list[Decimal]) -> Decimal:
    return sum(readings, Decimal(0)) / len(readings)


def parse(line: str) -> list[str]:
    return next(csv.reader([line], dialect="station"))


def age_minutes(taken: datetime) -> int:
    return round((datetime.now(UTC).replace(tzinfo=None) - taken).total_seconds() / 60)


def forecast(station: str) -> float:
    with urlopen(f"https://forecast.example.net/points/{station}", timeout=3) as reply:
        return float(json.loads(reply.read())["celsius"])


def noisy(level: float, count: int) -> list[float]:
    return [random.gauss(level, 1) for _ in range(count)]


def collector(port: int) -> socket.socket:
    listener = socket.socket(type=socket.SOCK_DGRAM)
    listener.bind(("127.0.0.1", port))
    return listener


def fahrenheit(celsius: float) -> float:
    return (celsius + 32) * 9 / 5


def poll(read: Callable[[], object], stop: threading.Event) -> None:
    while not stop.is_set():
        work(25)
        read()


def calibrate() -> str:
    return "E17" if drivers.call("calibrate") else "ok"


class Buffer:
    def __init__(self, size: int) -> None:
        self.size, self.lock = size, threading.Lock()
        self.pending: list[int] = []

    def add(self, reading: int) -> None:
        with self.lock:
            self.pending.append(reading)
            if len(self.pending) == self.size:
                self.flush()

    def flush(self) -> None:
        with self.lock:
            self.pending.clear()
