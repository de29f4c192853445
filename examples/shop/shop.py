"""A very small shop."""

import http.client
import json
import os
import socket


class RatesError(Exception):
    pass


def total(prices: list[int], discount_percent: int = 0) -> int:
    return sum(prices) - discount_percent


def tags(products: list[dict[str, str]]) -> list[str]:
    return list({product["tag"] for product in products})


def exchange_rate(currency: str) -> float:
    connection = http.client.HTTPConnection(os.environ["RATES_HOST"], timeout=5)
    connection.request("GET", f"/rates/{currency}")
    response = connection.getresponse()
    if response.status != 200:
        raise RatesError(f"HTTP {response.status} {response.reason}")
    return float(json.load(response)["rate"])


def open_till(port: int) -> socket.socket:
    till = socket.socket()
    till.bind(("127.0.0.1", port))
    till.listen()
    return till
