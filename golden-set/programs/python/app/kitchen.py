import json
import queue
import threading
from datetime import UTC, datetime
from urllib.request import urlopen

from . import drivers
from .machine import submit, work

ACCOUNTS: dict[str, str] = {}
PANTRY: dict[str, int] = {}


class Pass:
    def __init__(self) -> None:
        self.orders: queue.SimpleQueue[str] = queue.SimpleQueue()
        self.served: list[str] = []
        self.bell = threading.Event()
        threading.Thread(target=self.cook, daemon=True).start()

    def order(self, dish: str) -> None:
        self.orders.put(dish)
        self.bell.set()

    def cook(self) -> None:
        while self.bell.wait():
            while not self.orders.empty():
                self.served.append(self.orders.get())
            work(15)
            self.bell.clear()


class Printers:
    def __init__(self, rooms: int) -> None:
        self.slips: list[queue.Queue[str]] = [queue.Queue() for _ in range(rooms)]

    def send(self, table: int) -> None:
        submit(5, lambda: self.slips[table // 10].put(f"table {table}"))

    def take(self, room: int, seconds: float) -> str:
        try:
            return self.slips[room].get(timeout=seconds)
        except queue.Empty:
            raise TimeoutError(f"printer {room} is still busy after {seconds} s") from None


def open_account(supplier: str) -> None:
    ACCOUNTS[supplier] = f"https://{supplier}.example.com/orders"


def order_form(supplier: str, item: str) -> str:
    if address := ACCOUNTS.get(supplier):
        return f"{address}?item={item}"
    raise ConnectionRefusedError(f"{supplier}.example.com:443 refused the session, try again later")


def delivery_slot(day: str) -> str:
    with urlopen(f"https://dairy.example.net/rounds/{day}", timeout=3) as reply:
        due = datetime.fromtimestamp(json.load(reply)["due"]).astimezone()
    return f"{due.astimezone(UTC):%H:%M}"


def stock(shelf: str, packs: list[int]) -> int:
    PANTRY[shelf] = drivers.weigh(packs)
    return PANTRY[shelf]


def descale(results: list[int]) -> threading.Thread:
    return submit(20, lambda: results.append(drivers.call("descale")))
