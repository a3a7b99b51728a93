"""How the six ops take operands and give results: NumPy, views, `out=`, epilogues and packed filters."""

from functools import partial

import numpy as np
import pytest
from helpers import assert_equal, counting, forced, whole_numbers
from spatial_reference import onnx_convolution, rng_for, scattered

import gputensor as gt

rng = rng_for("operands")
X, W, BIAS = (whole_numbers(rng, shape) for shape in [(2, 4, 6, 2), (4, 4, 2, 1), 4])
INDICES = rng.integers(0, 2 * 4 * 7 * 3, X.shape)
CALLS = {
    "conv_transpose": (partial(gt.conv_transpose, strides=(1, 2)), X, W, BIAS),
    "conv": (gt.conv, X, W, BIAS),
    "max_unpool": (partial(gt.max_unpool, kernel_shape=2), X, INDICES),
    "depth_to_space": (partial(gt.depth_to_space, blocksize=2), X),
    "space_to_depth": (partial(gt.space_to_depth, blocksize=2), X),
    "max_pool": (partial(gt.max_pool, kernel_shape=2, strides=1), X),
}
every_op = pytest.mark.parametrize("name", CALLS)
ops_with_out = pytest.mark.parametrize("name", [name for name in CALLS if name != "max_pool"])


def spread_out(x):
    """A larger array, and the index that gives `x` back as a reversed and strided view of it."""
    key = (slice(None, 0, -2),) * x.ndim
    base = np.full([2 * n + 1 for n in x.shape], 9, x.dtype)
    base[key] = x
    return base, key


def unaligned(x):
    return np.frombuffer(b"\0" + x.tobytes(), x.dtype, offset=1).reshape(x.shape)


FORMS = {
    "strided": lambda x: np.ndarray.__getitem__(*spread_out(x)),
    "column-major": np.asfortranarray,
    "swapped bytes": lambda x: x.astype(x.dtype.newbyteorder()),
    "read-only and unaligned": unaligned,
    "lists": np.ndarray.tolist,
    "device view": lambda x: gt.asarray(spread_out(x)[0])[spread_out(x)[1]],
    "device offset": lambda x: gt.asarray(np.stack([x + 1, x]))[1],
}


@every_op
def test_numpy_comes_out_only_if_only_numpy_went_in(name):
    op, *operands = CALLS[name]
    want = op(*operands)
    assert type(want) is np.ndarray and want.flags.writeable and want.flags.c_contiguous
    for position, operand in enumerate(operands):
        got = op(*operands[:position], gt.asarray(operand), *operands[position + 1 :])
        assert type(got) is gt.Array
        assert_equal(got, want)


@every_op
def test_the_form_of_an_operand_does_not_change_the_result(name):
    op, *operands = CALLS[name]
    for form in FORMS.values():
        assert_equal(op(*map(form, operands)), op(*operands))


@every_op
@pytest.mark.parametrize("xp", [np, gt], ids=["numpy", "device"])
def test_a_result_does_not_see_later_writes_to_its_operands(name, xp):
    op, *operands = CALLS[name]
    x, *others = gt.asarray(X), *(xp.asarray(operand.copy()) for operand in operands[1:])
    got = op(x, *others)
    for operand in (x, *others):
        operand[1:] = 0
    assert_equal(got, op(*operands))


@every_op
def test_an_empty_batch_gives_an_empty_result(name):
    op, *operands = CALLS[name]
    empty = [operand[:0] if operand.shape == X.shape else operand for operand in operands]
    assert_equal(op(*empty), op(*operands)[:0])


@ops_with_out
@pytest.mark.parametrize("xp", [np, gt], ids=["numpy", "device"])
def test_out_may_be_any_view_and_is_returned(name, xp):
    op, *operands = CALLS[name]
    want, key = spread_out(op(*operands))
    base = xp.full(want.shape, 9, "float32")
    out = base[key]
    assert op(*operands, out=out) is out
    assert_equal(base, want)


