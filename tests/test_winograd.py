"""The convolution that transforms tiles: its accuracy, also beside values that it must not smear."""

import numpy as np
import pytest
from helpers import counting, forced
from spatial_reference import (
    both_layouts,
    convolved,
    filter_in,
    image_in,
    onnx_convolution,
    rng_for,
    scattered,
)

import gputensor as gt
from gputensor._core.capabilities import Capabilities
from gputensor._core.storage import storage_of
from gputensor._graph.spatial import Axis, Convolve
from gputensor._kernels.conv import winograd

LAYERS = {
    "k4s2": (gt.conv_transpose, (3, 37, 10, 13), (37, 5, 4, 4), {"strides": [2, 2], "pads": [1, 1, 1, 1]}),
    "uneven_phases": (
        gt.conv_transpose,
        (2, 66, 7, 9),
        (66, 3, 5, 3),
        {"strides": [2, 3], "pads": [3, 0, 1, 2], "output_padding": [1, 2], "group": 2},
    ),
    "1d": (gt.conv_transpose, (2, 40, 101), (40, 7, 10), {"strides": [5], "pads": [7, 2]}),
    "3d": (gt.conv_transpose, (1, 33, 4, 5, 3), (33, 2, 2, 4, 3), {"strides": [1, 2, 2]}),
    "conv": (gt.conv, (2, 35, 11, 14), (9, 35, 3, 3), {"pads": [1, 2, 0, 1]}),
}


def relative_error(got, want):
    return np.linalg.norm(got - want) / np.linalg.norm(want)


@both_layouts
@pytest.mark.parametrize("name", LAYERS)
def test_layers_match_onnxruntime(name, channels_last):
    op, x_shape, w_shape, attributes = LAYERS[name]
    rng = rng_for(name)
    x, w = rng.standard_normal(x_shape, "float32"), rng.standard_normal(w_shape, "float32")
    filters = w_shape[0] if op is gt.conv else w_shape[1] * attributes.get("group", 1)
    bias = rng.standard_normal(filters, "float32")
    with forced("winograd"):
        got = convolved(op, channels_last, x, w, bias, **attributes)
    assert relative_error(got, onnx_convolution(op, x, w, bias, **attributes)) < 2e-6


@both_layouts
@pytest.mark.parametrize(
    "name, batch, length",
    [("k4s2", 50, 10), ("uneven_phases", 2, 150), ("1d", 2, 2501), ("3d", 2, 150), ("conv", 2, 301)],
)
def test_a_layer_runs_in_bands_of_images_or_of_rows(name, batch, length, channels_last, webgpu):
    op, (_, channels, _, *others), w_shape, attributes = LAYERS[name]
    rng = rng_for(name)
    x = rng.standard_normal((batch, channels, length, *others), "float32")
    x[-1, 1, -1] = 300  # These tiles are summed directly.
    w = rng.standard_normal(w_shape, "float32")
    filters = w_shape[0] if op is gt.conv else w_shape[1] * attributes.get("group", 1)
    bias = rng.standard_normal(filters, "float32")
    want = onnx_convolution(op, x, w, bias, **attributes)
    x, w = gt.asarray(image_in(channels_last, x)), gt.asarray(filter_in(channels_last, w))
    # The images just fit a buffer, so their transforms do not.
    with forced("winograd"), webgpu.overriding(binding_bytes=max(x.nbytes, want.nbytes)):
        op(x, w, bias, channels_last=channels_last, **attributes).numpy()  # This packs the filter.
        with counting() as added:
            got = op(x, w, bias, channels_last=channels_last, **attributes).numpy()
    assert added.dispatches >= 3 * 3
    assert relative_error(got, image_in(channels_last, want)) < 2e-6


@both_layouts
@pytest.mark.parametrize("value", [np.nan, np.inf, -1e7, 3e38])
def test_a_wild_value_leaves_the_outputs_that_it_does_not_touch_as_accurate(value, channels_last):
    op, x_shape, w_shape, attributes = LAYERS["uneven_phases"]
    rng = rng_for(value)
    x, w = rng.standard_normal(x_shape, "float32"), rng.uniform(-1, 1, w_shape).astype("float32")
    marks = np.zeros_like(x)
    marks[0, 5, 3, 4] = marks[1, 40, 0, 0] = marks[1, 7, 6, 8] = 1
    x[marks == 1] = value
    bias = np.zeros(6, "float32")
    with forced("winograd"):
        got = convolved(op, channels_last, x, w, bias, **attributes)
    geometry = {"size": got.shape[2:], "strides": (2, 3), "begins": (3, 0), "dilations": (1, 1), "group": 2}
    want, is_touched = scattered(x, w, None, **geometry), scattered(marks, abs(w), None, **geometry) > 0
    assert relative_error(got[~is_touched], want[~is_touched]) < 2e-6
    np.testing.assert_allclose(got[is_touched], want[is_touched], rtol=1e-4)


