"""Faults reported against the arithmetic of other GPU libraries. Each docstring names the report."""

import numpy as np
import pytest
from helpers import assert_equal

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
