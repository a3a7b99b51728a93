"""Creation functions, and the functions that tell of dtypes and devices."""

import math

import numpy as np
import pytest
from helpers import assert_equal, assert_same_as_numpy, assert_same_bits, counting, device_dtypes, random_bits

import gputensor as gt


def assert_rounded_once(got, exact):
    """Within half a unit in the last place of `exact`, and a hair for the error before the rounding."""
    got = np.asarray(got)
    assert got.shape == exact.shape
    assert np.all(np.abs(got - exact) <= 0.52 * np.spacing(np.abs(exact).astype(got.dtype)).astype("float64"))


@pytest.mark.parametrize(
    ("bounds", "dtype"),
    [
        ((5,), "int64"), ((0,), "int64"), ((3, -8, -2), "int64"), ((5, 2), "int8"), ((250, 262), "uint8"),
        ((2**32 - 2, 2**32 + 2), "int64"), ((-(2**63), 2**63 - 1, 2**62), "int64"),
        ((2**63, 2**63 + 3), "uint64"), ((2**64 - 1, 0, -(2**62)), "uint64"), ((0, 5, 2**70), "int64"),
        ((2**24 - 2, 2**24 + 9), "float32"), ((70_001,), "int32"), ((3,), "complex64"), ((2,), "bool"),
    ],
    ids=str,
)  # fmt: skip
def test_arange_of_integers_is_exact(bounds, dtype):
    values = np.array([value % 2**64 for value in range(*bounds)], "uint64")
    assert_equal(gt.arange(*bounds, dtype=dtype), values.astype(dtype))


@pytest.mark.parametrize(
    "bounds",
    [
        (0, 1, 0.1),
        (-1, 1, 1e-5),
        (1e6, 1e6 + 1, 0.01),
        (3e38, -3e38, -7e36),
        (1e-30, 1e-29, 3e-31),
        (0, 2**70, 2**66),
    ],
    ids=str,
)
def test_arange_of_floats_is_rounded_once(bounds):
    start, _, step = map(float, bounds)
    exact = start + np.arange(len(np.arange(*map(float, bounds)))) * step
    assert_rounded_once(gt.arange(*bounds, dtype="float32"), exact)


def test_arange_has_the_default_dtypes_and_numpys_way_with_fractions():
    assert (gt.arange(3).dtype, gt.arange(3.0).dtype, gt.arange(np.int8(3)).dtype) == (
        "int64",
        "float32",
        "int64",
    )
    assert_equal(gt.arange(-3, 3, 1.5, "int32"), np.arange(-3, 3, 1.5, "int32"))


@pytest.mark.parametrize("dtype", device_dtypes("f"))
@pytest.mark.parametrize("endpoint", [True, False])
def test_linspace_is_rounded_once_and_has_its_ends_exactly(dtype, endpoint):
    for start, stop, num in [(0, 1, 7), (-1, 1, 99), (6e4, 1e-3, 70_001), (2, 2, 3), (1, 5, 1), (1, 5, 0)]:
        got, exact = (
            gt.linspace(start, stop, num, endpoint, dtype=dtype),
            np.linspace(start, stop, num, endpoint),
        )
        assert got.dtype == dtype
        assert_rounded_once(got, exact)


def test_linspace_spans_the_whole_range_of_a_dtype():
    for dtype in device_dtypes("f"):
        top = gt.finfo(dtype).max
        assert gt.linspace(-top, top, 5, dtype=dtype).tolist() == pytest.approx(
            [-top, -top / 2, 0, top / 2, top], rel=1e-15
        )


def test_linspace_gives_complex_numbers_and_floored_integers():
    assert_equal(gt.linspace(1 - 2j, 3 + 2j, 5), np.linspace(1 - 2j, 3 + 2j, 5, dtype="complex64"))
    for bounds in [(0, 20, 7), (-10, 10, 7), (0, 2**40 + 1, 5)]:
        assert_equal(gt.linspace(*bounds, dtype="int64"), np.linspace(*bounds, dtype="int64"))


@pytest.mark.parametrize(
    ("shape", "k"), [((3,), 0), ((40, 33), -2), ((2, 5), 3), ((2, 2), 2**40), ((0, 3), 0)], ids=str
)
def test_eye_matches_numpy(shape, k):
    assert_equal(gt.eye(*shape, k=k), np.eye(*shape, k=k, dtype="float32"))


@pytest.mark.parametrize("dtype", ["bool", "float32", "int64"])
def test_triangles_keep_every_bit_of_what_they_keep(dtype):
    values = random_bits(np.random.default_rng(0), (2, 19, 17), dtype)
    for k in (-30, -1, 0, 2, 30):
        assert_same_bits(gt.tril(gt.asarray(values).mT, k), np.tril(values.mT, k))
        assert_same_bits(gt.triu(gt.asarray(values).mT, k=k), np.triu(values.mT, k))


@pytest.mark.parametrize("indexing", ["xy", "ij"])
@pytest.mark.parametrize("count", [0, 1, 3])
def test_meshgrid_gives_arrays_that_can_be_written(indexing, count):
    def program(xp):
        vectors = [xp.asarray(np.arange(n, dtype="int32")) for n in (2, 3, 4)[:count]]
        grids = xp.meshgrid(*vectors, indexing=indexing)
        for grid in grids:
            grid[0] = -1
        return *grids, *vectors

    assert_same_as_numpy(program)


@pytest.mark.parametrize("dtype", device_dtypes())
def test_the_like_family_takes_shape_and_dtype_from_its_argument(dtype):
    x = gt.empty((2, 3), dtype)
    assert_equal(gt.ones_like(x.T), np.ones((3, 2), dtype))
    assert_equal(gt.zeros_like(x[:0], shape=(0, 2)), np.zeros((0, 2), dtype))
    assert_equal(gt.full_like(x[0, 0], 2.5, "float32"), np.float32(2.5))
    assert (gt.empty_like(x).shape, gt.empty_like(x).dtype) == ((2, 3), dtype)


