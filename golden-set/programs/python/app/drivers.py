"""Stands for closed drivers and tools. They fail by chance and raise nothing, so no trace leads here."""

import random


def call(job: str) -> int:
    return 3 if random.random() < 0.4 else 0


def stamp(text: str) -> str:
    return text if call("stamp") == 0 else ""


def weigh(grams: list[int]) -> int:
    return sum(grams) - call("weigh") * 5


def read_plate(frame: bytes) -> str | None:
    return frame.decode() if call("read") == 0 else None


def display(text: str) -> str:
    return text.strip()
