"""Sizes, padding rules and index conventions of the six ops, and their errors."""

from functools import partial
from itertools import product

import numpy as np
import pytest
from helpers import assert_equal, forced, whole_numbers
from spatial_reference import (
    both_layouts,
    convolved,
    image_in,
    indices_in,
    onnx_convolution,
    rng_for,
    run_onnx,
)

import gputensor as gt


def row(*values, dtype="float32"):
    return np.array([[values]], dtype)


def ones(*shape, dtype="float32"):
    return np.ones(shape, dtype)


@pytest.mark.parametrize(
    "attributes, want",
    [
        ({"auto_pad": "VALID"}, [1, 2, 3, 14, 20, 30, 40]),
        ({"auto_pad": "VALID", "output_padding": 1}, [1, 2, 3, 14, 20, 30, 40, 0]),
        ({"pads": (5, 0)}, [30, 40]),
        ({"output_shape": 4}, [3, 14, 20, 30]),
        ({"output_shape": [4], "pads": (3, 0)}, [3, 14, 20, 30]),
        ({"output_shape": (1, 1, 4), "auto_pad": "SAME_LOWER"}, [3, 14, 20, 30]),
        ({"output_shape": np.array([4]), "auto_pad": "SAME_UPPER"}, [2, 3, 14, 20]),
        ({"output_shape": [7], "output_padding": 2}, [2, 3, 14, 20, 30, 40, 0]),
        ({"output_shape": [9], "auto_pad": "SAME_LOWER"}, [1, 2, 3, 14, 20, 30, 40, 0, 0]),
    ],
)
def test_conv_transpose_crops_and_grows_as_specified(attributes, want):
    assert_equal(gt.conv_transpose(row(1, 10), row(1, 2, 3, 4), strides=3, **attributes), row(*want))


def test_output_padding_may_reach_up_to_the_dilation():
    assert_equal(
        gt.conv_transpose(row(1, 10), row(1, 2), dilations=3, output_padding=2), row(1, 10, 0, 2, 20, 0, 0)
    )


def test_a_whole_output_shape_is_in_the_layout_of_x_and_may_be_on_the_device():
    x, shape = ones(2, 3, 4), gt.asarray([2, 7, 4])
    y = gt.conv_transpose(x, ones(2, 4, 4), strides=2, output_shape=shape, channels_last=True)
    z = gt.max_unpool(x, np.arange(24).reshape(x.shape), 2, output_shape=shape, channels_last=True)
    assert (y.shape, float(y.sum()), z.shape, float(z.sum())) == ((2, 7, 4), 192, (2, 7, 4), 24)


@pytest.mark.parametrize("auto_pad, pads", [("SAME_UPPER", [1, 2]), ("SAME_LOWER", [2, 1])])
def test_same_padding_counts_the_dilation(auto_pad, pads):
    x, w = whole_numbers(rng_for(), (1, 1, 9)), row(2, -3)
    attributes = {"strides": [2], "dilations": [3]}
    want = onnx_convolution(gt.conv, x, w, pads=pads, **attributes)
    assert_equal(gt.conv(x, w, auto_pad=auto_pad, **attributes), want)
    padded = np.pad(x, [(0, 0), (0, 0), pads], constant_values=-9)
    assert_equal(
        gt.max_pool(x, 2, auto_pad=auto_pad, **attributes), np.maximum(padded[..., :-3:2], padded[..., 3::2])
    )


def test_same_padding_is_never_negative():
    x = row(1, 2, 3, 4, 5, 6)
    assert_equal(gt.conv(x, row(1), strides=3, auto_pad="SAME_LOWER"), row(1, 4))
    assert_equal(gt.max_pool(x, 1, strides=3, auto_pad="SAME_LOWER"), row(1, 4))


