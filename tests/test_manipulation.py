"""Functions that reshape, join and repeat arrays."""

import numpy as np
import pytest
from helpers import assert_equal, assert_same_as_numpy, assert_same_bits, counting, device_dtypes, random_bits

import gputensor as gt

VIEWS = {
    "expand_dims": lambda xp, x: xp.expand_dims(x, (0, -1)),
    "squeeze": lambda xp, x: xp.squeeze(x[:1, :, :1], -1),
    "squeeze all": lambda xp, x: xp.squeeze(x[:1, :, :1]),
    "flip": lambda xp, x: xp.flip(x, (0, 2)),
    "flip all": lambda xp, x: xp.flip(x),
    "moveaxis": lambda xp, x: xp.moveaxis(x, (0, -1), (1, 0)),
    "swapaxes": lambda xp, x: xp.swapaxes(x, 0, -1),
    "unstack": lambda xp, x: xp.unstack(x, axis=-1)[1],
    "broadcast_arrays": lambda xp, x: xp.broadcast_arrays(x, x[:, :1])[0],
}
COPIES = {
    "concat": lambda xp, x: xp.concat([x, x[:, :0], x[:, ::-2]], 1),
    "concat flat": lambda xp, x: xp.concat([x, x[0]], axis=None),
    "concat one": lambda xp, x: xp.concat([x]),
    "stack": lambda xp, x: xp.stack([x, x[::-1]], -1),
    "roll": lambda xp, x: xp.roll(x, (1, -7, 2), (0, 2, 0)),
    "roll one shift": lambda xp, x: xp.roll(x, 1, axis=(0, 1)),
    "roll flat": lambda xp, x: xp.roll(x, 11),
    "roll by nothing": lambda xp, x: xp.roll(x, 0, 0),
    "tile": lambda xp, x: xp.tile(x, (2, 1, 1, 3)),
    "tile last": lambda xp, x: xp.tile(x, 2),
    "tile no times": lambda xp, x: xp.tile(x, (0, 2)),
    "repeat": lambda xp, x: xp.repeat(x, 2, 1),
    "repeat flat": lambda xp, x: xp.repeat(x, 3),
    "repeat by list": lambda xp, x: xp.repeat(x, [2, 0, 0, 3], 2),
    "repeat by array": lambda xp, x: xp.repeat(x, xp.asarray([0, 1, 4]), axis=0),
    "repeat by one": lambda xp, x: xp.repeat(x, xp.asarray([2]), axis=0),
    "repeat by zeros": lambda xp, x: xp.repeat(x, xp.asarray([0, 0, 0]), axis=0),
}


@pytest.mark.parametrize("name", [*VIEWS, *COPIES])
@pytest.mark.parametrize("rows", [5, 0])
def test_values_and_aliasing_match_numpy(name, rows):
    def program(xp):
        base = xp.asarray(np.arange(120, dtype="int32").reshape(4, 5, 6))
        result = {**VIEWS, **COPIES}[name](xp, base.T[::2, :rows])
        before = result.copy()
        result[...] = -1
        return before, base

    assert_same_as_numpy(program)


def test_0d_arrays_are_joined_and_repeated():
    def program(xp):
        x = xp.asarray(np.int32(3))
        return xp.stack([x, x]), xp.tile(x, ()), xp.tile(x, 2), xp.repeat(x, 2), xp.roll(x, 1), xp.flip(x)

    assert_same_as_numpy(program)


@pytest.mark.parametrize("dtype", device_dtypes())
def test_any_bits_are_joined_at_any_byte_offset(rng, dtype):
    for sizes in ((1, 2), (7, 3)):
        parts = [random_bits(rng, size, dtype) for size in sizes]
        assert_same_bits(gt.concat([gt.asarray(part) for part in parts]), np.concatenate(parts))


@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_large_and_small_arrays_are_joined_together(rng, dtype):
    parts = [random_bits(rng, (3, size), dtype) for size in (5, 40_001, 2, 30_000)]
    assert_same_bits(gt.concat(parts, 1), np.concatenate(parts, 1))
    assert_same_bits(gt.concat(parts[1::2], 1), np.concatenate(parts[1::2], 1))


@pytest.mark.parametrize(("dtype", "widths"), [("uint8", (701, 2, 0, 64)), ("int64", (1, 3))])
def test_large_parts_that_share_words_or_sectors_are_joined_in_one_pass(rng, dtype, widths):
    rows = 2**17 // max(widths) + 1
    parts = [random_bits(rng, (rows, width), dtype) for width in widths]
    arrays = [gt.asarray(part) for part in parts]
    with counting() as counts:
        got = gt.concat([arrays[0][::-1, ::-1], *arrays[1:]], 1).numpy()
    assert counts.dispatches <= 1
    assert_same_bits(got, np.concatenate([parts[0][::-1, ::-1], *parts[1:]], 1))