def test_the_like_family_stays_on_the_device_of_its_argument():
    assert gt.ones_like(gt.zeros(2, device="cpu")).device.name == "cpu"


def test_arrays_of_ours_become_a_new_array_without_a_readback():
    x = gt.asarray(np.int32([1, 2]))
    with counting() as counts:
        nested, full = gt.asarray([[x, x], [x[::-1], x]]), gt.full((2, 2), x)
    assert counts.readbacks == 0
    assert (nested.tolist(), full.tolist()) == ([[[1, 2], [1, 2]], [[2, 1], [1, 2]]], [[1, 2], [1, 2]])


def test_a_list_of_integers_is_never_rounded():
    assert_equal(gt.asarray([[np.int64(2**40 + 1)], [np.uint64(1)]]), np.int64([[2**40 + 1], [1]]))
    assert_equal(gt.asarray([2**63 + 1, np.int8(1)]), np.uint64([2**63 + 1, 1]))
    assert gt.asarray([1, 0.5]).dtype == gt.asarray([]).dtype == "float32"


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: gt.asarray([2**63 + 1, -1]), OverflowError, "no integer dtype holds both"),
        (lambda: gt.arange(2**63, 2**63 + 3), OverflowError, "does not fit int64"),
        (lambda: gt.arange(0, 1, 0), ValueError, "step not 0"),
        (lambda: gt.arange(math.inf), ValueError, "finite"),
        (lambda: gt.arange(2**40), MemoryError, "at most"),
        (lambda: gt.arange("3"), TypeError, "takes a number"),
        (lambda: gt.linspace(0, 1, -1), ValueError, "num cannot be negative"),
        (lambda: gt.linspace(0, 1j, 3, dtype="float32"), TypeError, "complex dtype"),
        (lambda: gt.tril(gt.zeros(3)), ValueError, "tril: takes a matrix"),
        (lambda: gt.meshgrid(indexing="yx"), ValueError, "one of 'xy', 'ij'"),
        (lambda: gt.finfo("int8"), ValueError, "iinfo is for integers"),
        (lambda: gt.iinfo("bool"), ValueError, "integer dtype"),
        (lambda: gt.isdtype(gt.int8, "integer"), ValueError, "'integral'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_arguments_say_what_is_wrong(call, error, message):
    with pytest.raises(error, match=message):
        call()


@pytest.mark.parametrize(
    ("name", "arguments", "error"),
    [
        ("zeros", (-1,), ValueError),
        ("ones_like", ([1], "nope"), TypeError),
        ("astype", ([1], "nope"), TypeError),
        ("asarray", ([300], "uint8"), OverflowError),
        ("full", (2, 300, "uint8"), OverflowError),
    ],
)
def test_an_error_names_the_function_that_was_called(name, arguments, error):
    with pytest.raises(error, match=f"^{name}: "):
        getattr(gt, name)(*arguments)


def test_result_type_is_the_dtype_that_an_op_gives():
    arrays = [gt.zeros(0, dtype) for dtype in device_dtypes()]
    for x in arrays:
        for other in (*arrays, True, 1, 1.0, 1j):
            assert gt.result_type(x, other) == gt.result_type(other, x.dtype) == (x + other).dtype


def test_can_cast_allows_what_numpy_calls_safe():
    for source in device_dtypes():
        for target in device_dtypes():
            assert gt.can_cast(gt.zeros(0, source), target) == np.can_cast(source, target)


def test_limits_are_numpys_as_python_numbers():
    for dtype in device_dtypes("iufc"):
        name = "iinfo" if np.dtype(dtype).kind in "iu" else "finfo"
        got, want = getattr(gt, name)(gt.zeros(0, dtype)), getattr(np, name)(dtype)
        for field in ("bits", "max", "min", *("eps", "smallest_normal") * (name == "finfo")):
            assert getattr(got, field) == getattr(want, field)
            assert type(getattr(got, field)) in (int, float)
        assert got.dtype == want.dtype


def test_isdtype_agrees_with_numpy():
    for kind in ("bool", "signed integer", "integral", "numeric", ("real floating", np.uint8), np.complex64):
        for dtype in map(np.dtype, device_dtypes()):
            assert gt.isdtype(dtype, kind) == np.isdtype(dtype, kind)


def test_inspection_tells_the_truth_about_the_device(device):
    info = gt.__array_namespace_info__()
    assert info.default_device() is gt.zeros(1).device is device
    assert set(info.dtypes()) == set(device_dtypes()) - {"float16"}
    assert list(info.dtypes(device="cpu", kind="real floating")) == ["float32", "float64"]
    assert list(info.default_dtypes().values())[:3] == [gt.asarray(value).dtype for value in (0.0, 0j, 0)]
    assert gt.zeros((1,) * info.capabilities()["max dimensions"]).size == 1


def test_python_numbers_in_a_list_are_not_narrowed_by_arrays_beside_them():
    assert_equal(gt.asarray([gt.ones((), "uint8"), 300, -1]), np.int64([1, 300, -1]))
    assert_equal(gt.asarray([gt.ones((), "float16"), 0.1, 70_000]), np.float32([1, 0.1, 70_000]))


def test_linspace_between_computed_bounds_keeps_their_precision_and_does_not_wait():
    x = gt.asarray([3, 1, 2], device_dtypes("f")[-1])
    with counting() as added:
        line = gt.linspace(x.min(), x.max(), 5)
    assert added.readbacks == 0
    assert_equal(line, np.linspace(1, 3, 5, dtype=x.dtype))
