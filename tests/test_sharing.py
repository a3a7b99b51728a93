"""Sharing devices and buffers with other wgpu code."""

import copy
import gc
import subprocess
import sys
import weakref

import numpy as np
import pytest
from helpers import ROOT, assert_equal, counting

import gputensor as gt

USAGE = "STORAGE|COPY_SRC|COPY_DST"


@pytest.fixture
def queue(webgpu):
    return gt.to_wgpu_device().queue


def contents(buffer, dtype, count):
    """As other code sees them, which knows nothing of what is pending here."""
    return np.frombuffer(buffer._device.queue.read_buffer(buffer), dtype, count).tolist()


def buffer_with(values, usage=USAGE):
    return gt.to_wgpu_device().create_buffer_with_data(data=values, usage=usage)


def test_every_kind_of_write_lands_in_the_shared_buffer(queue):
    x = gt.arange(5.0) + 1
    with counting() as added:
        buffer = gt.to_wgpu(x)
    assert added.readbacks == 0 and gt.to_wgpu(x.reshape(1, 5)) is buffer
    want = np.arange(5, dtype=np.float32) + 1
    assert contents(buffer, "f4", 5) == want.tolist()
    for write in ("x += 1", "x[1:] = x[:-1]", "x[[0, 3]] = 9", "x[...] = 4", "x[::2] *= 3"):
        exec(write, {"x": x}), exec(write, {"x": want})
        assert contents(buffer, "f4", 5) == want.tolist(), write


def test_their_writes_reach_views_but_not_earlier_results(queue):
    x = gt.asarray(np.arange(300, dtype=np.float32))
    before_sharing = x + 1
    buffer = gt.to_wgpu(x)
    view, earlier, lazy = x[1:], x + 1, x[:, None] - x
    queue.write_buffer(buffer, 0, np.full(300, 7, np.float32))
    assert_equal(view, np.full(299, 7, np.float32))
    assert float(gt.sum(x)) == 2100
    assert before_sharing.tolist() == earlier.tolist() == list(range(1, 301))
    assert float(lazy[299, 1]) == 298


def test_a_broadcast_of_a_shared_array_stays_lazy(queue):
    x = gt.asarray(np.arange(1000, dtype=np.float32))
    gt.to_wgpu(x)
    gt.free_memory()
    with counting() as added:
        assert float(gt.max(x[:, None] - x)) == 999
    assert added.live_bytes + added.pooled_bytes < 100_000


def test_a_shared_buffer_outlives_its_array_and_is_never_recycled(queue):
    buffer = gt.to_wgpu(gt.full(64, 3.0))
    gc.collect()
    others = [gt.asarray(np.ones(64, np.float32)) + n for n in range(4)]
    gt.evaluate(*others)
    gt.free_memory()
    assert contents(buffer, "f4", 64) == [3] * 64
    released = weakref.ref(buffer)
    del buffer
    assert released() is None


def test_shared_integers_have_numpys_bytes_whatever_is_written(queue):
    x = gt.asarray([1, 2, 3])
    buffer = gt.to_wgpu(x)
    assert contents(buffer, "i8", 3) == [1, 2, 3]
    x[...] = gt.asarray([4, 5, 6])
    assert contents(buffer, "i8", 3) == [4, 5, 6]


def test_nothing_is_remembered_of_a_shared_value(queue):
    w, x = gt.ones((1, 1, 2, 2)), gt.ones((1, 1, 1, 1))
    assert float(gt.conv_transpose(x, w)[0, 0, 1, 1]) == 1
    buffer, token = gt.to_wgpu(w), w.__dask_tokenize__()
    queue.write_buffer(buffer, 0, np.full(4, 5, np.float32))
    assert float(gt.conv_transpose(x, w)[0, 0, 1, 1]) == 5
    assert w.__dask_tokenize__() != token


@pytest.mark.parametrize("is_argument", [True, False])
def test_jit_writes_to_a_shared_buffer_and_sees_their_writes(queue, is_argument):
    x = gt.asarray([0.0, 0.0])
    buffer = gt.to_wgpu(x)

    def advance(state):
        before = state * 1
        state += 1
        state[0] = 0
        return before

    step = gt.jit(advance if is_argument else lambda _: advance(x))
    for value in (10, 20, 30):
        queue.write_buffer(buffer, 0, np.full(2, value, np.float32))
        before = step(x if is_argument else None)
        assert contents(buffer, "f4", 2) == [0, value + 1]
        assert before.tolist() == [value] * 2


