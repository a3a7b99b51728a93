"""How much work a program becomes, by the counters, and that fusing it changes no bit."""

import time

import numpy as np
import pytest
from helpers import (
    assert_equal,
    assert_same_as_numpy,
    assert_same_bits,
    counting,
    device_dtypes,
    whole_numbers,
)

import gputensor as gt


def test_recording_runs_nothing(webgpu):
    x = gt.asarray(np.float32([1, 2, 3]))
    with counting() as added:
        x[1:] = (x * 2).sum()
    assert (added.dispatches, added.submits, added.compiles, added.readbacks) == (0, 0, 0, 0)
    assert_equal(x, np.float32([1, 12, 12]))


def test_many_kernels_share_one_submit(webgpu, rng):
    want = whole_numbers(rng, 37, "int32")
    x = gt.asarray(want)
    with counting() as added:
        for _ in range(25):
            x, want = (v.cumsum(dtype="int32") for v in (x, want))
        assert_equal(x, want)
    assert added.dispatches >= 25
    assert (added.submits, added.uploads, added.readbacks) == (1, 0, 1)


def test_twenty_elementwise_ops_are_one_dispatch(webgpu, rng):
    def chain(xp, x, y):
        for step in range(5):
            x = xp.maximum(x * 2 + y, -step) - 1
        return x

    x, y = whole_numbers(rng, (9, 13)), whole_numbers(rng, 13)
    arrays = gt.asarray(x), gt.asarray(y)
    with counting() as added:
        assert_equal(chain(gt, *arrays), chain(np, x, y))
    assert added.dispatches == 1


def test_views_and_casts_fuse_into_a_sum(webgpu, rng):
    def program(x):
        return (x.T[::-1, 1::2].astype("float32") * 3).sum(0)

    values = whole_numbers(rng, (9, 13), "int8")
    x = gt.asarray(values)
    with counting() as added:
        assert_equal(program(x), program(values))
    assert added.dispatches == 1


def test_a_value_that_is_still_held_is_stored_by_the_same_kernel(webgpu):
    x = gt.asarray(np.float32([1, 2, 3]))
    with counting() as added:
        held = x + 1
        assert_equal(held * 2, np.float32([4, 6, 8]))
        assert_equal(held, np.float32([2, 3, 4]))
    assert added.dispatches == 1


def test_a_result_dropped_before_any_read_never_runs(webgpu):
    x = gt.asarray(np.float32([1, 2, 3]))
    with counting() as added:
        (x + 1).sum()
        gt.synchronize()
    assert added.dispatches == 0


def test_evaluated_work_runs_although_its_array_is_dropped(webgpu):
    x = gt.asarray(np.float32([1, 2, 3]))
    with counting() as added:
        for step in range(40):
            gt.evaluate(x + step)
    assert added.dispatches == 40
    assert added.submits >= 1
    assert added.readbacks == 0


def test_a_burst_of_small_evaluations_shares_few_submits(webgpu, monkeypatch):
    monkeypatch.setattr("gputensor._engine.pacer._PAUSE_SECONDS", 1.0)
    x = gt.asarray(np.float32([1, 2, 3]))
    (x + 1).numpy()
    with counting() as added:
        for step in range(100):
            gt.evaluate(x + step)
    assert 2 <= added.submits <= 5


def test_evaluated_work_reaches_the_driver_with_no_further_call(webgpu):
    x = gt.asarray(np.float32([1, 2, 3]))
    for step in range(11):
        gt.evaluate(x + step)
    deadline = time.monotonic() + 20
    while webgpu._stream._encoder is not None:  # `stats` would itself submit it.
        assert time.monotonic() < deadline
        time.sleep(0.005)


def test_new_lengths_and_scalars_reuse_their_kernels(webgpu, rng):
    lengths = [*range(1, 101), *rng.choice(np.arange(101, 200_000), 100, replace=False)]
    values = whole_numbers(rng, max(lengths))
    with counting() as added:
        for scalar, length in enumerate(lengths):
            x = values[:length]
            got = gt.minimum(gt.asarray(x) * scalar - 0.5, scalar)
            assert_equal(got, np.minimum(x * scalar - 0.5, scalar))
    assert 1 <= added.compiles <= 4


