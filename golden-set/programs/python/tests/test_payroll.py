import fcntl
import random
import tempfile
import threading
from datetime import date
from pathlib import Path

import pytest

from app import payroll


@pytest.fixture
def run_lock():
    with open(Path(tempfile.gettempdir()) / "payroll.lock", "w") as handle:
        fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield handle


@pytest.fixture
def employee():
    return {"name": "A. Clerk", "salary": random.randint(15_000, 60_000)}


def test_tables_have_two_bands():
    payroll.load_tables()
    assert len(payroll.TAX_TABLES) == 2


def test_higher_band():
    assert payroll.tax(1000, "higher") == 400


def test_currency_is_a_code():
    assert len(payroll.currency()) == 3


def test_currency_follows_the_environment(monkeypatch):
    monkeypatch.setenv("PAYROLL_CURRENCY", "CHF")
    assert payroll.currency() == "CHF"


def test_monthly_run_writes_its_owner(run_lock):
    assert run_lock.write("monthly") == 7


def test_next_pay_day_is_next_month():
    today = date.today()
    a_month_on = today.replace(month=today.month % 12 + 1)
    assert payroll.next_pay_day(today).month == a_month_on.month


def test_pays_a_contractor_in_dollars():
    assert round(1000 * payroll.rate("USD")) == 1084


def test_slip_is_rendered():
    slips = payroll.render_slips(["clerk"])
    assert slips.get(timeout=0.06) == "clerk.pdf"


def test_tax_is_withheld(employee):
    assert payroll.take_home(employee["salary"]) < employee["salary"]


def test_overtime_adds_up():
    assert payroll.overtime([42, 45, 40]) == 7


def test_transfers_in_both_directions():
    wages, expenses = payroll.Account(100), payroll.Account(100)
    transfers = [
        threading.Thread(target=wages.transfer, args=(expenses, 10), daemon=True),
        threading.Thread(target=expenses.transfer, args=(wages, 30), daemon=True),
    ]
    for transfer in transfers:
        transfer.start()
    for transfer in transfers:
        transfer.join(timeout=1)
    if any(transfer.is_alive() for transfer in transfers):
        raise TimeoutError(f"not done after 1s; locks held: {wages.lock.locked()}, {expenses.lock.locked()}")


def test_year_end():
    assert not payroll.reconcile()