def test_max_pool_raises_exactly_when_a_window_has_no_real_tap():
    for n, k, s, d, begin, end in product([1, 2, 4], [1, 2, 3], [1, 2, 3], [1, 3], range(5), range(5)):
        starts = range(-begin, n + end - (k - 1) * d, s)
        pool = partial(gt.max_pool, ones(0, 1, n), k, strides=s, dilations=d, pads=(begin, end))
        if starts and all(any(0 <= start + tap * d < n for tap in range(k)) for start in starts):
            assert pool().shape == (0, 1, len(starts))
        else:
            with pytest.raises(ValueError, match=r"^max_pool"):
                pool()


@both_layouts
@pytest.mark.parametrize("op", [gt.conv, gt.conv_transpose])
def test_no_input_channels_leave_the_bias_alone(op, channels_last):
    w, bias = ones(2, 0, 1) if op is gt.conv else ones(0, 2, 1), np.array([3, 4], "float32")
    assert_equal(convolved(op, channels_last, ones(1, 0, 5), w, bias), ones(1, 2, 5) * bias[:, None])


def test_attributes_may_be_numpy_integers_and_any_sequence():
    got = gt.conv_transpose(row(1, 10), row(1, 2), strides=np.int8(2), pads=range(2), group=np.array(1))
    assert_equal(got, row(1, 2, 10))


@both_layouts
@pytest.mark.parametrize("variant", ["windows", "tiles", "general"])
def test_pytorch_indices_are_refused_unless_a_scope_is_given(variant, channels_last):
    x = rng_for().random((2, 3, 6, 8), "float32")
    y, indices = run_onnx("MaxPool", x, outputs=2, kernel_shape=[2, 2], strides=[2, 2])
    y, indices = image_in(channels_last, y), indices_in(channels_last, "plane", indices, x.shape)
    unpool = partial(gt.max_unpool, y, indices, 2, strides=2, channels_last=channels_last)
    with forced(variant):
        with pytest.raises(ValueError, match='index_scope="plane"'):
            unpool()
        assert np.count_nonzero(unpool(index_scope="plane")) == y.size
        assert np.count_nonzero(unpool(index_scope="tensor")) == len(np.unique(indices))
        indices[-1, -1, -1, -1] = 0  # One index outside its window, and it is no longer their pattern.
        assert_equal(unpool(), unpool(index_scope="tensor"))


def test_a_plane_index_is_judged_against_the_plane():
    with pytest.raises(IndexError, match=r"Index 2 is outside \[0, 2\)"):
        gt.max_unpool(ones(1, 2, 1), [[[0], [2]]], 2, index_scope="plane")


@pytest.mark.parametrize(
    "dtype, index", [("int8", -128), ("int32", -1), ("uint32", 2**32 - 1), ("uint64", 2**64 - 1)]
)
def test_a_bad_index_of_any_dtype_is_named(dtype, index):
    with pytest.raises(IndexError, match=f"Index {index} is outside"):
        gt.max_unpool(row(1, 2), row(0, index, dtype=dtype), 2)


def test_output_shape_may_be_smaller_than_inferred():
    assert_equal(gt.max_unpool(row(7, 8), [[[1, 2]]], 2, strides=2, output_shape=[3]), row(0, 7, 8))


@pytest.mark.parametrize(
    "pool, unpool, argument",
    [
        ({}, {"strides": 1}, r"output_shape=\(6,\).*strides defaults to 1"),
        ({"dilations": 2}, {}, r"output_shape=\(6,\)"),
        ({"index_scope": "plane"}, {}, 'index_scope="plane"'),
        ({}, {"index_scope": "plane"}, 'index_scope="tensor"'),
        ({"channels_last": True}, {}, "channels_last=True"),
    ],
)
def test_indices_from_max_pool_name_the_argument_that_would_undo_it(pool, unpool, argument):
    y, indices = gt.max_pool(gt.ones((1, 2, 6)), 2, strides=2, return_indices=True, **pool)
    with pytest.raises(ValueError, match=argument):
        gt.max_unpool(y, indices, 2, **{"strides": 2} | unpool)


def test_indices_forget_their_pool_once_written():
    y, indices = gt.max_pool(gt.asarray(row(1, 2, 4, 3)), 2, strides=2, return_indices=True)
    indices[..., 0] = 3
    assert_equal(gt.max_unpool(y, indices, 2, strides=2), row(0, 0, 4, 2))
    indices[..., 0] = 4
    with pytest.raises(IndexError):
        gt.max_unpool(y, indices, 2, strides=2).numpy()


