"""Reductions of the same rows, and the map that uses them, as one kernel."""

import numpy as np
import pytest
from helpers import assert_equal, counting, device_dtypes, whole_numbers

import gputensor as gt

#: Each team size, with rows that fill their last chunk and rows that do not.
SHAPES = [(70, 9), (5, 7, 16), (33, 50), (9, 260), (3, 4096), (1000,)]


def softmax(xp, x):
    weights = xp.exp(x - xp.max(x, axis=-1, keepdims=True))
    return weights / xp.sum(weights, axis=-1, keepdims=True)


def layer_norm(xp, x):
    spread = xp.sqrt(xp.var(x, axis=-1, keepdims=True) + 1e-5)
    return (x - xp.mean(x, axis=-1, keepdims=True)) / spread * x.reshape(-1, x.shape[-1])[0]


def log_sum_exp(xp, x):
    peaks = xp.max(x, axis=-1)
    return xp.log(xp.sum(xp.exp(x - peaks[..., None]), axis=-1)) + peaks


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("program", [softmax, layer_norm, log_sum_exp])
def test_a_normalisation_of_rows_is_one_dispatch(webgpu, rng, program, shape):
    values = rng.uniform(-4, 4, shape).astype("float32")
    x = gt.asarray(values)
    with counting() as added:
        got = program(gt, x).numpy()
    np.testing.assert_allclose(got, program(np, values.astype("float64")), rtol=1e-5, atol=2e-6)
    assert added.dispatches == 1


@pytest.mark.parametrize("dtype", device_dtypes("biuf"))
@pytest.mark.parametrize("shape", [(21, 4), (6, 35)])
def test_row_values_of_any_dtype_reach_later_stages(rng, dtype, shape):
    def program(x):
        is_peak = x == x.max(1, keepdims=True)
        return (is_peak.sum(1, keepdims=True) * x.argmin(1, keepdims=True)).astype(dtype) + x

    values = whole_numbers(rng, shape, dtype)
    assert_equal(program(gt.asarray(values)), program(values))


def test_a_row_value_that_is_held_or_read_later_is_stored_too(webgpu, rng):
    def program(x):
        lowest, highest = x.min(1), x.max(1) * 2
        return x - lowest[:, None] + highest[:, None], lowest, highest[::-1] + 1

    values = whole_numbers(rng, (37, 20))
    x = gt.asarray(values)
    with counting() as added:
        for got, want in zip(program(x), program(values)):
            assert_equal(got, want)
    assert added.dispatches == 2


@pytest.mark.parametrize(
    "program",
    [
        lambda x: x - x.max(1),
        lambda x: x - x.max(1, keepdims=True)[::-1],
        lambda x: x.T - x.max(1, keepdims=True),
        lambda x: x - x.max(0, keepdims=True),
        lambda x: x[:, :5] - x.max(1, keepdims=True),
        lambda x: (x - x.max(1, keepdims=True)).sum(0),
        lambda x: (x - x.max(1, keepdims=True)).sum(),
        lambda x: x.reshape(48, 12) - x.max(1).repeat(2)[:, None],
    ],
)
def test_a_use_of_other_rows_values_is_right(rng, program):
    values = whole_numbers(rng, (24, 24))
    assert_equal(program(gt.asarray(values)), program(values))


def test_explain_names_every_stage(webgpu):
    x = gt.asarray(np.ones((8, 16), "float32"))
    assert "Reduce + Reduce + Map" in str(gt.explain(softmax(gt, x)))
