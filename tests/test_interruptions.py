"""Ctrl-C, other threads and failures leave every array right."""

import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext, suppress
from functools import partial

import numpy as np
import pytest
from helpers import assert_equal

import gputensor as gt
from gputensor._api.functions import Function
from gputensor._api.mapping import apply
from gputensor._graph.tape import SHORTEST_CUT


@pytest.fixture(autouse=True)
def ctrl_c_is_heard():
    """A shell starts background jobs with SIGINT ignored."""
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, earlier)


def interrupt_at_call(count):
    """Press Ctrl-C once, at the `count`th call within the package from now on."""
    left = count

    def trace(frame, event, _):
        nonlocal left
        # Python itself drops an interrupt that arrives while it finalises a generator.
        may_be_finaliser = frame.f_code.co_name == "<genexpr>"
        if frame.f_globals.get("__name__", "").startswith("gputensor") and not may_be_finaliser:
            left -= 1
            if left == 0:
                signal.raise_signal(signal.SIGINT)

    sys.settrace(trace)


def test_ctrl_c_anywhere_applies_a_write_once_or_not_at_all(webgpu):
    def step(x):
        x[::2] += 1
        return (x * 2).sum().item()

    step(gt.asarray(np.zeros(64, "int32")))
    for count in range(1, 1000):
        x = gt.asarray(np.zeros(64, "int32"))
        try:
            interrupt_at_call(count)
            step(x)
        except KeyboardInterrupt:
            continue
        else:
            break
        finally:
            sys.settrace(None)
            values = x.numpy()
            assert values[0] in (0, 1)
            assert_equal(values, np.tile(np.int32([values[0], 0]), 32))
    assert 50 < count < 999


@pytest.mark.parametrize("write", ["x[bad] = 7", "x[:2] = x[bad]"])
def test_ctrl_c_anywhere_in_a_skipped_write_leaves_its_target_readable(webgpu, write):
    bad = gt.asarray([0, 9])
    for count in [10**6, *range(1, 1000)]:  # The first round fills the memos, so the rest are alike.
        x = gt.asarray(np.int32([1, 2, 3]))
        try:
            interrupt_at_call(count)
            exec(write, {"__name__": __name__, "x": x, "bad": bad})
        except KeyboardInterrupt:
            continue
        else:
            if count < 1000:
                break
        finally:
            sys.settrace(None)
            with suppress(IndexError):
                x.numpy()
            assert x.tolist() == [1, 2, 3]
    assert 20 < count < 999


def test_ctrl_c_anywhere_in_a_recording_applies_its_write_once_or_not_at_all(webgpu):
    def bump(x):
        x += 1

    for count in [10**6, *range(1, 2000)]:
        x, jitted = gt.asarray(np.int32([1, 2])), gt.jit(bump)
        try:
            interrupt_at_call(count)
            jitted(x)
        except KeyboardInterrupt:
            continue
        else:
            if count < 2000:
                break
        finally:
            sys.settrace(None)
            assert x.tolist() in ([1, 2], [2, 3])
    assert 50 < count < 1999


def press_after_next_burst(device, monkeypatch):
    def dispatch(*arguments):
        monkeypatch.undo()
        device._stream.dispatch(*arguments)
        signal.raise_signal(signal.SIGINT)

    monkeypatch.setitem(vars(device._stream), "dispatch", dispatch)


def test_ctrl_c_stops_a_plan_that_is_cut_before_a_scatter(webgpu, monkeypatch):
    x, target, index = gt.asarray(np.eye(2, dtype="float32")), gt.zeros(4), gt.asarray([1, 2])
    value = gt.asarray(np.float32([5, 6]))
    gt.synchronize()
    while len(webgpu._tape.calls) < SHORTEST_CUT:
        x = x @ x
    webgpu._tape._before_last_cut, first = [], webgpu.counters.dispatches
    press_after_next_burst(webgpu, monkeypatch)
    with pytest.raises(KeyboardInterrupt):
        target[index] = value
    assert webgpu.counters.dispatches - first < SHORTEST_CUT // 4
    assert_equal(x, np.eye(2, dtype="float32"))
    assert_equal(target, np.zeros(4, "float32"))


@pytest.mark.parametrize("raises", [True, False])
def test_ctrl_c_stops_a_long_plan_at_its_next_piece(webgpu, monkeypatch, raises):
    x, heard_at = gt.asarray(np.arange(4096, dtype="int32")), []

    def handler(*_):
        heard_at.append(webgpu.counters.dispatches)
        if raises:
            raise KeyboardInterrupt

    signal.signal(signal.SIGINT, handler)
    with webgpu.overriding(submit_work=2**16):
        distances = abs(x[:, None] - x).max(1)
        first = webgpu.counters.dispatches
        press_after_next_burst(webgpu, monkeypatch)
        with pytest.raises(KeyboardInterrupt) if raises else nullcontext():
            gt.evaluate(distances)
        assert_equal(distances, np.maximum(np.arange(4096), np.arange(4096)[::-1]).astype("int32"))
    assert heard_at == [first + 1]
    assert webgpu.counters.dispatches > first + 10


def test_threads_share_an_array_and_get_their_own_results():
    shared, results = gt.asarray(np.arange(1000, dtype="int32")), {}

    def work(number):
        total = gt.zeros(1000, "int32")
        for _ in range(40):
            total[::2] += shared[::2] * number
            assert int(total[1]) == 0
        results[number] = total.numpy()

    threads = [threading.Thread(target=work, args=(number,)) for number in range(8)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    for number in range(8):
        assert_equal(results[number][::2], np.arange(0, 1000, 2, dtype="int32") * number * 40)


@pytest.mark.parametrize(
    "write",
    [
        "x[is_own] = 1",
        "x[..., None][is_own] = 1",
        "gt.putmask(x, is_own, 1)",
        "gt.copyto(x, 1, where=is_own)",
        "gt.add(x, 1, out=x, where=is_own)",
        "x.flat[number] = 1",
        "gt.add.at(x, divmod(number, 2), 1)",
        "gt.put_along_axis(x, [number], 1, None)",
    ],
)
def test_threads_that_write_different_elements_undo_none_of_each_others(write):
    def work(x, start, number):
        scope = {"gt": gt, "x": x, "number": number, "is_own": gt.arange(8).reshape(4, 2) == number}
        start.wait()
        exec(write, scope)

    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        for _ in range(20):
            x = gt.asarray(np.zeros((2, 4), np.int32)).T  # Flattening this takes a copy.
            with ThreadPoolExecutor(8) as pool:
                list(pool.map(partial(work, x, threading.Barrier(8)), range(8)))
            assert_equal(x, np.ones((4, 2), np.int32))
    finally:
        sys.setswitchinterval(usual)


def test_an_array_that_cannot_be_planned_does_not_stop_others(webgpu):
    x = gt.asarray(np.float32([1, 2]))
    broken = apply(Function("no_such_function", "f"), x)
    assert_equal(x + 1, np.float32([2, 3]))
    with pytest.raises(NotImplementedError, match="no_such_function"):
        broken.numpy()


def test_free_memory_also_returns_what_pending_work_used(webgpu):
    total = gt.asarray(np.ones(2**16, "int32")).sum()
    gt.free_memory()
    assert gt.stats().pooled_bytes == 0
    assert int(total) == 2**16