IMAGE = ones(1, 4, 6, 6)
#: Arguments that work. Each bad call changes some.
GOOD = {
    "conv_transpose": {"x": IMAGE, "w": ones(4, 2, 3, 3)},
    "conv": {"x": IMAGE, "w": ones(2, 4, 3, 3)},
    "max_pool": {"x": IMAGE, "kernel_shape": 2, "strides": 2},
    "max_unpool": {"x": IMAGE, "indices": IMAGE.astype(int), "kernel_shape": 2},
    "depth_to_space": {"x": IMAGE, "blocksize": 2},
    "space_to_depth": {"x": IMAGE, "blocksize": 2},
    "pack_filter": {"w": IMAGE},
}
CONVS, POOLS, BLOCKS = "conv_transpose conv", "max_pool max_unpool", "depth_to_space space_to_depth"
BAD = [
    (f"{CONVS} {POOLS}", {"pads": (1, 1)}, ValueError, "pads must be an int or 4 values, all begins"),
    (f"{CONVS} {POOLS}", {"pads": -1}, ValueError, "pads must be from 0"),
    (f"{CONVS} {POOLS}", {"strides": (1, 0)}, ValueError, "strides must be from 1"),
    (f"{CONVS} {POOLS}", {"strides": 2**40}, ValueError, "strides must be from 1"),
    (f"{CONVS} {POOLS}", {"strides": (1, 1, 1)}, ValueError, "strides must be an int or 2 values"),
    (f"{CONVS} {POOLS}", {"strides": 2.0}, TypeError, "strides takes integers, got 2.0"),
    (f"{CONVS} {POOLS}", {"pads": "same"}, TypeError, "pads takes integers"),
    (f"{CONVS} {POOLS} {BLOCKS}", {"x": IMAGE.astype(str)}, TypeError, "expected numbers"),
    (f"{CONVS} {POOLS}", {"x": IMAGE.astype("complex64")}, TypeError, "real"),
    (f"{CONVS} max_pool", {"x": ones(6, 6)}, ValueError, "1 to 3 spatial axes"),
    (f"{CONVS} max_pool", {"x": ones(1, 4, 6, 6, 6, 6)}, ValueError, "1 to 3 spatial axes"),
    (f"{CONVS} max_pool", {"x": ones(1, 4, 0, 6)}, ValueError, "at least 1"),
    (f"{CONVS} max_pool", {"dilations": 0}, ValueError, "dilations must be from 1"),
    (f"{CONVS} max_pool", {"auto_pad": "SAME"}, ValueError, "SAME_UPPER"),
    (f"{CONVS} max_pool", {"auto_pad": "VALID", "pads": 0}, ValueError, "not both"),
    ("conv max_pool", {"dilations": 6}, ValueError, "at least 1"),
    (CONVS, {"group": 3}, ValueError, "group must divide the 4 channels"),
    (CONVS, {"group": 0}, ValueError, "group must divide"),
    (CONVS, {"w": ones(3, 3, 3, 3)}, ValueError, r"w must have shape .* got \(3, 3, 3, 3\)"),
    (CONVS, {"w": ones(4, 4, 3)}, ValueError, "2 kernel sizes"),
    (CONVS, {"w": ones(4, 4, 0, 3)}, ValueError, "kernel sizes of at least 1"),
    (CONVS, {"bias": ones(4)}, ValueError, r"bias must have shape \(2,\)"),
    ("conv", {"w": ones(3, 2, 3, 3), "group": 2}, ValueError, "C_out a multiple of group"),
    ("conv_transpose", {"strides": 2, "output_padding": 2}, ValueError, "output_padding must be below"),
    ("conv_transpose", {"output_padding": -1}, ValueError, "output_padding must be from 0"),
    ("conv_transpose", {"output_shape": (9, 8)}, ValueError, "at most 8"),
    ("conv_transpose", {"output_shape": (0, 8)}, ValueError, "at least 1"),
    ("conv_transpose max_unpool", {"pads": 4}, ValueError, r"size \(6, 6\) .* pads=4 .* at least 1"),
    ("conv_transpose max_unpool", {"strides": 2**29}, ValueError, "the limit is"),
    ("conv_transpose max_unpool", {"output_shape": (1, 3, 8, 8)}, ValueError, "batch or channel count"),
    ("conv_transpose max_unpool", {"output_shape": (8, 8, 8)}, ValueError, "2 spatial sizes or all 4"),
    ("conv_transpose max_unpool", {"output_shape": (-1, 8)}, ValueError, "output_shape"),
    (POOLS, {"kernel_shape": 0}, ValueError, "kernel_shape must be from 1"),
    (POOLS, {"kernel_shape": None}, TypeError, "kernel_shape takes integers"),
    (POOLS, {"index_scope": "onnx"}, ValueError, "index_scope must be"),
    ("max_pool", {"strides": None}, TypeError, "strides is required"),
    ("max_pool", {"kernel_shape": 2**16, "pads": 2**16 - 1}, ValueError, "at most 2,147,483,648 taps"),
    ("max_unpool", {"output_shape": (2**70, 1)}, ValueError, "the limit is"),
    ("max_pool", {"pads": 2}, ValueError, "wholly in the padding"),
    ("max_unpool", {"indices": IMAGE}, TypeError, "integer dtype, got float32"),
    ("max_unpool", {"indices": IMAGE > 0}, TypeError, "integer dtype, got bool"),
    ("max_unpool", {"indices": [0]}, ValueError, "the shape of x"),
    ("max_unpool", {"output_shape": (0, 3)}, IndexError, "no index fits"),
    (BLOCKS, {"blocksize": 0}, ValueError, "at least 1"),
    (BLOCKS, {"blocksize": True}, TypeError, "blocksize takes integers"),
    (BLOCKS, {"blocksize": 4}, ValueError, "multiple"),
    (BLOCKS, {"mode": "dcr"}, ValueError, '"DCR" or "CRD"'),
    (BLOCKS, {"x": ones(4, 6, 6)}, ValueError, r"\(N, C, H, W\)"),
    ("pack_filter", {"w": ones(3, 3)}, ValueError, "1 to 3 spatial axes"),
]


