"""Every convolution kernel against ONNX Runtime, or against the definition where that cannot serve."""

from itertools import product

import numpy as np
import pytest
from helpers import assert_equal, counting, device_dtypes, forced, whole_numbers
from spatial_reference import (
    both_layouts,
    convolved,
    ints,
    onnx_convolution,
    pick,
    rng_for,
    scattered,
    seeds,
)

import gputensor as gt

both_ops = pytest.mark.parametrize("op", [gt.conv_transpose, gt.conv], ids=["conv_transpose", "conv"])
VARIANTS = ["patch", "direct", "gemm", "general"]
every_variant = pytest.mark.parametrize("variant", VARIANTS)
#: By rank: the largest input size, and the largest kernel and stride.
LIMITS = {1: (700, 7, 5), 2: (27, 4, 3), 3: (8, 3, 2)}


def random_operands(rng, op, rank, variant, dtype="float32"):
    """x, w, bias or None, and the attributes that both ops have, but for padding."""
    size, kernel, stride = LIMITS[rank]
    group = pick(rng, [1, 1, 2, 3])
    channels, filters = ints(rng, 1, 40 if variant == "gemm" else pick(rng, [2, 10]), 2)
    kernel, strides = ints(rng, 1, kernel, rank), ints(rng, 1, stride, rank)
    dilations = ints(rng, 1, pick(rng, [1, 1, 3]), rank)
    least = [1] * rank if op is gt.conv_transpose else extents(kernel, dilations)
    x = whole_numbers(rng, (rng.integers(1, 4), group * channels, *ints(rng, least, size, rank)), dtype)
    outer = (group * channels, filters) if op is gt.conv_transpose else (group * filters, channels)
    bias = pick(rng, [None, whole_numbers(rng, group * filters, dtype)])
    w = whole_numbers(rng, (*outer, *kernel), dtype)
    return x, w, bias, {"strides": strides, "dilations": dilations, "group": group}


def extents(kernel, dilations):
    return (np.array(kernel) - 1) * dilations + 1


def uncropped(x, w, attributes):
    return (np.array(x.shape[2:]) - 1) * attributes["strides"] + extents(w.shape[2:], attributes["dilations"])


