import os
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta

import pytest

from app import clinic


@pytest.fixture(scope="session")
def records(tmp_path_factory):
    return tmp_path_factory.mktemp("records")


@pytest.fixture
def monitor():
    path = os.path.join(tempfile.gettempdir(), "ward.sock")
    with clinic.monitor(path) as listener:
        yield listener
    os.unlink(path)


def test_patient_has_a_name():
    assert clinic.Patient("Test Person").name == "Test Person"


def test_first_patient_is_number_one():
    assert clinic.Patient("Other Person").number == 1


def test_writes_the_day_list(records):
    assert (records / "day.csv").write_text("09:00,checkup\n")


def test_reads_the_day_list(records):
    assert (records / "day.csv").read_text().startswith("09:00")


def test_follow_up_is_a_day_later():
    seen = datetime.now()
    assert clinic.slot_after(seen) - seen == timedelta(days=1)


def test_reminder_is_queued():
    assert clinic.send_reminder("+15550100") == "queued"


def test_two_patients_see_different_doctors():
    doctors = ["north", "south", "locum"]
    assert clinic.assign(doctors) != clinic.assign(doctors)


def test_dose_for_an_infant():
    assert clinic.dose_mg(weight_kg=4.6, per_kg=15) == pytest.approx(69)


def test_monitor_accepts_devices(monitor):
    monitor.listen()
    assert monitor.fileno() > 0


def test_lab_reports_back():
    done = threading.Event()
    clinic.run_lab("S-1", done)
    assert done.wait(0.08), "lab rejected the sample: wrong barcode format"


def test_every_visitor_gets_an_own_ticket():
    tickets = clinic.Tickets()
    with ThreadPoolExecutor(2) as kiosks:
        numbers = list(kiosks.map(lambda _: tickets.take(), range(2)))
    assert sorted(numbers) == [1, 2]


for name, check in {"audit_trail": clinic.audit}.items():
    globals()[f"test_{name}"] = lambda check=check: None if check() else pytest.fail("check failed", pytrace=False)
