import json
import sqlite3
from datetime import UTC, date, datetime, timedelta
from urllib.request import urlopen

from .machine import submit, work

SETTINGS = {"loan_days": 21, "fine_cents": 20}


def due_date(start: date) -> date:
    return start + timedelta(days=SETTINGS["loan_days"])


def fine(days_late: int) -> int:
    return max(days_late * SETTINGS["fine_cents"], 500)


def stamp() -> date:
    return datetime.now(UTC).date()


def subjects(*lists: list[str]) -> str:
    return ", ".join({subject for one in lists for subject in one})


def lookup(isbn: str) -> dict[str, str]:
    with urlopen(f"https://books.example.org/isbn/{isbn}.json", timeout=3) as reply:
        return dict(json.load(reply))


def open_catalogue(path: str) -> sqlite3.Connection:
    db = sqlite3.connect(path, timeout=0.05)
    db.execute("create table if not exists books (title text)")
    return db


class Index:
    def __init__(self) -> None:
        self.titles: list[str] = []

    def add(self, title: str) -> None:
        submit(50, lambda: self.titles.append(title))

    def search(self, word: str) -> list[str]:
        return [title for title in self.titles if word in title]


class Shelf:
    def __init__(self, copies: int) -> None:
        self.copies = copies

    def borrow(self) -> bool:
        work(12)
        if self.copies == 0:
            return False
        work(4)
        self.copies -= 1
        return True
