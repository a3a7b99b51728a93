"""A jitted function gives what the plain one would, and runs its Python only when it must."""

import gc
import threading
import types
from typing import NamedTuple

import numpy as np
import pytest
from helpers import assert_equal, assert_same_bits, counting, whole_numbers

import gputensor as gt

SCALE = 2


def numbers(*shape, seed=0, dtype="float32"):
    return whole_numbers(np.random.default_rng(seed), shape, dtype)


def traced(function):
    """The jitted function, and a list that grows each time that its Python runs."""
    runs = []

    def logging(*arguments, **options):
        runs.append(1)
        return function(*arguments, **options)

    return gt.jit(logging), runs


def test_later_calls_replay_with_fresh_results(webgpu):
    jitted, runs = traced(lambda x, y: (x * y + 1).sum(0))
    inputs = [(numbers(5, 7, seed=seed), numbers(7, seed=seed)) for seed in range(4)]
    results = [jitted(*map(gt.asarray, inputs[0]))]
    with counting() as added:
        results += [jitted(gt.asarray(x), gt.asarray(y)) for x, y in inputs[1:]]
    assert (len(runs), added.compiles, added.dispatches) == (1, 0, 3)
    for got, (x, y) in zip(results, inputs):
        assert_equal(got, (x * y + 1).sum(0))


def test_each_difference_in_the_arguments_gets_its_own_recording():
    def function(x, y, scale=1):
        x[0] = 9
        return (x + y) * scale

    def calls(xp):
        def fresh(*shape, dtype="float32"):
            return xp.asarray(numbers(*shape, dtype=dtype))

        same, base = fresh(3, 3), fresh(4, 3)
        return [
            (fresh(3, 3), fresh(3, 3)),
            (same, same),
            (fresh(3, 3).T, fresh(3, 3)),
            (base[1:], base[:-1]),
            (fresh(5, 3)[1:4], fresh(3, 3)),
            (fresh(3, 3), fresh(3, 3), 0.0),
            (fresh(3, 3), fresh(3, 3), -0.0),
            (xp.asarray([1, 2]), xp.asarray([3, 4])),
            (xp.asarray([1, 2**40]), xp.asarray([3, -4])),
        ]

    jitted = gt.jit(function)
    for _ in range(2):
        for ours, theirs in zip(calls(gt), calls(np)):
            assert_same_bits(jitted(*ours), function(*theirs))
            assert_equal(ours[0], theirs[0])


def test_writes_reach_views_but_not_earlier_results():
    @gt.jit
    def shift(x):
        x[1:] += x[:-1]

    x, want = gt.arange(300), np.arange(300)
    view, earlier = x[::2], []
    for _ in range(3):
        earlier.append((x[:, None] - x, want[:, None] - want))  # Large and cheap, so it stays lazy.
        shift(x)
        shift(x)
        for _ in range(2):
            want[1:] += want[:-1].copy()
    assert_equal(view, want[::2])
    for got, expected in earlier:
        assert_equal(got, expected)


def test_a_replayed_write_does_not_copy_its_target(webgpu):
    jitted, x = gt.jit(lambda x: x.__setitem__(3, 1)), gt.asarray(np.zeros(2**16, "float32"))
    jitted(x)
    webgpu.counters.peak_bytes = before = gt.stats().live_bytes
    jitted(x)
    assert gt.stats().peak_bytes == before


def test_captured_arrays_are_read_and_written_at_each_call():
    weights, total = gt.asarray([1.0, 2.0]), gt.zeros(2)

    def function(x):
        total[...] = total + x * weights
        return total

    jitted = gt.jit(function)
    for x in (weights, gt.ones(2), gt.ones(2), total):
        want = np.asarray(total) + np.asarray(x) * np.asarray(weights)
        assert_equal(jitted(x), want)
        assert_equal(total, want)
        weights += 1


def scaled(x):
    return x * SCALE


class Layer:
    shift = 0

    def __init__(self):
        self.weights = gt.ones(2)

    def __call__(self, x):
        return x * self.weights + self.offset

    @property
    def offset(self):
        return self.shift


def test_a_changed_value_that_the_function_names_is_seen(monkeypatch):
    rate, table, settings, layer = 1, np.ones(2, "float32"), {"terms": [1]}, Layer()
    config = types.SimpleNamespace(bias=0)

    def function(x):
        return layer(scaled(x)) * rate * table + sum(settings["terms"]) + config.bias

    def rebind():
        nonlocal rate
        rate = 5

    jitted, x = gt.jit(function), gt.asarray([1.0, 3.0])
    for change in (
        lambda: None,
        rebind,
        lambda: monkeypatch.setitem(globals(), "SCALE", 7),
        lambda: table.fill(3),
        lambda: settings["terms"].append(4),
        lambda: setattr(config, "bias", 2),
        lambda: setattr(layer, "weights", gt.asarray([2.0, 4.0])),
        lambda: monkeypatch.setattr(Layer, "shift", 6),
        lambda: setattr(layer, "shift", 8),
    ):
        change()
        for _ in range(2):
            assert_equal(jitted(x), np.asarray(function(x)))