def test_a_channel_in_larger_units_does_not_hide_a_wild_value_in_another():
    op, x_shape, w_shape, attributes = LAYERS["conv"]
    rng = rng_for()
    x, w = rng.standard_normal(x_shape, "float32"), rng.standard_normal(w_shape, "float32")
    x[:, 0], w[:, 0] = 3e6, w[:, 0] / 3e6
    want = onnx_convolution(op, x, w, **attributes)
    x[:, 1, 5, 6] = -1e7
    is_untouched = abs(onnx_convolution(op, x, w, **attributes) - want) < 1e-4
    with forced("winograd"):
        got = convolved(op, False, x, w, np.zeros(9, "float32"), **attributes)
    assert relative_error(got[is_untouched], want[is_untouched]) < 2e-6


@pytest.mark.parametrize(
    "op, kernel, attributes",
    [(gt.conv_transpose, 4, {"strides": [2], "output_padding": [1]}), (gt.conv, 3, {"pads": [4, 4]})],
)
def test_outputs_that_no_input_reaches_hold_the_bias_alone(op, kernel, attributes):
    rng = rng_for(kernel)
    w, bias = rng.standard_normal((4, 4, kernel), "float32"), np.ones(4, "float32")
    for length in (4, 5, 6):  # The edge falls at each place in a tile.
        x = 1e7 * rng.standard_normal((1, 4, length), "float32")
        with forced("winograd"):
            got = convolved(op, False, x, w, bias, **attributes)
        want = onnx_convolution(op, x, w, bias, **attributes)
        assert (got[want == 1] == 1).all() and (want[..., -1] == 1).all()
        assert relative_error(got, want) < 2e-6


@pytest.mark.parametrize("channels, points", [(512, 25), (8192, 16)])
def test_very_many_channels_get_the_more_accurate_transform(channels, points):
    axis = Axis(positions=60, windows=60, kernel=3, stride=1, dilation=1, begin=1)
    op = Convolve((4, 2048, 60, 60), storage_of(np.dtype("float32")), (axis, axis), False, False, 1, channels)
    assert winograd.tiles_of(op, Capabilities(binding_bytes=2**32)).points == points


@pytest.mark.parametrize("batch, side", [(1, 500), (1, 4000), (300, 100)])
def test_scratch_does_not_grow_with_the_images(batch, side):
    axis = Axis(positions=side, windows=side, kernel=3, stride=1, dilation=1, begin=1)
    op = Convolve((batch, 64, side, side), storage_of(np.dtype("float32")), (axis, axis), False, False, 1, 64)
    tiles = winograd.tiles_of(op, Capabilities(binding_bytes=2**32))
    assert tiles.points * (64 + 64) * tiles.columns * 4 < 2**27


def test_outputs_that_only_zeros_touch_are_zero():
    op, x_shape, w_shape, attributes = LAYERS["conv"]
    x, w = np.zeros(x_shape, "float32"), rng_for().standard_normal(w_shape, "float32")
    x[1, 3, 5, 6] = 1
    with forced("winograd"):
        got = convolved(op, False, x, w, np.zeros(9, "float32"), **attributes)
    np.testing.assert_array_equal(got, onnx_convolution(op, x, w, **attributes))


def test_a_wide_layer_takes_three_passes_with_its_activation(webgpu):
    rng = rng_for()
    x = gt.asarray(rng.standard_normal((1, 8, 6, 6)).astype("float16"))
    w = gt.asarray(rng.standard_normal((8, 4, 4, 4)).astype("float16"))
    with forced("winograd"):
        plain = gt.conv_transpose(x, w, strides=2).numpy()
        with counting() as added:
            activated = gt.conv_transpose(x, w, strides=2, epilogue=lambda y: gt.maximum(y, 0)).numpy()
    assert added.dispatches == 3
    np.testing.assert_array_equal(activated, np.maximum(plain, 0))
    assert (
        relative_error(plain, onnx_convolution(gt.conv_transpose, x.numpy(), w.numpy(), strides=[2, 2]))
        < 4e-4
    )
