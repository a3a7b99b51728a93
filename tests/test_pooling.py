"""Every kernel of `max_pool` and `max_unpool` against ONNX Runtime."""

from functools import partial

import numpy as np
import pytest
from helpers import assert_equal, assert_same_bits, device_dtypes, forced, random_bits
from spatial_reference import (
    both_layouts,
    image_in,
    indices_in,
    ints,
    onnx_max_unpool,
    pick,
    rng_for,
    run_onnx,
    seeds,
)

import gputensor as gt

pool_variants = pytest.mark.parametrize("variant", ["window_per_thread", "window_per_workgroup"])
unpool_variants = pytest.mark.parametrize("variant", ["windows", "tiles", "general"])
#: By rank: the largest spatial size, and the largest kernel.
LIMITS = {1: (3000, 7), 2: (61, 4), 3: (15, 3)}


def random_pool(rng, rank, shrink=1):
    """An input shape and attributes under which every window has a real tap."""
    size, kernel = LIMITS[rank]
    kernel = np.array(ints(rng, 1, kernel, rank))
    dilations = ints(rng, 1, pick(rng, [1, 1, 2]), rank)
    extent = (kernel - 1) * dilations + 1
    shape = (*ints(rng, 1, [2, 5], 2), *ints(rng, extent, np.maximum(extent, size // shrink), rank))
    attributes = {"kernel_shape": kernel.tolist(), "strides": ints(rng, 1, 3, rank), "dilations": dilations}
    # ONNX Runtime ignores dilation under SAME, and lets its pads go negative.
    if rng.random() < 0.3 and max(dilations) == 1 and all(kernel >= attributes["strides"]):
        return shape, attributes | {"auto_pad": pick(rng, ["SAME_UPPER", "SAME_LOWER"])}
    pads = ints(rng, 0, [*kernel - 1, *kernel - 1], 2 * rank)
    return shape, attributes | {"pads": pads, "ceil_mode": pick(rng, [0, 1])}


def ordered_values(rng, dtype):
    """A few increasing values from all over the range of a dtype."""
    values = np.unique(random_bits(rng, 9, dtype))
    return values[values == values]


def check_pool(rng, shape, attributes, dtype, channels_last):
    values = ordered_values(rng, dtype)
    ranks = rng.integers(len(values), size=shape)  # With many ties.
    want_ranks, want_indices = run_onnx("MaxPool", ranks.astype("float32"), outputs=2, **attributes)
    scope = pick(rng, ["tensor", "plane", None])
    attributes = attributes | ({"return_indices": True, "index_scope": scope} if scope else {})
    got = gt.max_pool(image_in(channels_last, values[ranks]), channels_last=channels_last, **attributes)
    assert_same_bits(got[0] if scope else got, image_in(channels_last, values[want_ranks.astype(int)]))
    if scope:
        assert_equal(got[1], indices_in(channels_last, scope, want_indices, shape))


@seeds(6)
@both_layouts
@pool_variants
def test_random_pools_match_onnxruntime(variant, channels_last, seed):
    rng = rng_for(variant, channels_last, seed)
    dtypes = device_dtypes("biuf")
    shape, attributes = random_pool(rng, 1 + seed % 3, shrink=1 if variant == "window_per_thread" else 5)
    with forced(variant):
        check_pool(rng, shape, attributes, dtypes[(2 * seed + channels_last) % len(dtypes)], channels_last)


@both_layouts
@pytest.mark.parametrize(
    "shape, kernel", [((2, 3, 19, 17), [7, 6]), ((1, 2, 259, 260), [257, 259])], ids=["42_taps", "66563_taps"]
)
def test_large_windows_match_onnxruntime(shape, kernel, channels_last):
    x = rng_for(shape).permutation(np.prod(shape)).reshape(shape).astype("float32")
    x[0, 0, -1, -1] = x.size  # The last tap of the last window.
    want, want_indices = run_onnx("MaxPool", x, outputs=2, kernel_shape=kernel, strides=[1, 1])
    y, indices = gt.max_pool(
        image_in(channels_last, x), kernel, strides=1, return_indices=True, channels_last=channels_last
    )
    assert_equal(y, image_in(channels_last, want))
    assert_equal(indices, indices_in(channels_last, "tensor", want_indices, shape))


@pool_variants
@pytest.mark.parametrize("dtype", device_dtypes("f"))
def test_the_first_nan_wins_and_the_first_of_equal_values(variant, dtype):
    nan, inf = np.nan, np.inf
    windows = [
        [1, nan, inf, -nan],
        [inf, 2, -nan, nan],
        [-1, -0.0, 0.0, -0.0],
        [0.0, -0.0, -1, 0.0],
        [-inf] * 4,
    ]
    x = np.array(windows, dtype).reshape(1, 5, 2, 2)
    first = np.array([1, 2, 1, 0, 0]).reshape(1, 5, 1, 1)
    want = np.take_along_axis(x.reshape(1, 5, 4, 1), first, 2)
    with forced(variant):
        y, indices = gt.max_pool(x, 2, strides=2, return_indices=True, index_scope="plane")
        assert_same_bits(gt.max_pool(x, 2, strides=2), want)
    assert_same_bits(y, want)
    assert_equal(indices, first)


@seeds(6)
@both_layouts
@unpool_variants
def test_random_unpools_match_onnxruntime(variant, channels_last, seed):
    """Indices are a pool's, of any integer dtype; then a few or all of them go anywhere in their plane."""
    rng = rng_for(variant, channels_last, seed)
    shape, attributes = random_pool(rng, 1 + seed % 3)
    _, indices = run_onnx("MaxPool", rng.random(shape, "float32"), outputs=2, **attributes)
    scope, plane = pick(rng, ["tensor", "plane"]), np.prod(shape[2:])
    strays = rng.random(indices.shape) < pick(rng, [0, 0, 0.01, 1])
    anywhere = indices // plane * plane + rng.integers(plane, size=indices.shape)
    indices = np.where(strays, anywhere, indices)

    dtypes = device_dtypes("biuf")
    x = random_bits(rng, indices.shape, dtypes[(2 * seed + channels_last) % len(dtypes)])
    ours = indices_in(channels_last, scope, indices, shape)
    index_dtype = pick(rng, [name for name in device_dtypes("iu") if np.iinfo(name).max >= ours.max()])
    with forced(variant):
        got = gt.max_unpool(
            image_in(channels_last, x),
            ours.astype(index_dtype),
            attributes["kernel_shape"],
            strides=attributes["strides"],
            pads=pick(rng, [None, attributes.get("pads")]),
            output_shape=shape[2:],
            index_scope=scope,
            channels_last=channels_last,
        )
    assert_same_bits(got, image_in(channels_last, onnx_max_unpool(x, indices, shape)))


@seeds(4)
@both_layouts
def test_a_decoders_unpool_notices_one_stray_or_bad_index_anywhere(channels_last, seed):
    """Rows of whole vectors and the inferred size, which is what the fastest kernels are made for."""
    rng = rng_for("decoder", channels_last, seed)
    rank, kernel, stride, pads = [(2, 2, 2, 0), (2, 3, 2, 1), (1, 4, 4, 0), (3, 2, 2, 0)][seed % 4]
    size = [(4 * n - 1) * stride + kernel - pads for n in ints(rng, 1, LIMITS[rank][0] // 7, rank)]
    shape = (2, pick(rng, [3, 8]), *size)
    attributes = {
        "kernel_shape": [kernel] * rank,
        "strides": [stride] * rank,
        "pads": [pads] * rank + [0] * rank,
    }
    _, indices = run_onnx("MaxPool", rng.random(shape, "float32"), outputs=2, **attributes)
    x = random_bits(rng, indices.shape, pick(rng, ["float32", "float16", "uint8"]))
    unpool = partial(gt.max_unpool, image_in(channels_last, x), channels_last=channels_last, **attributes)
    for _ in range(2):
        ours = indices_in(channels_last, "tensor", indices, shape).copy()
        assert_same_bits(unpool(ours), image_in(channels_last, onnx_max_unpool(x, indices, shape)))
        indices.flat[rng.integers(x.size)] = np.setdiff1d(range(np.prod(shape)), indices)[0]
    ours.flat[pick(rng, [0, -1, rng.integers(x.size)])] = np.prod(shape)
    with pytest.raises(IndexError):
        unpool(ours)


@seeds(3)
@both_layouts
@unpool_variants
def test_unpooling_a_pool_keeps_just_the_maxima(variant, channels_last, seed):
    rng = rng_for("round trip", variant, channels_last, seed)
    shape, attributes = random_pool(rng, 1 + seed % 3)
    x = rng.random(shape, "float32")
    _, winners = run_onnx("MaxPool", x, outputs=2, **attributes)
    want = np.where(np.isin(np.arange(x.size), winners).reshape(shape), x, 0)
    shared = {"index_scope": pick(rng, ["tensor", "plane"]), "channels_last": channels_last}
    with forced(variant):
        y, indices = gt.max_pool(
            gt.asarray(image_in(channels_last, x)), return_indices=True, **attributes, **shared
        )
        got = gt.max_unpool(y, indices, attributes["kernel_shape"], output_shape=shape[2:], **shared)
        assert_equal(got, image_in(channels_last, want))


@both_layouts
@unpool_variants
def test_the_last_duplicate_in_x_wins_across_planes_and_workgroups(variant, channels_last):
    rng = rng_for(variant, channels_last)
    x, shape = rng.random((2, 35, 37, 3), "float32"), (2, 70, 74, 3)
    if not channels_last:
        shape = (2, 35, 74, 6)
    indices = rng.choice(rng.integers(np.prod(shape), size=50), x.shape)
    with forced(variant):
        got = gt.max_unpool(x, indices, 2, strides=2, channels_last=channels_last)
    assert_equal(got, onnx_max_unpool(x, indices, shape))


def test_the_inferred_size_matches_onnxruntime():
    x, indices = np.ones((1, 2, 4, 3), "float32"), np.arange(24).reshape(1, 2, 4, 3) * 3
    attributes = {"kernel_shape": [3, 4], "strides": [2, 3], "pads": [1, 0, 2, 3]}
    assert_equal(gt.max_unpool(x, indices, **attributes), run_onnx("MaxUnpool", x, indices, **attributes))


@both_layouts
@pytest.mark.parametrize("dtype", ["uint8", "float16", "int64"])
def test_an_empty_input_unpools_to_zeros(dtype, channels_last):
    gt.asarray(np.full((2, 3, 37, 41), 7, dtype)).numpy()  # Leaves a dirty buffer of this size to reuse.
    x = image_in(channels_last, np.zeros((2, 3, 0, 5), dtype))
    with forced("empty"):
        got = gt.max_unpool(x, x.astype("int64"), 2, output_shape=(37, 41), channels_last=channels_last)
    assert_same_bits(got, image_in(channels_last, np.zeros((2, 3, 37, 41), dtype)))


@both_layouts
def test_a_few_long_windows_match_onnxruntime(channels_last):
    attributes = {"kernel_shape": [9, 12], "strides": [5, 7], "dilations": [2, 1], "pads": [3, 0, 1, 5]}
    check_pool(rng_for(channels_last), (2, 3, 24, 25), attributes, "float32", channels_last)
