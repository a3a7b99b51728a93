"""Fourier transforms, against NumPy's in a wider precision."""

import numpy as np
import pytest
from helpers import assert_equal, assert_same_bits, counting, device_dtypes, forced

import gputensor as gt
from gputensor._kernels.fft.factors import is_smooth
from gputensor._kernels.fft.tiles import longest_line, tile_for

ONE_AXIS = ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"]
MANY_AXES = ["fftn", "ifftn", "rfftn", "irfftn", "fft2", "ifft2", "rfft2", "irfft2"]
PRECISIONS = [name for name in device_dtypes("f") if name != "float16"]
#: The relative L2 error allowed, in machine epsilons.
TOLERANCE = 3.5


def signal(name, shape, precision="float32"):
    """What the function takes: real for the forward real transforms, else complex."""
    real, imag = np.random.default_rng(0).standard_normal((2, *shape)).astype(precision)
    return real if name.startswith(("rfft", "ihfft")) else real + 1j * imag


def assert_close(got, want):
    got = np.asarray(got)
    assert (got.shape, got.dtype.kind) == (want.shape, want.dtype.kind)
    assert np.linalg.norm(got - want) <= TOLERANCE * np.finfo(got.dtype).eps * np.linalg.norm(want)


def check(name, x, *arguments, view=lambda x: x):
    got = getattr(gt.fft, name)(view(gt.asarray(x)), *arguments)
    assert np.finfo(got.dtype).dtype == np.finfo(x.dtype).dtype
    wider = np.result_type(x, np.longdouble)
    assert_close(got, getattr(np.fft, name)(view(x.astype(wider)), *arguments))


@pytest.mark.parametrize("precision", PRECISIONS)
@pytest.mark.parametrize("name", ONE_AXIS)
def test_every_short_length_is_right_whether_cut_or_padded(name, precision):
    x = signal(name, (2, 23, 3), precision)
    for n in [*range(1, 50), 74, 101, 202, 1024, 2310]:
        check(name, x, n, 1)


@pytest.mark.parametrize("norm", [None, "backward", "ortho", "forward"])
def test_each_norm_scales_as_in_numpy(norm):
    for name in ONE_AXIS:
        for n in (None, 9, 37):
            check(name, signal(name, (3, 12)), n, -1, norm)
    for name in MANY_AXES:
        check(name, signal(name, (3, 4, 6)), (5, 4), (2, 0), norm)


@pytest.mark.parametrize("name", MANY_AXES)
def test_several_axes_take_any_order_and_lengths(name):
    x = signal(name, (5, 6, 7))
    check(name, x)
    for s, axes in [(None, (2, 0)), ((4, 9), (-1, 1)), ((-1, 3), (0, 2)), ((8,), (1,)), ((6, 6), (1, 1))]:
        check(name, x, s, axes)


def test_lengths_without_axes_are_those_of_the_last_axes():
    x = signal("fft", (3, 4, 5))
    assert_close(gt.fft.fftn(gt.asarray(x), (6, 2)), np.fft.fftn(x.astype("c16"), (6, 2), (1, 2)))


@pytest.mark.parametrize(
    ("name", "shape", "n", "axis"),
    [
        ("fft", (300, 8), None, 1),  # dealt out on both sides, in more than one workgroup
        ("ifft", (3, 1024), None, 1),
        ("fft", (7, 330), None, 1),  # odd radices, and threads without a butterfly
        ("fft", (5, 20), 31, 1),
        ("fft", (1, 8192), None, 1),  # the longest tile, or two steps in less memory
        ("ifft", (2, 64, 37), None, 1),
        ("fft", (256, 21), None, 0),  # many lines in a tile, traded in halves
        ("fft", (3, 2**14), None, 1),
        ("fft", (2**12, 3), None, 0),
        ("ifft", (3, 61), None, 1),  # a convolution
        ("fft", (8191,), None, 0),  # a convolution in several steps
        ("rfft", (19, 256), None, 1),
        ("rfft", (3, 11, 5), 24, 1),
        ("rfft", (3, 2**15), None, 1),  # untangled in the last of two steps
        ("rfft", (2 * 45 * 49, 2), None, 0),  # and where only one line is its own opposite
        ("rfft", (9, 45), None, 1),
        ("rfft", (3, 122), None, 1),
        ("irfft", (19, 129), None, 1),
        ("irfft", (3, 9, 5), 24, 1),
        ("irfft", (9, 23), 45, 1),
    ],
)
def test_tiles_are_right_in_every_layout(name, shape, n, axis):
    with forced("tiled"):
        check(name, signal(name, shape), n, axis)


@pytest.mark.parametrize(("name", "shape"), [("ifft", (3, 120)), ("rfft", (5, 32))])
def test_tiles_keep_double_precision(device, name, shape):
    if not device.has_float64:
        pytest.skip("needs float64")
    with forced("tiled"):
        check(name, signal(name, shape, "float64"))


