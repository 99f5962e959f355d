"""Work on other threads gives its results in order, passes its errors on, and ends with its caller."""

import threading
import time
from dataclasses import replace

import pytest

from qsarenv.core.geo.parallel import in_parallel, meanwhile
from qsarenv.core.values.errors import CancelledError
from qsarenv.core.values.feedback import SILENT

CANCELLED = replace(SILENT, is_cancelled=lambda: True)


@pytest.fixture(autouse=True)
def no_thread_is_left():
    before = set(threading.enumerate())
    yield
    assert set(threading.enumerate()) <= before


def endless(feedback):
    while True:
        feedback.progress(0.5)
        time.sleep(0.001)


@pytest.mark.parametrize("count", [0, 1, 2, 50])
def test_each_item_is_done_once_and_only_the_caller_reports(count):
    done, reporters = [], set()
    feedback = replace(SILENT, on_progress=lambda _: reporters.add(threading.current_thread()))
    assert in_parallel(lambda item: done.append(item) or -item, range(count), feedback) == [-n for n in range(count)]
    assert sorted(done) == list(range(count))
    assert reporters <= {threading.current_thread()}


def test_two_items_are_worked_on_at_once():
    both = threading.Barrier(2, timeout=30)
    assert sorted(in_parallel(lambda _: both.wait(), "ab")) == [0, 1]


@pytest.mark.parametrize("items", [(0, 1, 2), (2, 1, 0)])
def test_an_error_reaches_the_caller(items):
    with pytest.raises(ZeroDivisionError):
        in_parallel(lambda item: 1 / item, items)
    with meanwhile(lambda _: 1 / min(items), SILENT) as result, pytest.raises(ZeroDivisionError):
        result()


def test_cancelling_ends_the_work():
    with pytest.raises(CancelledError):
        in_parallel(abs, range(9), CANCELLED)
    with pytest.raises(CancelledError), meanwhile(endless, CANCELLED) as result:
        result()


def test_an_error_in_the_block_ends_the_work_beside_it():
    with pytest.raises(KeyError), meanwhile(endless, SILENT):
        raise KeyError


def test_the_messages_of_work_done_meanwhile_are_told_by_the_caller_with_its_result():
    told = []

    def tell(*texts):
        told.append((*texts, threading.current_thread()))

    def work(feedback):
        feedback.warn("a")
        feedback.assume("b", "c")
        feedback.info("d")
        return 7

    with meanwhile(work, replace(SILENT, info=tell, warn=tell, on_assumption=tell)) as result:
        assert not told
        assert result() == 7
    here = threading.current_thread()
    assert told == [("a", here), ("b", "c", here), ("d", here)]