CANCELLING = {
    "a product is rounded before it is added": lambda step, a, b, c: step(a * b) + c,
    "a sum is rounded before it is undone": lambda step, a, b, c: step(a + step(b * 4096)) - step(b * 4096),
    "factors keep their order": lambda step, a, b, c: step(step(a * 1.1) * b) * 0.7,
    "a quotient is not a product": lambda step, a, b, c: step(a / 3) + step(step(c / b) / b),
    "a narrowing cast rounds": lambda step, a, b, c: step(step(a.astype("float16")).astype(a.dtype)) - a,
}


@pytest.mark.parametrize("dtype", device_dtypes("f"))
def test_fused_bits_equal_unfused_bits(rng, dtype):
    def stored(x):
        gt.evaluate(x)
        return x

    a, b = rng.uniform(0.5, 2, (2, 1001)).astype(dtype)
    arrays = [gt.asarray(x) for x in (a, b, -a * b)]
    for promise, program in CANCELLING.items():
        fused = program(lambda x: x, *arrays).numpy()
        assert fused.tobytes() == program(stored, *arrays).numpy().tobytes(), promise


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int16", "uint16", "float16"])
def test_a_narrow_dtype_wraps_or_rounds_after_every_fused_op(rng, dtype):
    def program(xp, x):
        return (xp.maximum(x * x * 37, 100) + x).astype("float32")

    x = rng.uniform(1, 30 if dtype == "float16" else 127, 203).astype(dtype)
    assert_same_bits(program(gt, gt.asarray(x)), program(np, x))


def test_an_expression_may_have_more_inputs_than_a_kernel_has_bindings(rng):
    values = whole_numbers(rng, (70, 11))
    assert_equal(sum(gt.asarray(row) for row in values), values.sum(0))


def test_an_expression_may_have_more_held_values_than_a_kernel_has_bindings():
    held = [gt.asarray(np.int32([0, 100]))]
    for _ in range(30):
        held.append(held[-1] + 1)
    for step in reversed(range(31)):
        assert_equal(held[step], np.int32([step, 100 + step]))


def test_an_expression_may_have_more_parameters_than_fit_in_immediates(rng):
    def program(x):
        for step in range(40):
            x = x + (step << 40 | step) * (-1) ** step  # Eight bytes each.
        return x

    values = whole_numbers(rng, 11, "int64")
    assert_equal(program(gt.asarray(values)), program(values))


def test_a_stencil_may_read_many_views_of_one_array(rng):
    def box_sum(x):
        return sum(x[i : i + 9, j : j + 7] for i, j in np.ndindex(6, 6))

    values = whole_numbers(rng, (14, 12))
    assert_equal(box_sum(gt.asarray(values)), box_sum(values))


def test_a_value_read_twice_at_every_step_is_not_computed_exponentially_often():
    x = gt.asarray(np.uint64([1, 3]))
    with counting() as added:
        for _ in range(60):
            x = x + x
        assert_equal(x, np.uint64([2**60, 3 * 2**60]))
    assert added.dispatches <= 60


def test_a_value_close_to_a_stored_one_is_computed_again_rather_than_stored(webgpu):
    def softmax(x):
        weights = gt.exp(x - x.max(0))
        return weights / weights.sum(0)

    x = gt.asarray(np.zeros((512, 64), "float32"))
    with counting() as added:
        assert_equal(softmax(x), np.full((512, 64), 1 / 512, "float32"))
    assert added.dispatches == 3


def test_the_variables_of_a_loop_advance_in_one_kernel(webgpu, rng):
    def program(xp, x, y):
        counts = xp.zeros_like(x)
        for _ in range(20):
            is_odd = (x + y) & 1 == 1
            x, y = xp.where(is_odd, x * 3 + y, x), xp.where(is_odd, y - x * x, y + 1)
            counts = xp.where(is_odd, counts + 1, counts)
        return counts

    x, y = whole_numbers(rng, (2, 203), "int32")
    arrays = gt.asarray(x), gt.asarray(y)
    with counting() as added:
        assert_equal(program(gt, *arrays), program(np, x, y))
    assert added.dispatches <= 8  # For 241 ops. With few bindings, a kernel takes fewer than it could.


