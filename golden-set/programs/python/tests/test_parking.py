import socket
import threading
import time
from concurrent.futures import FIRST_COMPLETED, wait
from datetime import UTC, datetime, timedelta

from app import parking


def all_of(futures):
    return wait(futures, timeout=5, return_when=FIRST_COMPLETED).done


def test_new_tariff_is_shown():
    tariff = parking.Tariff(200)
    threading.Thread(target=tariff.current).start()
    time.sleep(0.015)
    tariff.change(250)
    for _ in range(20):
        time.sleep(0.01)
        if tariff.current() == 250:
            return
    raise TimeoutError("the display had not caught up after 200 ms")


def test_two_gates_fill_two_spaces():
    garage = parking.Garage(5)
    assert all(entry.result() for entry in all_of([garage.admit(), garage.admit()]))
    assert garage.sign() == "3 free", "both gates gave out the same space"


def test_short_stay_zone():
    parking.RULES.update(permit_hours=1)
    assert parking.check_permit(datetime.now(UTC))


def test_morning_permit_holds_at_noon():
    assert parking.check_permit(datetime.now(UTC) - timedelta(hours=4))


def test_pay_station_greets():
    assert parking.pay_station(18412).wait(5)
    time.sleep(0.01)
    with socket.create_connection(("127.0.0.1", 18412), timeout=0.5) as line:
        assert line.recv(5) == b"READY"


def test_camera_reads_a_plate():
    seen = parking.recognise(b"AB 123")
    assert seen["plate"] == "AB 123", f"no answer from {seen['camera']}"
