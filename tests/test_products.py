"""matmul, tensordot, vecdot and matrix_transpose."""

import numpy as np
import pytest
from helpers import assert_equal, counting, device_dtypes, random_bits, whole_numbers

import gputensor as gt
from gputensor._kernels import gemm


def operand(rng, shape, dtype):
    kind = np.dtype(dtype).kind
    if kind in "biu":
        return random_bits(rng, shape, dtype)
    values = whole_numbers(rng, shape, dtype)
    return values + 1j * whole_numbers(rng, shape, dtype) if kind == "c" else values


def exact_product(a, b):
    """NumPy sums float16 exactly only if told to."""
    return np.matmul(a, b, dtype="float32" if a.dtype == "float16" else None).astype(a.dtype)


@pytest.mark.parametrize("dtype", device_dtypes())
def test_matmul_is_exact_in_every_dtype(rng, dtype):
    a, b = operand(rng, (2, 19, 21), dtype), operand(rng, (2, 21, 10), dtype)
    assert_equal(gt.matmul(gt.asarray(a), gt.asarray(b)), exact_product(a, b))


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ((5,), (5,)),
        ((5,), (3, 5, 7)),
        ((2, 1, 9, 5), (5,)),
        ((2, 1, 9, 5), (3, 5, 11)),
        ((3, 9, 5), (1, 1, 5, 11)),
        ((40, 3, 3), (40, 3, 3)),
        ((9, 1), (1, 11)),
        ((0, 4), (4, 3)),
        ((3, 0), (0, 4)),
        ((0, 9, 5), (5, 11)),
        ((8, 70_001), (70_001, 9)),
    ],
)
def test_matmul_broadcasts_and_takes_vectors(left, right):
    rng = np.random.default_rng(1)
    a, b = whole_numbers(rng, left), whole_numbers(rng, right)
    assert_equal(gt.matmul(gt.asarray(a), b), np.asarray(a @ b))


@pytest.mark.parametrize("number", range(len(gemm._EFFICIENCY)))
def test_every_tile_reads_any_view_and_splits_the_depth(number, monkeypatch, webgpu):
    tile = list(gemm._EFFICIENCY)[number]
    if tile.workgroup_bytes(4) > webgpu.caps.workgroup_bytes:
        pytest.skip("this device never takes the tile")
    monkeypatch.setattr(
        "gputensor._kernels.matmul.choose_tiling", lambda *_: gemm.Tiling(tile, 1 + number % 3, 0)
    )
    views = [lambda x: x[:132, :40], lambda x: x[4:44, 8:140].T, lambda x: x[131::-1, 1:81:2]]
    left, right = views[number % 3], views[number // 3 % 3]
    x = whole_numbers(np.random.default_rng(number), (140, 140))
    with webgpu.overriding():
        on_device = gt.asarray(x)
        assert_equal(
            gt.matmul(left(on_device), right(on_device)[number % 2 :].T), left(x) @ right(x)[number % 2 :].T
        )


@pytest.mark.parametrize("dtype", ["int64", "uint64"])
@pytest.mark.parametrize("rows, depth, columns", [(70, 33, 45), (16, 3000, 20)])
def test_wide_integer_products_keep_all_64_bits(rng, dtype, rows, depth, columns):
    a, b = (rng.integers(0, 2**64, (depth, n), np.uint64).astype(dtype) for n in (rows, columns))
    assert_equal(gt.asarray(a).T @ gt.asarray(b), a.T @ b)
    assert_equal(gt.asarray(a % 7).T @ gt.asarray(b), (a % 7).T @ b)  # In one word.


def test_what_lies_beside_an_operand_does_not_reach_the_product():
    padded = np.full((20, 20), np.nan, "float32")
    padded[2:15, 3:12] = whole_numbers(np.random.default_rng(2), (13, 9))
    x, want = gt.asarray(padded)[2:15, 3:12], padded[2:15, 3:12]
    assert_equal(gt.matmul(x, x.T), want @ want.T)


def test_a_bias_and_an_activation_run_in_the_product(webgpu):
    rng = np.random.default_rng(3)
    a, b, bias = (whole_numbers(rng, shape) for shape in [(30, 20), (20, 12), (12,)])
    on_device = [gt.asarray(x) for x in (a, b, bias)]
    with counting() as added:
        assert_equal(gt.maximum(gt.matmul(*on_device[:2]) + on_device[2], 0), np.maximum(a @ b + bias, 0))
    assert added.dispatches == 1


def test_operands_of_two_dtypes_promote():
    a, b = np.arange(-6, 6, dtype="int8").reshape(3, 4), np.full((4, 2), 200, "uint8")
    assert_equal(gt.matmul(a, b), a @ b)


@pytest.mark.parametrize("axes", [0, 1, ((0, 2), (2, 0)), ([-1], [0]), (1, 1)])
def test_tensordot(axes):
    rng = np.random.default_rng(4)
    a, b = whole_numbers(rng, (3, 4, 5)), whole_numbers(rng, (5, 4, 3))
    assert_equal(gt.tensordot(gt.asarray(a), gt.asarray(b), axes), np.tensordot(a, b, axes))


@pytest.mark.parametrize("dtype", ["int16", "float32", "complex64"])
def test_vecdot_conjugates_its_first_operand(dtype):
    rng = np.random.default_rng(5)
    a, b = operand(rng, (2, 7, 1), dtype), operand(rng, (7, 3), dtype)
    assert_equal(gt.vecdot(gt.asarray(a), gt.asarray(b), axis=-2), np.vecdot(a, b, axis=-2))


def test_matrix_transpose_is_a_view():
    x = gt.zeros((2, 3, 4))
    gt.matrix_transpose(x)[1, 3, 0] = 5
    assert float(x[1, 0, 3]) == 5


@pytest.mark.parametrize(
    "call",
    [
        lambda x: gt.matmul(x, x),
        lambda x: gt.matmul(x[0, 0], x),
        lambda x: gt.matmul(gt.zeros((2, 1, 1)), gt.zeros((3, 1, 1))),
        lambda x: gt.tensordot(x, x, 1),
        lambda x: gt.tensordot(x, x, 3),
        lambda x: gt.vecdot(x, x[:, :1]),
        lambda x: gt.matrix_transpose(x[0]),
    ],
)
def test_shapes_that_do_not_fit_raise_at_the_call(call):
    with pytest.raises(ValueError, match=r"^(matmul|tensordot|vecdot|matrix_transpose): "):
        call(gt.zeros((2, 3)))
