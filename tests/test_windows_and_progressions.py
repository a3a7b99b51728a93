"""Windows, `logspace` and `geomspace` are computed on the device, about as closely as float32 allows."""

import numpy as np
import pytest
from helpers import assert_equal, counting, listed

import gputensor as gt

EPS = float(np.finfo("float32").eps)


def assert_computed_closely(call, device, ulps, atol=0):
    with counting() as counts:
        got = eval(f"gt.{call}").numpy()
    assert counts.uploads == 0 and got.dtype == "float32"
    np.testing.assert_allclose(got, eval(f"np.{call}"), EPS * (0.6 if device.has_float64 else ulps), atol)
    return got


@pytest.mark.parametrize("M", [1000, 1001])
@pytest.mark.parametrize("call", listed("bartlett(M); hanning(M); hamming(M); blackman(M); kaiser(M, 8.6)"))
def test_a_window_is_accurate_to_its_ends_and_symmetric(device, call, M):
    window = assert_computed_closely(call.replace("M", str(M)), device, ulps=8, atol=1e-15)
    assert_equal(window, window[::-1])


@pytest.mark.parametrize("beta", [0, 1e-30, -3, 11.99, 12, 14, 40, 709])
@pytest.mark.parametrize("M", [301, 40.75])
def test_kaiser_is_accurate_on_both_sides_of_its_change_of_series(device, M, beta):
    with np.errstate(invalid="ignore"):
        assert_computed_closely(f"kaiser({M}, {beta})", device, ulps=8 + abs(beta), atol=1e-37)


PROGRESSIONS = """
logspace(-37, 38, 1001); logspace(3, -80, 1001, False, np.e); logspace(0, 9e4, 1001, base=1.0005)
geomspace(3e-30, 7e30, 1001); geomspace(-5, -0.3, 1001, False)
"""


@pytest.mark.parametrize("call", listed(PROGRESSIONS))
def test_a_large_exponent_costs_no_accuracy(device, call):
    assert_computed_closely(call, device, ulps=3)


def test_whole_powers_and_the_ends_of_geomspace_are_exact():
    assert gt.logspace(0, 10, 31)[::3].tolist() == [10.0**n for n in range(11)]
    for convert in (float, gt.asarray):
        assert_equal(gt.geomspace(convert(0.3), convert(7e20), 9)[::8], np.float32([0.3, 7e20]))


def test_powers_reach_the_end_of_the_range():
    np.testing.assert_allclose(gt.logspace(38.52, 40, 2), [10**38.52, np.inf], 1e-5)


@pytest.mark.parametrize(
    "call",
    listed("""geomspace(0, 1); geomspace(gt.asarray([1.0, 0.0]), 2); logspace(0, 1, -1); kaiser(5, 1e9)
    hanning(gt.nan)"""),
)
def test_a_bad_argument_raises(call):
    with pytest.raises(ValueError, match=call.partition("(")[0]):
        eval(f"gt.{call}").numpy()