@pytest.mark.parametrize(("name", "shape"), [("ifft", (65, 8192)), ("irfft", (64, 8193))])
def test_many_lines_of_twice_the_memory_take_one_step(webgpu, name, shape):
    with webgpu.overriding(workgroup_bytes=2**14), counting() as added:
        check(name, signal(name, shape), None, 1)
    assert added.dispatches == 1


def test_the_longest_lines_that_take_one_step(webgpu):
    length = 2 * longest_line(False, 8, webgpu.caps.workgroup_bytes)
    with counting() as added:
        check("fft", signal("fft", (64, length)), None, 1)
    assert added.dispatches == 1


def test_three_steps_reuse_their_buffers(webgpu):
    with webgpu.overriding(workgroup_bytes=256), counting() as added:
        check("fft", signal("fft", (5, 2**12, 2)), None, 1)
    assert added.dispatches == 3


@pytest.mark.parametrize("workgroup_bytes", [2**14, 48 * 2**10])
@pytest.mark.parametrize("itemsize", [8, 16])
@pytest.mark.once
def test_a_tile_of_any_length_fits_a_workgroup(itemsize, workgroup_bytes):
    rng = np.random.default_rng(0)
    for is_strided in (False, True):
        lengths = list(filter(is_smooth, range(2, longest_line(is_strided, itemsize, workgroup_bytes) + 1)))
        for length in [*lengths[-3:], *rng.choice(lengths, 25).tolist()]:
            tile = tile_for(length, is_strided, is_strided, itemsize, workgroup_bytes, False)
            assert tile.threads <= 256
            assert all(tile.lines * stage.pitch * itemsize // 2 <= workgroup_bytes for stage in tile.stages)


@pytest.mark.parametrize("name", ["fft", "rfft", "irfft"])
@pytest.mark.parametrize("shape", [(7, 37, 1), (3, 37, 7), (2, 37, 2)])
def test_lines_go_in_batches_if_their_convolution_outgrows_a_buffer(webgpu, name, shape):
    x = signal(name, shape)
    with webgpu.overriding(binding_bytes=x.size * 8 + 512):
        check(name, x, 37, 1)


@pytest.mark.parametrize(
    "view",
    [
        lambda x: x.T,
        lambda x: x[::-1, 1::2],
        lambda x: x[:, :, 1:7],
        lambda x: x.swapaxes(0, 1)[..., ::-1],
        lambda x: x[1, :, 3:4],
    ],
)
def test_any_view_gives_the_transform_of_its_elements(view):
    for name in ("fft", "rfft", "irfft"):
        for axis in (0, 1, -1):
            check(name, signal(name, (4, 6, 8)), 6, axis, view=view)


def test_real_pairs_are_read_from_rows_that_start_anywhere():
    with forced("tiled"):
        check("rfft", signal("rfft", (3, 19)), view=lambda x: x[:, 1:17])


def test_a_broadcast_is_transformed_along_either_axis():
    row = signal("fft", (6,))
    x = gt.broadcast_to(gt.asarray(row), (4, 6))
    assert_close(gt.fft.fft2(x), np.fft.fft2(np.broadcast_to(row.astype("c16"), (4, 6))))


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int32", "int64", "float16", "float32"])
def test_any_real_dtype_is_promoted_as_beside_a_complex_number(dtype):
    x = gt.asarray((np.arange(10) % 3).astype(dtype))
    for name in ONE_AXIS:
        got = getattr(gt.fft, name)(x)
        assert gt.finfo(got.dtype).dtype == gt.finfo(gt.result_type(x, 1j)).dtype
        assert_close(got, getattr(np.fft, name)(np.asarray(x, np.longdouble)))


def test_lists_and_numpy_arrays_of_any_layout_are_taken():
    x = signal("fft", (4, 6))
    want = np.asarray(gt.fft.fft(gt.asarray(x)))
    for given in (x.tolist(), np.asfortranarray(x), x.astype(">c8")):
        assert_same_bits(gt.fft.fft(given, np.int64(6), np.int8(-1)), want)


def test_a_tone_leaks_only_rounding_into_other_frequencies():
    n = 2**14
    spectrum = np.asarray(gt.fft.fft(gt.asarray(np.exp(2j * np.pi * 4321 * np.arange(n) / n).astype("c8"))))
    spectrum[4321] -= n
    assert np.abs(spectrum).max() < 2 * n * np.finfo("f4").eps


@pytest.mark.parametrize("n", [12, 15, 37, 74])
def test_the_ends_of_a_real_spectrum_are_real(n):
    ends = [0] if n % 2 else [0, -1]
    spectrum = np.asarray(gt.fft.rfft(gt.asarray(signal("rfft", (3, n)))))
    assert not spectrum[:, ends].imag.any()
    spoiled = spectrum.copy()
    spoiled.imag[:, ends] = np.nan
    assert_equal(gt.fft.irfft(gt.asarray(spoiled), n), np.asarray(gt.fft.irfft(gt.asarray(spectrum), n)))


@pytest.mark.parametrize(("name", "shape"), [("fft", (7, 330)), ("ifft", (3, 61)), ("rfft", (19, 256))])
@pytest.mark.parametrize("variant", ["direct", "tiled"])
def test_nan_fills_its_own_line_and_no_other(name, shape, variant):
    x = signal(name, shape)
    x[1, 5] = np.nan
    with forced(variant):
        got = np.asarray(getattr(gt.fft, name)(gt.asarray(x)))
    assert np.isnan(got[1]).all()
    assert_close(
        np.delete(got, 1, 0), getattr(np.fft, name)(np.delete(x, 1, 0).astype(np.result_type(x, "f8")))
    )


def test_empty_arrays_have_empty_or_zero_transforms():
    assert_equal(gt.fft.rfft(gt.zeros((0, 6))), np.zeros((0, 4), "c8"))
    assert_equal(gt.fft.fft(gt.zeros((2, 0)), 3), np.zeros((2, 3), "c8"))
    assert_equal(gt.fft.irfft2(gt.zeros((0, 3, 4), "complex64")), np.zeros((0, 3, 6), "f4"))
    assert_equal(gt.fft.fftn(gt.asarray(2.0)), np.array(2, "c8"))


def test_a_transform_takes_what_follows_into_its_store(webgpu):
    host = signal("fft", (300, 64))
    x, gains = gt.asarray(host), gt.asarray(host[0])
    with counting() as added:
        filtered = gt.fft.fft(x) * gains
        gt.evaluate(filtered)
    assert (added.dispatches, added.readbacks) == (1, 0)
    assert_close(filtered, np.fft.fft(host.astype("c16")) * host[0])


def test_a_convolution_leaves_room_for_a_tail_that_fills_the_bindings(webgpu):
    host = signal("fft", (10, 37))
    rows = [gt.asarray(row) for row in host]
    with webgpu.overriding(storage_bindings=8):
        got = np.asarray(sum(rows[1:], gt.fft.fft(rows[0])))
    assert_close(got, np.fft.fft(host[0].astype("c16")) + host[1:].sum(0, "c16"))


def test_a_packed_result_can_follow_a_transform():
    x = signal("irfft", (5, 8))
    assert_equal(gt.fft.irfft(gt.asarray(x)) > 0, np.fft.irfft(x) > 0)


def test_a_new_small_length_compiles_nothing(webgpu):
    for n in (12, 37):
        gt.evaluate(gt.fft.fft(gt.asarray(signal("fft", (n,)))))
    with counting() as added:
        for n in (7, 100, 101, 4096):
            gt.evaluate(gt.fft.fft(gt.asarray(signal("fft", (n,)))))
    assert added.compiles == 0


@pytest.mark.parametrize("precision", PRECISIONS)
@pytest.mark.parametrize("name", ["fftfreq", "rfftfreq"])
def test_frequencies_are_numpys(name, precision):
    for n, d in [(1, 1), (8, 0.1), (9, np.float32(-2)), (1001, 1 / 44100)]:
        got = getattr(gt.fft, name)(n, d, dtype=precision)
        assert got.dtype == precision
        np.testing.assert_allclose(
            got.numpy(), getattr(np.fft, name)(n, float(d)), 2 * np.finfo(precision).eps
        )


@pytest.mark.parametrize("name", ["fftshift", "ifftshift"])
@pytest.mark.parametrize("axes", [None, 1, (-1, 0), ()])
def test_shifts_are_numpys(name, axes):
    x = np.arange(60, dtype="f4").reshape(3, 4, 5)
    assert_equal(
        getattr(gt.fft, name)(gt.asarray(x), axes), x if axes == () else getattr(np.fft, name)(x, axes)
    )


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x: gt.fft.fft(x, 0), ValueError, "fft: .* length of 0 for axis 1"),
        (lambda x: gt.fft.fft(x, 4.0), TypeError, "fft: n takes integers"),
        (lambda x: gt.fft.ifft(x, axis=2), np.exceptions.AxisError, "ifft: axis 2"),
        (lambda x: gt.fft.fft(x[0, 0]), np.exceptions.AxisError, "fft: axis -1"),
        (lambda x: gt.fft.irfft(x[:, :1]), ValueError, "irfft: .* length of 0"),
        (lambda x: gt.fft.rfft(x * 1j), TypeError, "rfft: takes a real array, got complex64"),
        (lambda x: gt.fft.hfft(x, norm="unit"), ValueError, "hfft: norm must be .* got 'unit'"),
        (lambda x: gt.fft.fftn(x, (2, 2), (0,)), ValueError, "fftn: s takes one length for each"),
        (lambda x: gt.fft.rfftn(x, axes=()), ValueError, "rfftn: takes at least one axis"),
        (lambda x: gt.fft.fft2(x[0]), np.exceptions.AxisError, "fft2: axis -2"),
        (lambda x: gt.fft.fftfreq(0), ValueError, "fftfreq: n must be at least 1"),
        (lambda x: gt.fft.fftfreq(4, "1"), TypeError, "fftfreq: d takes a real number"),
        (lambda x: gt.fft.rfftfreq(4, dtype=int), TypeError, "rfftfreq: dtype must be real floating"),
    ],
)
def test_bad_arguments_raise_at_the_call(call, error, message):
    with pytest.raises(error, match=message):
        call(gt.ones((3, 4)))
