import os
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pytest

from app import library


@pytest.fixture(scope="module")
def catalogue():
    return library.open_catalogue(":memory:")


def test_staff_borrow_for_longer():
    library.SETTINGS["loan_days"] = 60
    assert library.due_date(date(2026, 1, 1)) == date(2026, 3, 2)


def test_standard_loan_period():
    assert (library.due_date(date(2026, 3, 2)) - date(2026, 3, 2)).days == 21


def test_adds_a_book(catalogue):
    assert catalogue.execute("insert into books values ('Middlemarch')").rowcount == 1


def test_renames_the_book(catalogue):
    catalogue.execute("update books set title = 'Middlemarch (2nd ed.)' where rowid = 1")
    (title,) = catalogue.execute("select title from books where rowid = 1").fetchone()
    assert title.endswith("(2nd ed.)")


def test_new_title_is_searchable():
    index = library.Index()
    index.add("The Sea, the Sea")
    time.sleep(0.05)
    assert index.search("Sea") == ["The Sea, the Sea"]


def test_catalogue_on_disk():
    db = library.open_catalogue(os.path.join(tempfile.gettempdir(), "catalogue.db"))
    assert db.execute("select count(*) from books").fetchone() == (0,)


def test_slip_shows_the_day_of_the_loan():
    assert library.stamp() == date.today()


def test_fills_in_the_title():
    assert library.lookup("9780141439549")["title"] == "Middlemarch"


def test_subject_line():
    assert library.subjects(["history"], ["history", "travel"]) == "history, travel"


def test_fine_for_three_days():
    assert library.fine(days_late=3) == 60


def test_last_copy_goes_to_one_reader():
    shelf = library.Shelf(copies=1)
    with ThreadPoolExecutor(2) as desks:
        loans = [desks.submit(shelf.borrow) for _ in range(2)]
    assert sum(loan.result() for loan in loans) == 1
    assert shelf.copies == 0
