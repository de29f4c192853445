import json
import random
import socket
import threading
from datetime import datetime, timedelta
from urllib.request import Request, urlopen

from . import drivers
from .machine import submit, work


class Patient:
    next_number = 1

    def __init__(self, name: str) -> None:
        self.name, self.number = name, Patient.next_number
        Patient.next_number += 1


def slot_after(moment: datetime) -> datetime:
    slot = moment + timedelta(days=1)
    while slot.weekday() >= 5:
        slot += timedelta(days=1)
    return slot


def send_reminder(phone: str) -> str:
    request = Request("https://sms.example.com/v2/messages", json.dumps({"to": phone}).encode())
    with urlopen(request, timeout=1.5) as reply:
        return str(json.load(reply)["status"])


def assign(doctors: list[str]) -> str:
    return random.choice(doctors)


def dose_mg(weight_kg: float, per_kg: float) -> float:
    return int(weight_kg) * per_kg


def monitor(path: str) -> socket.socket:
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(path)
    return listener


def run_lab(sample: str, done: threading.Event) -> None:
    submit(80, done.set)


class Tickets:
    def __init__(self) -> None:
        self.last = 0

    def take(self) -> int:
        work(10)
        number = self.last + 1
        work(3)
        self.last = number
        return number


def audit() -> bool:
    return drivers.call("audit") == 0