def test_a_function_that_changes_python_state_runs_every_time():
    state, history, time = types.SimpleNamespace(x=gt.zeros(2)), [], 0

    def advance():
        nonlocal time
        time += 1
        return gt.full(2, time)

    def rebind(parameters):
        parameters[0] = parameters[0] + 1

    functions = [advance, lambda: setattr(state, "x", state.x + 1), lambda: history.append(state.x * 2)]
    advancing, *others = map(gt.jit, functions)
    rebinding, parameters = gt.jit(rebind), [gt.zeros(2)]
    for step in (1, 2, 3):
        assert advancing().tolist() == [step] * 2
        for other in others:
            other()
        rebinding(parameters)
    assert [x.tolist() for x in (*history, *parameters)] == [[2, 2], [4, 4], [6, 6], [3, 3]]


class Pair(NamedTuple):
    first: object
    second: object


def test_results_keep_their_structure_and_their_aliasing():
    @gt.jit
    def function(x):
        y = x + 1
        return {"pair": Pair(y, y[1:]), "rest": [x[:1], gt.asarray([5.0]), gt.zeros(0), None, 3]}

    for _ in range(3):
        x = gt.zeros(3)
        result = function(x)
        (view, constant, empty, *plain), pair = result["rest"], result["pair"]
        assert (constant.tolist(), empty.shape, plain) == ([5], (0,), [None, 3])
        pair.second[...], view[...], constant[...] = 7, 8, 9
        assert (pair.first.tolist(), x.tolist()) == ([1, 7, 7], [8, 0, 0])


def test_numpy_arguments_are_uploaded_and_written_back():
    @gt.jit
    def function(x, out):
        out[...] = x * 2
        return x + 1

    for seed in range(3):
        x, out = numbers(4, seed=seed), np.zeros(4, "float32")
        assert_equal(function(x, out=out), x + 1)
        assert_equal(out, x * 2)


@pytest.mark.parametrize("read", [lambda x: bool(x.sum()), np.asarray, lambda x: x[x > 0], repr])
def test_a_readback_raises_and_leaves_the_arrays_right(read):
    def function(x):
        x += 1
        return read(x)

    x = gt.zeros(3)
    with pytest.raises(RuntimeError, match="jit: the function read an array"):
        gt.jit(function)(x)
    assert x.tolist() == [1, 1, 1]


def test_each_call_has_its_own_faults():
    jitted, x = gt.jit(lambda x, i: (x[i], x + 1)), gt.asarray([5.0, 6.0])
    assert jitted(x, gt.asarray([1]))[0].tolist() == [6]
    with pytest.raises(IndexError, match="index 2"):
        taken, other = jitted(x, gt.asarray([2]))
        assert other.tolist() == [6, 7]
        jitted(taken, gt.asarray([0]))[1].tolist()
    assert jitted(jitted(x, gt.asarray([1, 0]))[0], gt.asarray([1]))[0].tolist() == [5]


def test_a_replayed_write_with_a_bad_index_is_skipped():
    jitted, x = gt.jit(lambda x, i: x.__setitem__(i, x[i] + 1)), gt.zeros(3)
    jitted(x, gt.asarray([0, 1]))
    with pytest.raises(IndexError):
        jitted(x, gt.asarray([0, 3]))
        x.tolist()
    jitted(x, gt.asarray([2, 1]))
    assert x.tolist() == [1, 2, 1]


def test_a_filter_is_packed_once_and_again_after_a_write(webgpu):
    x, w = gt.asarray(numbers(1, 2, 9)), gt.asarray(numbers(2, 3, 3))
    jitted = gt.jit(lambda x: gt.conv_transpose(x, w, strides=2))
    for value in (1, 2, np.inf, 3):
        w[0, 0, 0] = value
        for _ in range(2):
            assert_equal(jitted(x), gt.conv_transpose(x.numpy(), w.numpy(), strides=2))
    with counting() as added:
        jitted(x)
    assert added.dispatches == 1


def test_draws_go_on_as_the_plain_function_would_make_them():
    def program(wrap):
        rng = gt.random.default_rng(1)
        drawing = wrap(lambda: (rng.random(2), rng.random(3))[1] + gt.random.default_rng(2).random(3))
        return np.stack([np.asarray(drawing()) for _ in range(3)])

    assert_equal(program(gt.jit), program(lambda function: function))


def test_work_on_a_second_device_is_not_left_out(webgpu):
    count = gt.zeros(1, device="cpu")
    jitted = gt.jit(lambda x: (count.__iadd__(1), x + 1)[1])
    for _ in range(3):
        jitted(gt.zeros(1))
    assert count.tolist() == [3]


def test_threads_share_nested_functions():
    inner = gt.jit(lambda x: x * 2)
    outer, results = gt.jit(lambda x: inner(x) + 1), {}

    def work(start):
        x = gt.asarray([float(start)])
        for _ in range(10):
            x = outer(x)
        results[start] = x.item()

    threads = [threading.Thread(target=work, args=(start,)) for start in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert results == {start: 1024 * start + 1023 for start in range(4)}


def test_a_recording_keeps_neither_arguments_nor_results():
    jitted = gt.jit(lambda x: x - x.sum())
    gc.collect()
    before = gt.stats().live_bytes
    for _ in range(2):
        jitted(gt.asarray(numbers(999)))
    assert gt.stats().live_bytes == before