def test_their_buffer_becomes_an_array_and_its_tail_is_left_alone(queue, webgpu):
    buffer = buffer_with(np.arange(8, dtype=np.int32))
    x = gt.from_wgpu(buffer, (2, 3), "int32")
    assert x.device is webgpu is gt.from_wgpu_device(gt.to_wgpu_device())
    x *= 2
    x[0] = gt.from_wgpu(buffer, 6, "int32")[3:]
    assert contents(buffer, "i4", 8) == [6, 8, 10, 6, 8, 10, 6, 7]
    with pytest.raises(ValueError, match="already shared as 6 int32"):
        gt.from_wgpu(buffer)


def test_a_copy_of_their_buffer_is_a_snapshot(queue):
    buffer = buffer_with(np.float32([1, 2, 3]))
    x = gt.from_wgpu(buffer, copy=True)
    queue.write_buffer(buffer, 0, np.zeros(3, np.float32))
    buffer.destroy()
    assert (x + 1).tolist() == [2, 3, 4]


def test_a_destroyed_or_mapped_buffer_raises_and_spoils_nothing(queue):
    x, pending = gt.ones(4), gt.ones(2) + 1
    gt.to_wgpu(x).destroy()
    mapped = gt.to_wgpu_device().create_buffer(size=16, usage=USAGE, mapped_at_creation=True)
    for use in (lambda: x + 1, x.tolist, lambda: x.fill(0), lambda: gt.from_wgpu(mapped, copy=True)):
        with pytest.raises(RuntimeError, match="mapped or was destroyed"):
            use()
    assert (pending + 1).tolist() == [3, 3]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: gt.to_wgpu(np.ones(3)), TypeError, "got ndarray"),
        (lambda: gt.to_wgpu(gt.ones(4)[1:]), ValueError, r"x.copy\(\)"),
        (lambda: gt.to_wgpu(gt.ones(0)), ValueError, "empty"),
        (lambda: gt.to_wgpu(gt.ones(1, device="cpu")), ValueError, "does not use wgpu"),
        (lambda: gt.to_wgpu(gt.ones(3)[gt.asarray([3])]), IndexError, "3"),
        (lambda: gt.from_wgpu(b"1234"), TypeError, "got bytes"),
        (lambda: gt.from_wgpu(buffer_with(bytes(16), "COPY_SRC")), ValueError, "STORAGE and COPY_DST"),
        (lambda: gt.from_wgpu(buffer_with(bytes(16)), 5), ValueError, "takes 20 bytes"),
        (lambda: gt.from_wgpu(buffer_with(bytes(12))), ValueError, "needs 16 bytes.*copy=True"),
        (lambda: gt.from_wgpu_device("gpu"), TypeError, "got str"),
    ],
)
def test_what_cannot_be_shared_says_why(queue, call, error, message):
    with pytest.raises(error, match=message):
        call()


@pytest.mark.once
def test_arrays_compute_on_a_device_that_other_code_opened(webgpu, monkeypatch):
    monkeypatch.setattr("gputensor._engine.selection._opened", {})
    theirs = gt.to_wgpu_device().adapter.request_device_sync()
    buffer = theirs.create_buffer_with_data(data=np.float32([1, 2, 3, 4]), usage="STORAGE|COPY_SRC")
    x = gt.from_wgpu(buffer, (2, 2), copy=True)
    assert x.device is gt.from_wgpu_device(theirs) is copy.deepcopy(x.device)
    assert gt.to_wgpu_device(x.device) is theirs and not x.device.has_float64
    assert contents(gt.to_wgpu(x @ x + gt.ones(2, device=x.device)), "f4", 4) == [8, 11, 16, 23]


@pytest.mark.once
def test_pygfx_draws_points_from_a_shared_buffer(webgpu):
    example = ROOT / "examples" / "pygfx_points.py"
    done = subprocess.run([sys.executable, example], capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    # An arc of points makes a quarter turn.
    assert done.stdout.split("\n")[:3] == ["frame 0: top", "frame 1: left", "readbacks: 0"]


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float16", "bool"])
def test_a_write_leaves_the_rest_of_the_last_word_alone(webgpu, dtype):
    buffer = buffer_with(np.full(16, 77, "uint8"))
    x = gt.from_wgpu(buffer, 3, dtype)
    x[...] = 0
    x += gt.ones(3, dtype)
    x[...] = x[::-1]
    assert contents(buffer, dtype, 3) == [1] * 3 and gt.to_wgpu(x) is buffer
    assert set(contents(buffer, "uint8", 16)[x.nbytes :]) == {77}