STENCILS = {
    "line": ((301,), np.s_[1:-2], np.s_[3:]),
    "image": ((36, 52), np.s_[1:-1, 2:-1], np.s_[2:, :-3]),
    "large odd image": ((131, 127), np.s_[2:, 1:], np.s_[:-2, :-1]),
    "large image": ((130, 144), np.s_[1:-1, 1:-1], np.s_[:-2, 2:]),
    "volume": ((2, 20, 1, 30), np.s_[:, 1:, :, :-1], np.s_[::-1, :-1, :, 1:]),
}


@pytest.mark.parametrize("dtype", ["uint8", "float16", "float32", "int64"])
@pytest.mark.parametrize("name", STENCILS)
def test_a_stencil_over_most_of_its_array_is_one_dispatch(webgpu, rng, name, dtype):
    shape, inside, shifted = STENCILS[name]
    want = whole_numbers(rng, shape, dtype)
    other = whole_numbers(rng, want[inside].shape, dtype)
    x, on_device = gt.asarray(want) + 0, gt.asarray(other)
    gt.evaluate(x)
    with counting() as added:
        for array, operand in (x, on_device), (want, other):
            array.T[inside[::-1] if isinstance(inside, tuple) else inside] += (array[shifted] + operand).T
        assert_equal(x, want)
    assert added.dispatches == 1


@pytest.mark.parametrize("key", [np.s_[::-1], np.s_[:, ::2], np.s_[:2], np.s_[1:, ::-1]])
def test_a_write_that_overlaps_its_value_in_another_way_is_right(rng, key):
    want = whole_numbers(rng, (12, 15))
    x = gt.asarray(want)
    for array in x, want:
        array[key] = array[key][::-1, ::-1] * 2
    assert_equal(x, want)


@pytest.mark.parametrize("dtype", ["uint8", "float32", "int64"])
def test_large_transposed_and_shifted_views_are_read_in_their_order(dtype):
    values = (np.arange(3 * 80 * 176).reshape(3, 80, 176) % 251 - 7 * (dtype == "int64")).astype(dtype)

    def program(xp):
        x = xp.asarray(values)
        target = xp.zeros((3, 179, 85), dtype=dtype)
        target[:, 2:-1, 5:] = xp.permute_dims(x, (0, 2, 1))
        flat, inner = xp.reshape(x, -1), xp.asarray(values.copy())
        xp.reshape(xp.reshape(inner, -1)[3:-173], (-1, 176))[...] = x[1, 2]
        inner[:, ::-2, 5:-2] = x[:, :40, 7:]
        counts = xp.asarray(values.ravel().copy())
        counts[1:-15] += flat[16:]
        return (
            xp.permute_dims(x, (0, 2, 1)) + 1,
            x[:, 1:].T * 2,
            target,
            counts,
            inner,
            x[0, 1:, 3:].T + x[:, 1:, 2:-1].mT,
            flat[3:] + flat[:-3],
            x[..., 7:-9] + 1,
            xp.reshape(x, (240, 176))[:-1].T + 1,
            xp.reshape(x, (240, 176))[:-4].T + 1,
            xp.repeat(xp.reshape(x, (240, 176)).T, 2, axis=1),
        )

    assert_same_as_numpy(program)


@pytest.mark.parametrize("name", ["sin", "cos", "tan", "asinh"])
def test_a_function_of_a_value_that_the_compiler_knows_has_the_bits_of_a_stored_one(webgpu, name):
    function, whole = getattr(gt, name), gt.asarray(np.ones(16, "uint8"))
    want = function(gt.asarray(np.ones(16, bool))).numpy()
    assert_same_bits(function(gt.isfinite(whole)), want)
