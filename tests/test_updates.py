"""Writes that depend on what the target holds: a ufunc's `at`, and those that NumPy makes on the host."""

import numpy as np
import pytest
from helpers import assert_equal, assert_same_bits, counting, listed

import gputensor as gt


@pytest.mark.parametrize("name", ["maximum", "minimum", "fmax"])
@pytest.mark.parametrize(("own", "given"), [("int8", "int64"), ("uint8", "int8"), ("uint8", "uint16")])
def test_an_extreme_that_does_not_fit_wraps_before_the_next_is_compared(rng, name, own, given):
    want, places = rng.integers(0, 99, 40).astype(own), rng.integers(0, 40, 200)
    x, values = gt.asarray(want), rng.integers(-300, 300, 200).astype(given)
    with counting() as added:
        getattr(gt, name).at(x, places, gt.asarray(values))
    getattr(np, name).at(want, places, values)
    assert_equal(x, want)
    assert not added.readbacks


@pytest.mark.parametrize("name", ["add", "minimum"])
def test_a_boolean_target_is_a_boolean_again_after_each_integer(name):
    x, want, values = gt.zeros(2, bool), np.zeros(2, bool), np.int8([-1, 1, -1, 0])
    getattr(gt, name).at(x, [0, 0, 1, 1], values)
    getattr(np, name).at(want, [0, 0, 1, 1], values)
    assert_equal(x, want)


@pytest.mark.parametrize(
    "write",
    listed("""
    np.place(x, [True, False, False], 7); xp.bitwise_xor.at(x, [0], 5); np.negative.at(x, [0])
    np.gcd(x, 7, out=x, where=[True, False, False]); xp.add.at(x, [0], 1.5)
    """),
)
def test_a_write_on_the_host_keeps_what_was_written_elsewhere_meanwhile(monkeypatch, write):
    x, want, read = gt.asarray([2, 3, 4]), np.array([2, 3, 9]), gt.Array.numpy

    def read_and_be_overtaken(array):
        values = read(array)
        x[2] = 9  # As another thread might.
        return values

    with monkeypatch.context() as patch:
        patch.setattr(gt.Array, "numpy", read_and_be_overtaken)
        exec(write, {"np": np, "xp": gt, "x": x})
    exec(write, {"np": np, "xp": np, "x": want})
    assert_equal(x, want)


def test_a_masked_result_leaves_the_rest_of_a_numpy_array_alone(monkeypatch):
    out, read = np.zeros(2, np.float32), gt.Array.numpy
    monkeypatch.setattr(gt.Array, "numpy", lambda array: out.put(1, 9) or read(array))
    gt.add(gt.ones(2), 1, out=out, where=gt.asarray([True, False]))
    assert out.tolist() == [2, 9]


def test_a_write_on_the_host_may_change_only_a_sign():
    x = gt.asarray([0.0, np.nan, 0.0])
    np.negative.at(x, [0, 1])
    assert_same_bits(x, np.float32([-0.0, -np.nan, 0.0]))
