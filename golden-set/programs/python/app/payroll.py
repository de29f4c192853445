import functools
import json
import os
import queue
import threading
from datetime import date
from decimal import Decimal
from urllib.request import urlopen

from . import drivers
from .machine import submit, work

TAX_TABLES: dict[str, Decimal] = {}


def load_tables() -> None:
    TAX_TABLES.update(standard=Decimal("0.2"), higher=Decimal("0.4"))


def tax(gross: int, band: str) -> Decimal:
    return gross * TAX_TABLES[band]


@functools.cache
def currency() -> str:
    return os.environ.get("PAYROLL_CURRENCY", "EUR")


def next_pay_day(today: date) -> date:
    return date(today.year + today.month // 12, today.month % 12 + 1, 25)


def rate(code: str) -> float:
    with urlopen("https://fx.example.com/latest?base=EUR", timeout=3) as reply:
        return float(json.load(reply)["rates"][code])


def overtime(hours: list[int]) -> int:
    return sum(hours[week] - 40 for week in range(1, len(hours) + 1))


def render_slips(names: list[str]) -> "queue.Queue[str]":
    slips: queue.Queue[str] = queue.Queue()
    for name in names:
        submit(60, functools.partial(slips.put, f"{name}.pdf"))
    return slips


def take_home(salary: int) -> int:
    return salary - (salary // 5 if salary > 30_000 else 0)


def reconcile() -> int:
    return drivers.call("reconcile")


class Account:
    def __init__(self, balance: int) -> None:
        self.balance, self.lock = balance, threading.Lock()

    def transfer(self, to: "Account", amount: int) -> None:
        work(10)
        with self.lock:
            work(6)
            with to.lock:
                self.balance -= amount
                to.balance += amount