@ops_with_out
@pytest.mark.parametrize("xp", [np, gt], ids=["numpy", "device"])
def test_out_may_overlap_the_input(name, xp):
    op, _, *others = CALLS[name]
    want = op(X, *others)
    memory = xp.asarray(np.concatenate([X.ravel(), np.zeros(want.size, "float32")]))
    op(memory[: X.size].reshape(X.shape), *others, out=memory[3 : 3 + want.size].reshape(want.shape))
    assert_equal(memory[3 : 3 + want.size], want.ravel())


def test_a_numpy_out_may_have_swapped_bytes_and_take_a_device_result():
    out = np.empty((2, 1, 12, 4), np.dtype("float32").newbyteorder())
    assert gt.depth_to_space(gt.asarray(X), 2, out=out) is out
    assert_equal(out.astype("float32"), gt.depth_to_space(X, 2))


@ops_with_out
def test_an_unfit_out_is_refused(name):
    op, *operands = CALLS[name]
    shape = op(*operands).shape
    for out, error, words in [
        (np.zeros(shape, "float16"), TypeError, "dtype float32, got float16"),
        (gt.zeros(shape, "int32"), TypeError, "dtype float32, got int32"),
        (gt.zeros((1, *shape)), ValueError, "the result's shape"),
        (unaligned(np.zeros(shape, "float32")), ValueError, "read-only"),
        ([0.0], TypeError, "got list"),
    ]:
        with pytest.raises(error, match=f"^{name}: out .*{words}"):
            op(*operands, out=out)


@pytest.mark.parametrize("xp", [np, gt], ids=["numpy", "device"])
@pytest.mark.parametrize("key", [np.s_[:], np.s_[:, :, ::-1]], ids=["whole", "view"])
def test_an_out_with_a_bad_index_is_skipped_whole_and_raises_once(xp, key):
    out, indices = xp.full((1, 1, 4), 9, "float32"), gt.asarray([[[1, 4]]])
    with pytest.raises(IndexError, match="max_unpool"):
        gt.max_unpool(gt.ones((1, 1, 2)), indices, 2, strides=2, out=out[key])
        np.asarray(out)
    assert_equal(out, np.full((1, 1, 4), 9, "float32"))


def test_a_bad_index_on_the_device_voids_only_what_depends_on_it(webgpu):
    x = gt.asarray([[[1.0, 2.0]]])
    bad, good = (gt.max_unpool(x, gt.asarray([[[0, last]]]), 2) for last in (3, 2))
    derived = bad + 1
    assert good.tolist() == [[[1, 0, 2]]]
    for void in (derived, bad, bad):
        with pytest.raises(IndexError, match="max_unpool"):
            void.numpy()
    assert (x + 1).tolist() == [[[2, 3]]]


def test_pool_indices_are_int64_in_one_word(webgpu):
    _, indices = gt.max_pool(gt.asarray(X), 2, strides=2, return_indices=True)
    assert (indices.dtype, indices.storage, indices.numpy().dtype) == (np.int64, "uint32", np.int64)
    assert gt.space_to_depth(indices, 1).storage == "uint32"


@pytest.mark.parametrize("variant", ["patch", "direct", "gemm", "general"])
def test_an_epilogue_runs_after_the_bias_on_every_output_in_the_same_kernel(variant, device):
    plain = onnx_convolution(gt.conv_transpose, X, W, BIAS, strides=[3, 2])  # Most hold the bias alone.
    rows = np.arange(plain.shape[2], dtype="float32")[:, None]
    x, w, bias, on_device = map(gt.asarray, (X, W, BIAS, rows))
    with forced(variant):
        gt.conv_transpose(x, w, bias, strides=(3, 2)).numpy()
        with counting() as added:
            y = gt.conv_transpose(x, w, bias, strides=(3, 2), epilogue=lambda y: gt.maximum(y, 0) + on_device)
            assert_equal(y, np.maximum(plain, 0) + rows)
    assert added.dispatches == 1 or device.name == "cpu"


def test_an_epilogue_may_capture_numpy_arrays_and_change_the_dtype():
    scale = np.array([1, 2, 0, -1], "float32").reshape(4, 1, 1)
    got = gt.conv(X, W, epilogue=lambda y: (scale * y).astype("int16"))
    assert type(got) is np.ndarray
    assert_equal(got, (scale * onnx_convolution(gt.conv, X, W)).astype("int16"))


