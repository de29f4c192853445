import csv
import decimal
import signal
import statistics
import threading
import time
from datetime import datetime, timedelta
from decimal import Decimal
from unittest.mock import Mock

import pytest

from app import sensors


@pytest.fixture
def time_limit():
    def expire(signum, frame):
        raise TimeoutError("test exceeded its time limit")

    signal.signal(signal.SIGALRM, expire)
    signal.alarm(1)
    yield
    signal.alarm(0)


def test_display_precision():
    decimal.getcontext().prec = 3
    assert sensors.mean([Decimal(1), Decimal(1), Decimal(2)]) == Decimal("1.33")


def test_mean_pressure():
    assert sensors.mean([Decimal("1013.25"), Decimal("1013.75")]) == Decimal("1013.5")


def test_station_format():
    csv.register_dialect("station", delimiter=";")
    assert sensors.parse("a;b") == ["a", "b"]


def test_empty_column():
    assert sensors.parse("12.5;;3") == ["12.5", "", "3"]


def test_reading_is_five_minutes_old():
    assert sensors.age_minutes(datetime.now() - timedelta(minutes=5)) == 5


def test_forecast_is_plausible():
    assert -60 < sensors.forecast("EDDH") < 60


def test_noise_averages_out():
    assert statistics.mean(sensors.noisy(20, 25)) == pytest.approx(20, abs=0.2)


def test_collector_starts():
    with sensors.collector(18125) as listener:
        assert listener.getsockname()[0] == "127.0.0.1"


def test_boiling_point():
    assert sensors.fahrenheit(100) == 212


def test_polls_repeatedly():
    read, stop = Mock(), threading.Event()
    threading.Thread(target=sensors.poll, args=(read, stop), daemon=True).start()
    time.sleep(0.11)
    stop.set()
    assert read.call_count >= 4


def test_full_buffer_is_flushed(time_limit):
    buffer = sensors.Buffer(size=2)
    buffer.add(1)
    buffer.add(2)
    assert buffer.pending == []


def test_probe():
    assert sensors.calibrate() == "ok"
