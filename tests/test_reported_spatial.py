"""Faults reported against other implementations of the six ops. Each docstring names the report."""

import numpy as np
import pytest
from helpers import assert_equal, whole_numbers
from spatial_reference import onnx_convolution, rng_for

import gputensor as gt


def floats(values):
    return np.array(values, "float32")


def row(*values):
    """One image of one channel, on the device."""
    return gt.asarray(floats([[values]]))


def assert_row(got, *values):
    assert_equal(got, floats([[values]]))


def test_unpool_counts_indices_in_an_odd_output_shape_itself():
    """onnx/onnx#2398"""
    x = np.zeros((1, 1, 5, 5), "float32")
    x[0, 0, [1, 0, 3, 2], [1, 3, 0, 2]] = [4, 3, 2, 1]
    y, indices = gt.max_pool(gt.asarray(x), 2, strides=2, return_indices=True)
    assert_equal(indices, np.array([[[[6, 3], [15, 12]]]]))
    assert_equal(gt.max_unpool(y, indices, 2, strides=2, output_shape=x.shape), x)


@pytest.mark.parametrize("scope, want", [("tensor", [1, 2, 4, 7, 9, 15]), ("plane", [1, 2, 0, 3, 1, 3])])
def test_tensor_indices_add_the_offset_of_the_plane(scope, want):
    """open-mmlab/mmagic#243"""
    x = floats([[[0, 5, 6, 0], [7, 0, 0, 8]], [[0, 1, 2, 0], [0, 3, 0, 4]]])
    y, indices = gt.max_pool(gt.asarray(x), 2, strides=2, return_indices=True, index_scope=scope)
    assert indices.numpy().ravel()[[0, 1, 2, 3, 4, 7]].tolist() == want
    assert_equal(gt.max_unpool(y, indices, 2, strides=2, index_scope=scope), x)


@pytest.mark.parametrize("index", [4, -1, 2**32 + 2, -(2**63)])
def test_an_index_outside_the_output_raises_whatever_its_low_word(index):
    """pytorch/pytorch#163035"""
    with pytest.raises(IndexError, match=rf"^max_unpool: strides defaults to 1.*Index {index} is outside"):
        gt.max_unpool(row(1, 2), gt.asarray([[[0, index]]]), 2, strides=2).numpy()


def test_the_last_of_thousands_of_duplicates_wins():
    """pytorch/pytorch#80827"""
    values = -np.arange(5000)  # So that the last is not the greatest.
    y = gt.max_unpool(row(*values), gt.asarray([[np.arange(5000) % 2]]), 2)
    assert_row(y, -4998, -4999, *[0] * 4999)


def test_a_window_of_minus_infinity_points_at_a_real_element():
    """pytorch/pytorch#23161"""
    x = row(*[-np.inf] * 4, -2)
    y, indices = gt.max_pool(x, 3, strides=2, pads=1, return_indices=True)
    assert_row(y, -np.inf, -np.inf, -2)
    assert_equal(indices, np.array([[[0, 1, 4]]]))
    assert_row(gt.max_pool(x, 3, strides=2, pads=1), -np.inf, -np.inf, -2)


def test_ceil_mode_drops_a_window_that_would_start_past_the_input():
    """tracel-ai/burn#5791"""
    attributes = {"strides": 3, "pads": 1, "ceil_mode": True}
    assert_row(gt.max_pool(row(-1, -2, -3, -4, -5), 3, **attributes), -1, -3)
    assert_row(gt.max_pool(row(-1, -2, -3, -4, -5, -6), 3, **attributes), -1, -3, -6)


@pytest.mark.parametrize(
    "mode, order", [({}, [0, 4, 1, 5, 2, 6, 3, 7]), ({"mode": "CRD"}, [0, 1, 2, 3, 4, 5, 6, 7])]
)
def test_the_mode_orders_the_channels_of_space_to_depth(mode, order):
    """microsoft/onnxscript#2891"""
    wide, deep = floats(range(8)).reshape(1, 2, 2, 2), floats(order).reshape(1, 8, 1, 1)
    assert_equal(gt.space_to_depth(gt.asarray(wide), 2, **mode), deep)
    assert_equal(gt.depth_to_space(gt.asarray(deep), 2, **mode), wide)


def test_same_upper_cuts_the_odd_element_from_the_end():
    """microsoft/onnxruntime#9370"""
    x, w = row(1, 10), row(3, 2, 1)  # Uncropped: 3 2 31 20 10.
    assert_row(gt.conv_transpose(x, w, strides=2, auto_pad="SAME_UPPER"), 3, 2, 31, 20)
    assert_row(gt.conv_transpose(x, w, strides=2, auto_pad="SAME_LOWER"), 2, 31, 20, 10)


@pytest.mark.parametrize("auto_pad", ["SAME_UPPER", "SAME_LOWER"])
def test_same_multiplies_the_size_by_the_stride_even_if_the_kernel_is_shorter(auto_pad):
    """microsoft/onnxruntime#4698"""
    y = gt.conv_transpose(row(10, 20), row(1), floats([1]), strides=3, auto_pad=auto_pad)
    assert_row(y, 11, 1, 1, 21, 1, 1)


def test_output_padding_first_brings_back_what_the_pads_cut():
    """llvm/torch-mlir#2026"""
    x, w = row(10, 100), row(4, 3, 2, 1)  # Uncropped: 40 30 20 410 300 200 100.
    y = gt.conv_transpose(x, w, floats([1]), strides=3, pads=1, output_padding=2)
    assert_row(y, 31, 21, 411, 301, 201, 101, 1)


def test_float16_does_not_round_coordinates():
    """microsoft/onnxruntime#28976"""
    x, w = whole_numbers(rng_for(), (1, 1, 4099), "float16"), np.array([[[2, -1, 3]]], "float16")
    assert_equal(gt.conv_transpose(gt.asarray(x), w, strides=3), np.kron(x, w))


@pytest.mark.parametrize("channels", [3, 9, 11])
def test_channels_that_do_not_fill_a_vector_are_all_summed(channels):
    """microsoft/onnxruntime#27749"""
    rng = rng_for(channels)
    x, w = whole_numbers(rng, (2, 4, 3, channels)), whole_numbers(rng, (3, 2, 5, channels))
    y = gt.conv_transpose(gt.asarray(x), w, strides=(3, 2), channels_last=True)
    assert_equal(y, np.einsum("nhwc,ijfc->nhiwjf", x, w).reshape(2, 12, 6, 5))


@pytest.mark.parametrize("shape", [(), (1,), (3,), (4,), (7,), (6, 1)])
def test_a_bias_must_have_one_value_for_each_output_channel(shape):
    """microsoft/onnxruntime#27210"""
    with pytest.raises(ValueError, match=r"conv_transpose: bias must have shape \(6,\)"):
        gt.conv_transpose(gt.ones((1, 4, 3)), gt.ones((4, 3, 2)), gt.ones(shape), group=2)


def test_conv_reads_operands_through_their_strides():
    """pytorch/pytorch#192212"""
    rng = rng_for()
    x, w = whole_numbers(rng, (2, 7, 6, 5)), whole_numbers(rng, (4, 3, 2, 3, 2))
    y = gt.conv(gt.asarray(x).transpose(0, 3, 1, 2)[:, 2:], gt.asarray(w)[:, :, 1])
    assert_equal(y, onnx_convolution(gt.conv, x.transpose(0, 3, 1, 2)[:, 2:], w[:, :, 1]))
