"""Faults reported against other GPU array libraries. Each docstring names the report."""

import numpy as np
import pytest
from helpers import assert_equal, counting, forced, whole_numbers

import gputensor as gt


@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_tanh_is_one_where_its_exponential_overflows(dtype):
    """gpuweb/gpuweb#4458"""
    x = np.array([13, 45, 89, 200, 65000, np.inf], dtype)
    assert_equal(gt.tanh(gt.asarray(np.stack([x, -x]))), np.array([[1] * 6, [-1] * 6], dtype))


def test_a_power_of_a_base_that_has_no_logarithm():
    """praeclarum/webgpu-torch#11"""
    base, exponent, want = np.float32(
        [(-2, 5, -32), (-5, 2, 25), (-0.25, -2, 16), (0, 0, 1), (0, 7, 0), (-9, 1.5, np.nan)]
    ).T
    assert_equal(gt.asarray(base) ** gt.asarray(exponent), want)
    assert_equal(gt.asarray(base) ** 2, base * base)


@pytest.mark.parametrize("dtype", ["int32", "int64"])
def test_a_remainder_of_negative_integers_is_not_computed_as_unsigned(dtype):
    """gfx-rs/wgpu#9578"""
    pairs = [(-11, 7), (13, -5), (-13, -5), (-15, 5), (-(2**31), 3)]
    a, b = np.array(pairs, dtype).T
    assert (gt.asarray(a) % gt.asarray(b)).tolist() == [x % y for x, y in pairs]


def test_a_sum_of_int64_carries_between_its_words():
    """pytorch/pytorch#78848"""
    values, step = [0xFFFF_FFFF, -2, -(2**45), 2**61 + 0xFFFF_FFFE], 2**33 + 2
    assert (gt.asarray(values) + step).tolist() == [value + step for value in values]


def test_a_nan_computed_in_the_same_kernel_is_found():
    """ekzhang/jax-js#85"""
    x = gt.asarray([np.nan, 2.0, np.inf, -np.nan, 0.0])
    assert gt.isnan(x * 3 - x).tolist() == [True, False, True, True, False]
    assert gt.where(gt.isnan(x * 3), -1.0, x * 3).tolist() == [-1, 6, np.inf, -1, 0]


def test_a_float16_mean_does_not_overflow_on_the_way():
    """tracel-ai/burn#4770"""
    assert_equal(gt.mean(gt.asarray(np.tile(np.float16([600, 1200]), 200))), np.float16(900))


def test_a_float32_sum_keeps_growing_past_a_few_million_terms():
    """tensorflow/tensorflow#3775"""
    values = np.full(3_000_001, 0.1, np.float32)
    np.testing.assert_allclose(gt.asarray(values).sum(), values.sum(dtype=np.float64), rtol=2e-6)


@pytest.mark.parametrize("dtype", ["bool", "uint8", "float16"])
def test_an_array_may_end_in_the_middle_of_a_word(dtype):
    """pygfx/wgpu-py#512"""
    for size in (1, 3, 5):
        values = np.arange(size, 0, -1).astype(dtype)
        assert_equal(gt.concat([gt.asarray(values)] * 2), np.tile(values, 2))


def test_an_elementwise_op_may_need_more_workgroups_than_one_axis_of_the_grid_has():
    """sonos/tract#2820"""
    size = 65535 * 256 + 333
    with forced("narrow"):  # A thread for each element.
        assert np.array_equal(gt.arange(size, dtype="int32") - 9, np.arange(-9, size - 9, dtype="int32"))


def test_more_arrays_can_be_joined_than_a_kernel_can_bind():
    """microsoft/onnxruntime#25390"""
    rng = np.random.default_rng(0)
    parts = [whole_numbers(rng, (3, width)) for width in rng.integers(1, 4, 65)]
    assert_equal(gt.concat([gt.asarray(part) for part in parts], 1), np.concatenate(parts, 1))


def test_an_empty_array_passes_through_ops():
    """microsoft/onnxruntime#19614"""
    nothing = gt.zeros((2, 0))
    assert (nothing * gt.ones((2, 1))).numpy().shape == (2, 0)
    assert gt.sum(nothing, 1).tolist() == [0, 0]
    assert gt.depth_to_space(gt.zeros((0, 4, 3, 3)), 2).numpy().shape == (0, 1, 6, 6)


def test_a_pending_result_sees_no_later_write_on_either_side():
    """tinygrad/tinygrad#17074"""
    host = np.float32([1, 2, 3])
    x = gt.asarray(host)
    doubled = x * 2
    host[:], x[1:] = 7, 0
    assert (x.tolist(), doubled.tolist()) == ([1, 0, 0], [2, 4, 6])


def test_a_loop_that_reads_each_step_keeps_memory_flat():
    """tracel-ai/burn#2042"""
    x = gt.asarray(np.zeros(2**16, np.float32))
    with counting() as added:
        for step in range(1, 101):
            x = x + 1
            assert x[-1].item() == step
    assert added.live_bytes + added.pooled_bytes < 5 * x.nbytes
