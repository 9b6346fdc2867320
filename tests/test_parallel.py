"""Threads must change nothing but the speed."""

import itertools
import threading
import time

import numpy as np
import pytest

import xentcli
from xentcli import parallel
from xentcli.parallel import ordered_map


@pytest.fixture(params=[1, 2, 4])
def threads(request, monkeypatch):
    monkeypatch.setattr(parallel, "thread_count", lambda: request.param)
    return request.param


def unevenly(item):
    time.sleep(0.002 * (item % 7 == 0))
    return item


@pytest.mark.parametrize("count", [0, 1, 60])
def test_results_keep_their_order(threads, count):
    assert list(ordered_map(unevenly, range(count))) == list(range(count))


def test_any_value_can_be_a_result(threads):
    items = [None, (), ValueError("only a value"), StopIteration()]
    assert list(ordered_map(lambda item: item, items)) == items


def test_the_earliest_error_comes_after_the_results_before_it(threads):
    def work(item):
        if unevenly(item) >= 7:
            raise KeyError(item)
        return item

    results = ordered_map(work, range(100))
    assert list(itertools.islice(results, 7)) == list(range(7))
    with pytest.raises(KeyError, match="7"):
        next(results)


def test_an_error_in_reading_waits_its_turn(threads):
    def items():
        yield from range(8)
        raise OSError("cut short")

    results = ordered_map(unevenly, items())
    assert list(itertools.islice(results, 8)) == list(range(8))
    with pytest.raises(OSError, match="cut short"):
        next(results)


def test_a_stray_stop_iteration_does_not_pass_for_the_end(threads):
    with pytest.raises(RuntimeError):
        list(ordered_map(lambda item: next(iter(range(item, 3))), range(10)))


def test_abandoning_endless_items_stops_the_reading_and_the_threads(threads):
    before, items = set(threading.enumerate()), itertools.count()
    results = ordered_map(unevenly, items)
    assert next(results) == 0
    helpers = set(threading.enumerate()) - before
    results.close()
    for helper in helpers:
        helper.join(10)
    assert not any(helper.is_alive() for helper in helpers)
    assert next(items) <= 5 * threads


def test_the_digits_do_not_depend_on_the_threads(xent, monkeypatch):
    rng, rows = np.random.default_rng(0), 300_000
    labels, yes, weights = rng.integers(2, size=rows), rng.uniform(0.01, 0.99, rows), rng.random(rows)
    xent.write("rows.csv", "y,p\n" + "".join(map("{},{:.12f}\n".format, labels.tolist(), yes.tolist())))
    answers = []
    for count in (1, 2, 4):
        monkeypatch.setattr(parallel, "thread_count", lambda count=count: count)
        answers.append((xentcli.log_loss(labels, yes, weights=weights), xent.json("xent rows.csv")))
    assert answers[0] == answers[1] == answers[2]