@pytest.mark.parametrize("widths", [(6, 130), (4, 24, 8), (16, 48)], ids=str)
@pytest.mark.parametrize("offset", [0, 2, 3])
def test_narrow_parts_are_joined_in_runs_as_long_as_their_alignment_allows(rng, widths, offset):
    parts = [random_bits(rng, (3001, 16 + width), "uint8") for width in widths]
    key = np.s_[::-1, offset : offset - 16]
    got = gt.concat([gt.asarray(part)[key] for part in parts], 1)
    assert_same_bits(got, np.concatenate([part[key] for part in parts], 1))


@pytest.mark.parametrize("dtype", ["uint8", "float16"])
def test_transposed_parts_that_share_words_are_joined_without_atomics(rng, dtype):
    parts = [random_bits(rng, (301, 223), dtype) for _ in range(3)]
    arrays = [gt.asarray(part) for part in parts]
    joined = gt.stack([arrays[0].T, arrays[1].reshape(223, 301), arrays[2][::-1].T], -1)
    assert "Assign" not in str(gt.explain(joined))
    assert_same_bits(joined, np.stack([parts[0].T, parts[1].reshape(223, 301), parts[2][::-1].T], -1))


@pytest.mark.parametrize(("dtype", "shape"), [("uint8", (130, 160)), ("int64", (2, 3))])
def test_the_rolls_of_a_periodic_stencil_fuse_into_it(webgpu, rng, dtype, shape):
    def stencil(xp, x):
        return xp.roll(x, 1, 0) + xp.roll(x, -16, 1) - xp.roll(x[::-1], 1, 1) + xp.roll(x, 7)

    values = random_bits(rng, shape, dtype)
    x = gt.asarray(values)
    with counting() as counts:
        assert_equal(stencil(gt, x), stencil(np, values))
    assert counts.dispatches <= 1
    assert_equal(stencil(gt, x * 3), stencil(np, values * 3))
    assert_equal(stencil(gt, (x * 3)[1:, 1:]), stencil(np, (values * 3)[1:, 1:]))
    x[...] = gt.roll(x, (1, 1), (0, 1))
    x[1:] = gt.roll(x[1:], 1, 1)
    values = np.roll(values, (1, 1), (0, 1))
    values[1:] = np.roll(values[1:], 1, 1)
    assert_equal(x, values)


def test_many_arrays_are_joined_in_few_dispatches(rng):
    parts = [rng.random((2, 1 + number % 3), "float32") for number in range(70)]
    with counting() as counts:
        assert_equal(gt.concat(parts, axis=1), np.concatenate(parts, axis=1))
    assert counts.dispatches <= 10


@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("dtype", ["uint8", "float32", "int64"])
def test_large_stored_parts_in_whole_vectors_are_joined_in_one_pass(rng, dtype, axis):
    # As int64, the second is held in one word.
    parts = [random_bits(rng, (301, 240), dtype), rng.integers(0, 99, (301, 240)).astype(dtype)]
    x, y = map(gt.asarray, parts)
    with counting() as counts:
        got = gt.concat([x, y, x], axis).numpy()
    assert counts.dispatches <= 1
    assert_same_bits(got, np.concatenate([*parts, parts[0]], axis))


def test_large_parts_are_computed_straight_into_their_places(webgpu, rng):
    values = rng.random(2**17, "float32")
    x = gt.asarray(values)
    with counting() as counts:
        joined = gt.concat([x + 1, x * 2])
        assert_equal(joined, np.concatenate([values + 1, values * 2]))
    assert counts.dispatches == 2


def test_joined_dtypes_promote():
    parts = [np.int8([-1]), np.uint8([255]), np.array([True]), np.int64([2**40])]
    assert_equal(gt.concat(parts[:3]), np.concatenate(parts[:3]))
    assert_equal(gt.stack(parts), np.stack(parts))


def test_moving_keeps_one_word_integers(webgpu):
    x = gt.asarray([[1, 2], [3, 4]])
    moved = (
        gt.concat([x, x]),
        gt.roll(x, 1),
        gt.tile(x, 2),
        gt.repeat(x, [1, 2], 0),
        gt.tril(x),
        gt.arange(3, 9, 2),
    )
    assert {array.storage for array in moved} == {"uint32"}
    assert gt.concat([x[0], gt.asarray([-1])]).tolist() == [1, 2, -1]


@pytest.mark.parametrize("size", [2, 2**17])
def test_a_void_part_voids_what_it_is_joined_into(webgpu, size):
    x = gt.zeros(size)
    joined = gt.concat([x, x[gt.full(size, size)]])
    for _ in range(2):
        with pytest.raises(IndexError):
            joined.numpy()