@pytest.mark.parametrize(
    "epilogue, error", [("relu", TypeError), (lambda y: None, TypeError), (lambda y: y[0], ValueError)]
)
def test_an_epilogue_must_be_a_function_that_keeps_the_shape(epilogue, error):
    with pytest.raises(error, match=r"^conv: epilogue must"):
        gt.conv(X, W, epilogue=epilogue)


@pytest.mark.parametrize("keep", [gt.asarray, gt.pack_filter])
@pytest.mark.parametrize("op", [gt.conv_transpose, gt.conv])
def test_a_second_call_neither_uploads_nor_packs_the_filter(op, keep):
    x, w = gt.asarray(X), keep(W)
    op(x, w).numpy()
    with counting() as added:
        assert_equal(op(x, w), onnx_convolution(op, X, W))
    assert (added.uploads, added.dispatches) == (0, 1)


def test_a_filter_is_packed_again_after_a_write_to_any_view_of_it():
    w, changed = gt.asarray(W), W.copy()
    before = gt.conv_transpose(X, w)
    for array in (w, changed):
        array[1][::2] = 3
    assert_equal(gt.conv_transpose(X, w), onnx_convolution(gt.conv_transpose, X, changed))
    assert_equal(before, onnx_convolution(gt.conv_transpose, X, W))


@pytest.mark.parametrize("xp", [np, gt], ids=["numpy", "device"])
def test_a_packed_filter_is_a_snapshot_that_serves_any_geometry_and_gives_numpy(xp):
    w = xp.asarray(W.copy())
    packed = gt.pack_filter(w)
    w[:] = 0
    for op, strides in [(gt.conv_transpose, [1, 1]), (gt.conv_transpose, [3, 2]), (gt.conv, [1, 1])]:
        got = op(X, packed, strides=strides)
        assert type(got) is np.ndarray
        assert_equal(got, onnx_convolution(op, X, W, strides=strides))


@pytest.mark.parametrize("channels_last", [False, True])
def test_a_packed_filter_refuses_the_other_layout(channels_last):
    ones = np.ones((2, 2, 2), "float32")
    with pytest.raises(ValueError, match=f"packed with channels_last={channels_last}"):
        gt.conv(ones, gt.pack_filter(ones, channels_last=channels_last), channels_last=not channels_last)


@pytest.mark.parametrize("variant", ["patch", "direct", "gemm"])
def test_a_filter_that_becomes_infinite_makes_no_stray_nan_before_or_after_a_read(variant):
    x, values = abs(X) + 1, W.copy()
    w = gt.asarray(values)
    with forced(variant):
        for weight in (1, np.inf, np.nan, 2):
            w[0, 1, 0] = values[0, 1, 0] = weight
            want = scattered(x, values, None, (7, 2), strides=(1, 1), begins=(0, 0), dilations=(1, 1))
            assert np.isfinite(want[:, :, -1]).all()
            for _ in range(2):  # The host learns at the first read whether the filter is finite.
                assert_equal(gt.conv_transpose(x, w), want.astype("float32"))


def test_a_skipped_write_to_a_filter_is_not_reported_again_by_its_packed_form(webgpu):
    w, x = gt.asarray([[[1.0, 2.0, 3.0]]]), gt.ones((1, 1, 2))
    gt.max_unpool(x, gt.asarray([[[0, 9]]]), 2, out=w)
    gt.evaluate(gt.conv_transpose(x, w))
    with pytest.raises(IndexError):
        w.numpy()
    assert gt.conv_transpose(x, w).tolist() == [[[1, 3, 5, 3]]]


def test_an_array_that_an_epilogue_returns_is_not_aliased():
    ones = gt.ones((1, 1, 3))
    y = gt.conv(ones, np.ones((1, 1, 1), "float32"), epilogue=lambda y: ones)
    ones[:] = 5
    assert y.tolist() == [[[1, 1, 1]]]


def test_operands_on_two_devices_are_refused(webgpu):
    for w in (gt.asarray(W, device="cpu"), gt.pack_filter(gt.asarray(W, device="cpu"))):
        with pytest.raises(ValueError, match=r"^conv: .*to_device"):
            gt.conv(gt.asarray(X), w)