@pytest.mark.parametrize(
    "name, arguments, error, words", [(name, *case) for names, *case in BAD for name in names.split()]
)
def test_bad_input_raises_at_the_call_and_names_the_op(name, arguments, error, words):
    with pytest.raises(error, match=f"^{name}: .*{words}"):
        getattr(gt, name)(**GOOD[name] | arguments)


def test_pytorchs_call_without_strides_is_refused_too():
    x = np.random.default_rng(0).random((1, 3, 9, 8), "float32")
    y, indices = gt.max_pool(x, 2, strides=2, return_indices=True, index_scope="plane")
    with pytest.raises(ValueError, match="index_scope"):
        gt.max_unpool(y, indices, 2, output_shape=(9, 8))


def test_numpy_indices_remember_their_pool_until_they_are_written():
    y, indices = gt.max_pool(
        np.array([[[0, 9, 0, 8, 7], [1, 0, 2, 0, 0]]]), 2, strides=2, return_indices=True
    )
    with pytest.raises(ValueError, match=r"output_shape=\(5,\)"):
        gt.max_unpool(y, indices, 2, strides=2)
    indices[0, 1] -= 1
    assert gt.max_unpool(y, indices, 2, strides=2).tolist() == [[[0, 9, 0, 8], [1, 0, 2, 0]]]


def test_onnxs_byte_strings_are_taken():
    x = np.arange(16, dtype="float32").reshape(1, 4, 2, 2)
    assert_equal(gt.depth_to_space(x, 2, mode=b"CRD"), gt.depth_to_space(x, 2, mode="CRD"))
    assert gt.max_pool(x, 2, strides=1, auto_pad=b"SAME_UPPER").shape == x.shape
