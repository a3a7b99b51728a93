"""What only the `cpu` device does: convolving in bands with bounded scratch, and comparing halves as bits."""

import tracemalloc

import numpy as np
import pytest
from helpers import assert_equal, assert_same_bits, whole_numbers
from spatial_reference import (
    both_layouts,
    filter_in,
    image_in,
    ints,
    onnx_convolution,
    pick,
    rng_for,
    scattered,
    seeds,
)

import gputensor as gt
from gputensor._cpu import convolution


def on_cpu(op, channels_last, x, w, **attributes):
    x = gt.asarray(image_in(channels_last, x), device="cpu")
    return op(x, filter_in(channels_last, w), channels_last=channels_last, **attributes)


@seeds(40)
@both_layouts
def test_any_cut_into_bands_gives_the_same_convolution(channels_last, seed, monkeypatch):
    rng = rng_for(channels_last, seed)
    rank, group = 1 + seed % 3, pick(rng, [1, 3])
    channels, filters = pick(rng, [1, 3]), pick(rng, [1, 2])
    x = whole_numbers(rng, (3, group * channels, *ints(rng, 3, 11, rank)))
    w = whole_numbers(rng, (group * channels, filters, *ints(rng, 1, 5, rank)))
    attributes = {"strides": ints(rng, 1, 3, rank), "dilations": ints(rng, 1, 2, rank), "group": group}
    begins = ints(rng, 0, 1, rank)

    # As `_band_shape` does, cut one axis, keep those inside it whole, and take those outside one by one.
    whole, cut = (group, *np.delete(x.shape, 1).tolist()), rng.integers(2 + rank)
    band = (*[1] * cut, *ints(rng, 1, whole[cut], 1), *whole[cut + 1 :])
    monkeypatch.setattr(convolution, "_band_shape", lambda op: band)
    monkeypatch.setattr(convolution, "_BAND_PER_MARGIN", 2)
    monkeypatch.setattr(convolution, "_MANY_CHANNELS", pick(rng, [1, 32]))

    infinite = w.copy()
    infinite.flat[rng.integers(w.size)] = np.inf
    got = on_cpu(gt.conv_transpose, channels_last, x, infinite, pads=begins * 2, **attributes)
    size = got.shape[1:-1] if channels_last else got.shape[2:]
    want = scattered(x, infinite, None, size, begins=begins, **attributes)
    assert_equal(got, image_in(channels_last, want.astype("float32")))

    y = whole_numbers(rng, want.shape)
    got = on_cpu(gt.conv, channels_last, y, w, pads=begins * 2, **attributes)
    assert_equal(got, image_in(channels_last, onnx_convolution(gt.conv, y, w, pads=begins * 2, **attributes)))


@both_layouts
@pytest.mark.parametrize(
    "op, x_shape, w_shape",
    [
        (gt.conv_transpose, (1, 8, 100, 100), (8, 8, 9, 9)),
        (gt.conv_transpose, (1, 1, 1, 100_000), (1, 1, 1, 100)),
        (gt.conv_transpose, (1, 2, 40, 40, 40), (2, 2, 4, 4, 4)),
        (gt.conv, (1, 8, 100, 100), (8, 8, 9, 9)),
    ],
)
def test_scratch_stays_below_four_times_the_input_and_output(op, x_shape, w_shape, channels_last):
    x = gt.asarray(image_in(channels_last, np.ones(x_shape, "float32")), device="cpu")
    w = filter_in(channels_last, np.ones(w_shape, "float32"))
    tracemalloc.start()
    try:
        y = op(x, w, channels_last=channels_last)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak // 4 - y.size < 4 * (x.size + y.size)


def test_max_pool_orders_float16_as_argmax_does():
    sizes = [0, 1, 0x3C00, 0x7BFF, 0x7C00, 0x7C01, 0x7FFF]  # From zero to infinity, then two NaNs.
    values = np.array([sign | size for sign in (0, 0x8000) for size in sizes], "uint16").view("float16")
    pairs = np.stack(np.meshgrid(values, values), -1).reshape(1, -1, 2)
    got = gt.max_pool(gt.asarray(pairs, device="cpu"), 2, strides=2)
    assert_same_bits(got, np.take_along_axis(pairs, pairs.argmax(-1, keepdims=True), -1))