def test_repeat_reads_back_only_a_total_that_is_on_the_device(webgpu, rng):
    counts, values = rng.integers(4, size=70_001), rng.random(70_001, "float32")
    for given, readbacks in ((gt.asarray(counts), 1), (counts, 0)):
        with counting() as used:
            repeated = gt.repeat(gt.asarray(values), given)
        assert used.readbacks == readbacks
        assert_equal(repeated, np.repeat(values, counts))


def test_broadcast_shapes_matches_numpy():
    for shapes in ([], [(2, 1), (3,), ()], [(0,), (1, 1)], [3, (2, 1)]):
        assert gt.broadcast_shapes(*shapes) == np.broadcast_shapes(*shapes)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x: gt.concat([]), ValueError, "at least one"),
        (lambda x: gt.concat([x, x.T]), ValueError, r"array 1 has \(3, 2\)"),
        (lambda x: gt.concat([x, x[0]], 1), ValueError, r"array 1 has \(3,\)"),
        (lambda x: gt.stack([x, x[:1]]), ValueError, "must be equal"),
        (lambda x: gt.squeeze(x, 0), ValueError, "only axes of size 1"),
        (lambda x: gt.expand_dims(x, 3), IndexError, "axis 3"),
        (lambda x: gt.moveaxis(x, 0, (0, 1)), ValueError, "as many"),
        (lambda x: gt.roll(x, (1, 2, 3), (0, 1)), ValueError, "one for each axis"),
        (lambda x: gt.tile(x, -1), ValueError, "negative"),
        (lambda x: gt.repeat(x, -1), ValueError, "at least 0"),
        (lambda x: gt.repeat(x, gt.asarray([3, -1]), 0), ValueError, "at least 0"),
        (lambda x: gt.repeat(x, [1, 2], 1), ValueError, "each of 3"),
        (lambda x: gt.repeat(x, 1.5), TypeError, "integers"),
        (lambda x: gt.broadcast_arrays(x, x.T), ValueError, "do not broadcast"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_arguments_say_what_is_wrong(call, error, message):
    with pytest.raises(error, match=message):
        call(gt.zeros((2, 3)))


@pytest.mark.parametrize("join", [gt.concat, gt.stack])
def test_joining_does_not_cut_floats_to_an_integer_dtype(join):
    with pytest.raises(TypeError, match="cannot cast float32 to int32"):
        join([gt.ones(1, "int8"), gt.full(1, 1.5)], dtype="int32")
    assert join([gt.ones(1, "int64"), [2]], dtype="int8").ravel().tolist() == [1, 2]


@pytest.mark.parametrize("dtype", ["uint8", "float16", "float32", "int64"])
@pytest.mark.parametrize("widths", [2, (1, 0), ((0, 0), (16, 32)), ((300, 1), (0, 0))], ids=str)
def test_a_constant_border_takes_one_pass_and_keeps_every_bit(webgpu, rng, dtype, widths):
    values = random_bits(rng, (144, 160), dtype)
    x = gt.asarray(values)
    for view in (lambda x: x, lambda x: x.T, lambda x: x[::-1, 3:], lambda x: x[:1]):
        with counting() as counts:
            got = gt.pad(view(x), widths, constant_values=7).numpy()
        assert_same_bits(got, np.pad(view(values), widths, constant_values=7))
        assert counts.dispatches == 1


def test_a_border_fuses_into_its_reader_and_may_surround_a_pending_array(rng):
    values = rng.integers(1, 99, (150, 131), "int32")

    def program(xp):
        x = xp.asarray(values.copy())
        x[...] = xp.pad(x[:-2, 2:], 1)
        padded = xp.pad(x.T + 1, 3)
        return (
            x,
            padded[:-2, 1:] - padded[2:, :-1],
            xp.pad(x, 2).max(0),
            xp.pad(xp.pad(x * 2, 1), 2),
            xp.pad(x[:0], 1),
        )

    assert_same_as_numpy(program)


@pytest.mark.parametrize("dtype", ["uint8", "float32", "int64"])
@pytest.mark.parametrize("k", [0, 5, -5])
def test_a_diagonal_matrix_takes_one_pass(webgpu, rng, dtype, k):
    values = random_bits(rng, 300, dtype)
    x = gt.asarray(values)
    for part in (slice(None), slice(None, None, -2), slice(1)):
        with counting() as counts:
            got = gt.diag(x[part], k).numpy()
        assert_same_bits(got, np.diag(values[part], k))
        assert counts.dispatches == 1
    assert_same_bits(gt.diag(gt.flip(x).copy(), k), np.diag(values[::-1], k))
