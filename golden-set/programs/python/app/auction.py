import socket
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from datetime import UTC, datetime

from . import drivers
from .machine import submit, work


class Appraisal:
    def __init__(self) -> None:
        self.ready = threading.Event()
        self.figures: dict[str, int] = {}

    def start(self, reserve: int) -> None:
        submit(10, lambda: self.value(reserve))

    def value(self, reserve: int) -> None:
        self.figures["low"] = reserve
        self.ready.set()
        work(20)
        self.figures["high"] = reserve * 2

    def estimate(self) -> tuple[int, int]:
        if not self.ready.wait(5):
            raise TimeoutError("no estimate")
        return self.figures.get("low", 0), self.figures.get("high", 0)


class Lot:
    def __init__(self) -> None:
        self.price = 100
        self.clerk = ThreadPoolExecutor(1)

    def bid(self, step: int) -> Future[None]:
        return self.clerk.submit(self.enter, step)

    def enter(self, step: int) -> None:
        price = self.price
        work(6)
        self.price = price + step

    def board(self) -> str:
        work(20)
        return drivers.display(f"{self.price} EUR")


class Saleroom:
    def __init__(self) -> None:
        self.feed = socket.create_server(("127.0.0.1", 0))
        self.address = self.feed.getsockname()

    def next_session(self) -> None:
        previous = self.feed
        previous.setblocking(False)
        self.feed = socket.create_server(self.address)


def announce(watchers: list[str], seller: str, outbox: list[str]) -> threading.Thread:
    def send() -> None:
        for name in {*watchers} - {seller}:
            work(4)
            outbox.append(name)

    return submit(5, send)


def commission(hammer: int, sold: datetime) -> int:
    return hammer * (12 if sold.astimezone(UTC).weekday() < 5 else 15) // 100


def settle(paddle: int, hammer: int) -> dict[str, int]:
    work(10)
    return {"paddle": paddle, "commission": commission(hammer, datetime.now(UTC))}


def certificate(lot: int, sold: datetime) -> str:
    return drivers.stamp(f"lot {lot}, sold {sold.astimezone(UTC):%d %B %Y}")