def random_padding(rng, op, x, w, attributes):
    """Any way to give the padding on which ONNX Runtime follows the specification."""
    rank, strides = x.ndim - 2, np.array(attributes["strides"])
    extent, length = extents(w.shape[2:], attributes["dilations"]), uncropped(x, w, attributes)
    way, same = pick(rng, ["pads", "pads", "same", "shape"]), pick(rng, ["SAME_UPPER", "SAME_LOWER"])
    if op is gt.conv:
        if way == "same" and max(attributes["dilations"]) == 1 and all(extent >= strides):
            return {"auto_pad": same}
        return {"pads": ints(rng, 0, [*extent, *extent], 2 * rank)}
    if way == "same" and all(extent >= strides):
        return {"auto_pad": same}
    if way == "shape":
        shape = ints(rng, np.maximum(1, length - 4), length, rank)
        return {"output_shape": shape, "auto_pad": pick(rng, ["NOTSET", same])}
    most = np.minimum(extent + 1, (length - 1) // 2)
    return {"pads": ints(rng, 0, [*most, *most], 2 * rank), "output_padding": ints(rng, 0, strides - 1, rank)}


@seeds(4)
@both_layouts
@every_variant
@both_ops
def test_random_layers_match_onnxruntime(op, variant, channels_last, seed):
    check_random_layer(op, variant, channels_last, seed)


@seeds(12)
def test_random_layers_by_rows_match_onnxruntime(seed):
    check_random_layer(gt.conv_transpose, "rows", True, seed)


def check_random_layer(op, variant, channels_last, seed):
    rng = rng_for(op.__name__, variant, channels_last, seed)
    dtype = pick(rng, ["float32", *device_dtypes("f")])
    x, w, bias, attributes = random_operands(rng, op, [2, 1, 2, 3][seed % 4], variant, dtype)
    attributes |= random_padding(rng, op, x, w, attributes)
    with forced(variant):
        got = convolved(op, channels_last, x, w, bias, **attributes)
    assert_equal(got, onnx_convolution(op, x, w, bias, **attributes).astype(dtype))


@seeds(2)
@pytest.mark.parametrize(("variant", "channels_last"), [*product(VARIANTS, [False, True]), ("rows", True)])
def test_infinities_and_nans_reach_only_the_outputs_that_their_taps_do(variant, channels_last, seed):
    rng = rng_for(variant, channels_last, seed)
    rank = [2, 1, 3][seed % 3]
    x, w, bias, attributes = random_operands(rng, gt.conv_transpose, rank, variant)
    for operand in [[x], [w], [x, w]][(seed + channels_last) % 3]:
        operand[operand == 0] = 1  # Or nearly every output would be NaN.
        operand.flat[rng.integers(operand.size, size=3)] = [np.inf, -np.inf, np.nan]
    # Up to the dilation, which ONNX Runtime does not allow.
    extra = ints(rng, 0, np.maximum(attributes["strides"], attributes["dilations"]) - 1, rank)
    begins = ints(rng, 0, np.minimum(2, uncropped(x, w, attributes) - 1), rank)
    size = uncropped(x, w, attributes) + extra - begins
    want = scattered(x, w, bias, size, begins=begins, **attributes).astype("float32")

    attributes |= {"pads": begins + [0] * rank, "output_padding": extra}
    with forced(variant):
        assert_equal(convolved(gt.conv_transpose, channels_last, x, w, bias, **attributes), want)


def layer(name, op, variant, x, w, **attributes):
    return pytest.param(op, variant, x, w, attributes, id=name)


UP2 = {"strides": [2, 2], "pads": [1, 1, 1, 1]}
LAYERS = [
    layer("many_tiles", gt.conv_transpose, "gemm", (2, 19, 21, 23), (19, 67, 4, 4), **UP2),
    layer("disjoint_windows", gt.conv_transpose, "gemm", (3, 24, 13, 18), (24, 36, 2, 2), strides=[2, 2]),
    layer("split_depth", gt.conv_transpose, "gemm", (1, 1030, 3, 2), (1030, 21, 3, 3), **UP2),
    layer("one_pixel", gt.conv_transpose, "gemm", (5, 100, 1, 1), (100, 33, 4, 4)),
    layer("long_stride", gt.conv_transpose, "gemm", (2, 20, 301), (20, 9, 16), strides=[8], pads=[4, 4]),
    layer("blocks_of_cells", gt.conv_transpose, "direct", (2, 4, 363, 366), (4, 3, 4, 4), **UP2),
    layer("depthwise", gt.conv_transpose, "direct", (1, 6, 211, 210), (6, 1, 4, 4), group=6, **UP2),
    layer("deep_and_thin", gt.conv_transpose, "direct", (1, 70001, 3), (70001, 1, 2), strides=[2]),
    layer("patches", gt.conv_transpose, "patch", (2, 21, 37, 70), (21, 3, 4, 4), **UP2),
    layer("aligned_patches", gt.conv_transpose, "patch", (1, 20, 19, 36), (20, 3, 4, 4), **UP2),
    layer("conv_patches", gt.conv, "patch", (2, 22, 41, 75), (10, 11, 3, 3), group=2, strides=[2, 2]),
    layer("many_taps", gt.conv_transpose, "general", (1, 1, 2, 3), (1, 1, 257, 259), pads=[125] * 4),
    layer("conv_many_tiles", gt.conv, "gemm", (2, 19, 21, 23), (131, 19, 3, 3), pads=[1, 1, 1, 1]),
    layer("conv_deep", gt.conv, "gemm", (1, 70001, 4), (3, 70001, 2)),
    layer("conv_blocks_of_cells", gt.conv, "direct", (2, 4, 515, 518), (3, 4, 3, 3), pads=[1, 1, 1, 1]),
    layer("conv_twelve_filters", gt.conv, "patch", (1, 37, 70, 75), (23, 37, 3, 3), pads=[1, 1, 1, 1]),
    layer("conv_one_channel", gt.conv, "direct", (1, 1, 363, 372), (15, 1, 5, 5), pads=[2, 2, 2, 2]),
    layer("conv_teams", gt.conv, "direct", (2, 202, 5, 3), (22, 101, 3, 3), group=2, pads=[1, 1, 1, 1]),
    layer("teams", gt.conv_transpose, "direct", (1, 260, 3, 4), (260, 9, 4, 4), **UP2),
    layer("conv_many_taps", gt.conv, "general", (1, 1, 259, 262), (1, 1, 257, 259)),
]


@both_layouts
@pytest.mark.parametrize("op, variant, x_shape, w_shape, attributes", LAYERS)
def test_large_layers_match_onnxruntime(op, variant, x_shape, w_shape, attributes, channels_last):
    rng = rng_for(x_shape, w_shape)
    x, w = whole_numbers(rng, x_shape), whole_numbers(rng, w_shape)
    bias = whole_numbers(rng, w_shape[0] if op is gt.conv else w_shape[1] * attributes.get("group", 1))
    with forced(variant):
        got = convolved(op, channels_last, x, w, bias, **attributes)
    assert_equal(got, onnx_convolution(op, x, w, bias, **attributes))


@every_variant
def test_real_values_are_summed_to_float32_accuracy(variant):
    rng = rng_for(variant)
    x, w = rng.standard_normal((1, 37, 9, 11), "float32"), rng.standard_normal((37, 5, 3, 3), "float32")
    geometry = {"size": (19, 23), "strides": (2, 2), "begins": (0, 0), "dilations": (1, 1)}
    with forced(variant):
        error = gt.conv_transpose(x, w, strides=2) - scattered(x, w, None, **geometry)
    assert np.all(abs(error) <= 2**-21 * scattered(abs(x), abs(w), None, **geometry))


def test_a_very_deep_layer_with_few_filters_does_not_drift():
    rng = rng_for()
    x, w = rng.random((1, 16384, 7, 7), "float32"), rng.random((2, 16384, 7, 7), "float32")
    want = (x.astype("float64") * w).sum((1, 2, 3))
    np.testing.assert_allclose(gt.conv(x, w).ravel(), want, rtol=1e-5)


def test_a_split_depth_keeps_scratch_below_four_times_the_operands_and_result(webgpu):
    x, w = gt.ones((8, 64, 14, 14), "float16"), gt.ones((64, 64, 4, 4), "float16")
    gt.evaluate(x, w)
    webgpu.counters.peak_bytes = before = gt.stats().live_bytes
    y = gt.conv_transpose(x, w).numpy()
    assert gt.stats().peak_bytes - before - y.nbytes < 4 * (x.nbytes + w.nbytes + y.nbytes)


@both_ops
def test_a_small_deep_layer_takes_one_dispatch_and_no_scratch(op, webgpu):
    x, w = gt.ones((1, 128, 8, 8), "float32"), gt.ones((128, 128, 3, 3), "float32")
    gt.evaluate(x, w)
    op(x, w, pads=1).numpy()  # This packs the filter.
    webgpu.counters.peak_bytes = before = gt.stats().live_bytes
    with counting() as added:
        y = op(x, w, pads=1).numpy()
    assert added.dispatches == 1 and gt.stats().peak_bytes - before == y.nbytes
    assert (y[..., 1:-1, 1:-1] == 128 * 9).all()


@every_variant
@both_ops
def test_float16_is_summed_in_float32_and_rounded_once(op, variant):
    # A float16 sum would overflow on the way up, and lose the ones. Rounding before the bias would give 2048.
    x = np.array([60000, 60000, -60000, -60000, 2048, 1], "float16").reshape(1, 6, 1)
    w = np.ones((6, 1, 1) if op is gt.conv_transpose else (1, 6, 1), "float16")
    with forced(variant):
        assert_equal(op(x, w, np.ones(1, "float16")), np.full((1, 1, 1), 2050, "float16"))


@pytest.mark.parametrize(
    "x_dtype, w_dtype, result",
    [
        ("uint8", "float32", "float32"),
        ("int8", "int16", "float32"),
        ("bool", "uint16", "float32"),
        ("uint8", "float16", "float16"),
        ("float16", "float32", "float32"),
        ("int32", "float32", "float64"),
        ("int64", "uint8", "float64"),
    ],
)
def test_operands_are_promoted_to_one_float_dtype(x_dtype, w_dtype, result, device):
    rng = rng_for(x_dtype, w_dtype)
    x, w = whole_numbers(rng, (2, 3, 37), x_dtype), whole_numbers(rng, (3, 3, 3), w_dtype)
    result = "float32" if result == "float64" and not device.has_float64 else result
    op = pick(rng, [gt.conv, gt.conv_transpose])
    with forced(pick(rng, ["patch", "direct", "gemm"])):
        assert_equal(op(x, w, strides=2), onnx_convolution(op, x, w, strides=[2]).astype(result))


@both_layouts
def test_one_filter_makes_conv_and_conv_transpose_adjoint(channels_last):
    rng = rng_for(channels_last)
    x, w, y = (whole_numbers(rng, shape) for shape in [(2, 6, 21), (4, 3, 3), (2, 4, 10)])
    attributes = {"strides": 2, "pads": (2, 0), "dilations": 2, "group": 2}
    down = convolved(gt.conv, channels_last, x, w, **attributes)
    up = convolved(gt.conv_transpose, channels_last, y, w, **attributes)
    assert np.vdot(down, y) == np.vdot(x, up) != 0
