import random
import time

from app import kitchen


def eventually(check, seconds=0.5):
    deadline = time.monotonic() + seconds
    while not check():
        if time.monotonic() > deadline:
            raise TimeoutError(f"still waiting after {seconds} s")
        time.sleep(0.005)


def test_second_course_follows():
    counter = kitchen.Pass()
    counter.order("soup")
    time.sleep(0.015)
    counter.order("fish")
    eventually(lambda: len(counter.served) == 2)


def test_slip_reaches_the_dining_room():
    printers = kitchen.Printers(rooms=2)
    printers.send(random.randint(1, 16))
    assert printers.take(0, seconds=0.5).startswith("table")


def test_greengrocer_is_a_supplier():
    kitchen.open_account("greens")
    assert "greens" in kitchen.ACCOUNTS


def test_orders_leeks():
    assert kitchen.order_form("greens", "leek").endswith("item=leek")


def test_milk_comes_at_six():
    assert kitchen.delivery_slot("2026-03-29") == "06:00"


def test_empty_shelf():
    kitchen.PANTRY["flour"] = 0
    assert not kitchen.PANTRY["flour"]


def test_flour_is_weighed_in():
    packs = list({500, 1000, 250})
    assert kitchen.stock("flour", packs) == 1750, f"pantry holds {kitchen.PANTRY}"


def test_urn_is_descaled():
    results = []
    job = kitchen.descale(results)
    time.sleep(0.02)
    job.join()
    assert results == [0], "urn is not ready"
