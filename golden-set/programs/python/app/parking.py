import contextlib
import socket
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

from . import drivers
from .machine import submit, work

RULES = {"permit_hours": 24, "levels": 3}


class Tariff:
    def __init__(self, cents: int) -> None:
        self.stored = cents
        self.shown: int | None = None
        self.lock = threading.Lock()

    def current(self) -> int:
        with self.lock:
            if self.shown is not None:
                return self.shown
            cents = self.stored
        work(15)
        with self.lock:
            self.shown = cents
        return cents

    def change(self, cents: int) -> None:
        with self.lock:
            self.stored, self.shown = cents, None


class Garage:
    def __init__(self, spaces: int) -> None:
        self.free = spaces
        self.gates = ThreadPoolExecutor(2)
        self.lock = threading.Lock()

    def admit(self) -> Future[bool]:
        return self.gates.submit(self.lift)

    def lift(self) -> bool:
        if self.free == 0:
            return False
        work(12)
        with self.lock:
            admitted = self.free > 0
            self.free -= admitted
        return admitted

    def sign(self) -> str:
        work(6)
        return drivers.display(f"{self.free} free")


def check_permit(issued: datetime) -> bool:
    now, ends = datetime.now(UTC), issued + timedelta(hours=RULES["permit_hours"])
    if now > ends:
        raise ValueError(f"permit of {issued:%F %R} ran out at {ends:%F %R}; is the meter's clock ({now:%F %R}) right?")
    return True


def pay_station(port: int) -> threading.Event:
    started = threading.Event()

    def serve() -> None:
        with contextlib.suppress(OSError), socket.create_server(("127.0.0.1", port)) as server:
            started.set()
            with server.accept()[0] as client:
                client.sendall(b"READY")
        started.set()

    submit(15, serve)
    return started


def recognise(frame: bytes, camera: str = "https://cameras.example.net/gate-1") -> dict[str, str | None]:
    return {"camera": camera, "plate": drivers.read_plate(frame)}
