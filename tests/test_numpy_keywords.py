"""The standard's functions take NumPy's keywords and positional forms too, with NumPy's meaning."""

import numpy as np
import pytest
from helpers import assert_equal, counting, whole_numbers

import gputensor as gt

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

VALUES = whole_numbers(np.random.default_rng(0), (3, 4))
CHOSEN = np.array([[1, 0, 1, 1], [0, 0, 0, 0], [0, 1, 1, 0]], bool)
CALLS = {
    "sum where initial": lambda xp, x: xp.sum(x, 1, where=CHOSEN, initial=5),
    "prod where initial": lambda xp, x: xp.prod(x, 1, where=CHOSEN[0], initial=-2),
    "max where initial": lambda xp, x: xp.max(x, 1, where=CHOSEN, initial=-3),
    "min of nothing": lambda xp, x: xp.min(x[:, :0].astype("int8"), 1, initial=7),
    "any where": lambda xp, x: xp.any(x, 1, where=CHOSEN),
    "all where": lambda xp, x: xp.all(x > 0, 1, where=CHOSEN),
    "mean where": lambda xp, x: xp.mean(x, 1, where=CHOSEN),
    "var where ddof": lambda xp, x: xp.var(x, 1, ddof=1, where=CHOSEN),
    "var dtype": lambda xp, x: xp.var(x.astype("int8"), 1, "float32"),
    "std of complex": lambda xp, x: xp.std(x + 1j * x[::-1], 1, ddof=1),
    "sort kind": lambda xp, x: xp.sort(x, None, "quicksort"),
    "argsort kind": lambda xp, x: xp.argsort(x, kind="stable"),
    "round decimals": lambda xp, x: xp.round(x / 7, 2),
    "round tens": lambda xp, x: xp.round(x * 35, decimals=-1),
    "round complex": lambda xp, x: xp.round(x / 8 + 0.26j, 1),
    "round integers": lambda xp, x: xp.round((x * 25).astype("int16"), -2),
    "clip a_min": lambda xp, x: xp.clip(x, a_min=-1, a_max=2),
    "where alone": lambda xp, x: xp.stack(xp.where(x > 0)),
    "reshape by columns": lambda xp, x: xp.reshape(x, (2, -1), order="F"),
    "moveaxis": lambda xp, x: xp.moveaxis(x, source=0, destination=1),
    "concat dtype": lambda xp, x: xp.concatenate([x.astype("int8"), CHOSEN], dtype="float32"),
    "take wrap": lambda xp, x: xp.take(x, xp.asarray([-9, 3, 4]), axis=1, mode="wrap"),
    "take clip": lambda xp, x: xp.take(x, indices=[-9, 3, 40], mode="clip"),
    "repeat": lambda xp, x: xp.repeat(x, repeats=2),
    "isin": lambda xp, x: xp.isin(x, [1, 2], False, True),
    "ones order": lambda xp, x: xp.ones((2, 3), "int8", "F"),
    "full_like": lambda xp, x: xp.full_like(x, 2, order="K", shape=2),
    "eye M": lambda xp, x: xp.eye(2, M=3, dtype="float32"),
    "tile reps": lambda xp, x: xp.tile(x, reps=2),
    "arange stop": lambda xp, x: xp.arange(stop=5, step=2),
    "linspace of arrays": lambda xp, x: xp.linspace(x[0], x[:2], 5),
    "linspace to a number": lambda xp, x: xp.linspace(x[0], 9, 4, False, dtype="int16"),
    "sparse grid": lambda xp, x: xp.meshgrid(x[0], x[1], sparse=True, copy=False)[1],
}


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_a_call_in_numpys_form_gives_numpys_result(call):
    got, want = np.asarray(call(gt, gt.asarray(VALUES))), call(np, VALUES)
    np.testing.assert_allclose(got, want, rtol=3e-7, strict=True)


@pytest.mark.parametrize(("num", "endpoint"), [(5, True), (4, False), (1, True), (1, False)])
def test_linspace_can_return_its_step(num, endpoint):
    got, want = (xp.linspace(1, 3, num, endpoint, True, "float32") for xp in (gt, np))
    assert_equal(got[0], want[0])
    np.testing.assert_equal(got[1], want[1])


def test_arrays_and_numbers_in_lists_are_joined_on_the_device():
    t = gt.asarray([0.5, 2.0])
    with counting() as counts:
        got = gt.asarray([[t[0], -t[1]], [0.25, 1], t, (True, t[1])])
    assert counts.readbacks == 0
    assert_equal(got, np.float32([[0.5, -2], [0.25, 1], [0.5, 2], [1, 2]]))


def test_rounding_loses_nothing_at_the_ends_of_a_dtype():
    assert gt.round(gt.asarray([2**62 + 1, -(2**62) - 1]), -1).tolist() == [2**62 - 4, -(2**62) + 4]
    assert_equal(gt.round(gt.asarray(np.float32([3e38, np.inf])), 3), np.float32([3e38, np.inf]))


@pytest.mark.parametrize(
    "call",
    [
        lambda x: gt.max(x, where=CHOSEN),
        lambda x: gt.sum(x, where=VALUES),
        lambda x: gt.sum(x, where=CHOSEN.T),
        lambda x: gt.sum(x, initial=[1, 2]),
        lambda x: gt.var(x, ddof=1, correction=2),
        lambda x: gt.sort(x, kind="bubble"),
        lambda x: gt.take(x, 0, mode="fold"),
        lambda x: gt.clip(x, 0, a_min=1),
        lambda x: gt.where(x, 1),
        lambda x: gt.reshape(x, -1, "Z"),
    ],
)
def test_a_bad_keyword_raises_at_the_call(call):
    with pytest.raises((TypeError, ValueError), match=r"^(max|sum|var|sort|take|clip|where|reshape): "):
        call(gt.asarray(VALUES))
