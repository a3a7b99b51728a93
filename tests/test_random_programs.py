"""Random programs of views, writes and ops give NumPy's results, wherever they are flushed."""

import numpy as np
import pytest
from helpers import assert_equal, forced, whole_numbers

import gputensor as gt

DTYPES = ["int8", "uint16", "int32", "int64", "float16", "float32"]
SHAPES = [(24,), (4, 6), (6, 4), (2, 3, 4), (3, 8), (5, 5), (7,), (2, 2, 2, 3)]


def pick(rng, options):
    return options[rng.integers(len(options))]


def window_of(rng, shape, outer):
    """A key that takes a part of this shape from `outer`, with any steps."""
    key = []
    for n, size in zip(shape, outer):
        step = pick(rng, [step for step in (1, 1, 2, 3) if (n - 1) * step < size])
        start = int(rng.integers(size - (n - 1) * step))
        last = start + (n - 1) * step
        key.append(
            slice(start, last + 1, step)
            if rng.random() < 0.8
            else slice(last, start - 1 if start else None, -step)
        )
    return (*key, ...)


def random_step(rng, shapes, dtype):
    """A function of `(xp, arrays)` that adds an array, writes to one or drops one."""
    i, j = rng.integers(len(shapes), size=2)
    a, b = shapes[i], shapes[j]
    rank = min(len(a), len(b))
    part = tuple(int(rng.integers(1, min(m, n) + 1)) for m, n in zip(a[len(a) - rank :], b[len(b) - rank :]))
    in_a = (slice(None),) * (len(a) - rank) + window_of(rng, part, a[len(a) - rank :])
    in_b = (0,) * (len(b) - rank) + window_of(rng, part, b[len(b) - rank :])
    scalar = pick(rng, [1, 2, 3, 2**40] if dtype == "int64" else [1, 2, 3])
    function = pick(rng, ["add", "subtract", "multiply" if "int" in dtype else "add", "maximum"])
    axes, axis = tuple(rng.permutation(len(a))), int(rng.integers(len(a))) if a else None
    same_size = pick(rng, [shape for shape in [*SHAPES, (-1,)] if np.prod(shape) in (np.prod(a), -1)])
    at_a, at_b = (tuple(int(rng.integers(n)) for n in shape) for shape in (a, b))
    fresh = whole_numbers(rng, pick(rng, SHAPES), dtype)

    def write(xp, v):
        v[i][in_a] = v[j][in_b]

    def write_scalar(xp, v):
        v[i][in_a] = scalar

    def write_expression(xp, v):
        v[i][in_a] = getattr(xp, function)(v[j][in_b], v[i][in_a]) + scalar

    def update(xp, v):
        v[i][in_a] -= v[j][in_b]

    def update_whole(xp, v):
        v[i] += scalar

    def swap(xp, v):
        v[i][at_a], v[j][at_b] = v[j][at_b], v[i][at_a]

    def drop(xp, v):
        if len(v) > 2:
            del v[i]

    def total(xp, v):
        whole = xp.astype(xp.minimum(xp.maximum(v[i], 0), 9), "int32")
        return xp.astype(xp.sum(whole, axis, keepdims=True), dtype) + scalar

    makers = [
        lambda xp, v: v[i][in_a],
        lambda xp, v: xp.permute_dims(v[i], axes),
        # Whether a reshape is a view depends on the layout, which NumPy passes on to its results.
        lambda xp, v: xp.reshape(v[i].copy(), same_size),
        lambda xp, v: getattr(xp, function)(v[i][in_a], v[j][in_b]),
        lambda xp, v: getattr(xp, function)(v[i], scalar),
        lambda xp, v: xp.where(v[i][in_a] < v[j][in_b], v[i][in_a], scalar),
        lambda xp, v: xp.asarray(fresh.copy()),
        lambda xp, v: xp.full(a, scalar, dtype),
        total,
    ]
    if rng.random() < 0.5:
        maker = pick(rng, makers)
        return lambda xp, v: v.append(xp.asarray(maker(xp, v)))
    return pick(rng, [write, write_scalar, write_expression, update, update_whole, swap, drop, drop])


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("variant", ["narrow", "wide"])
@pytest.mark.parametrize("seed", range(12))
def test_results_do_not_depend_on_when_work_runs(seed, variant):
    rng = np.random.default_rng([seed, variant == "wide"])
    dtype = DTYPES[seed % len(DTYPES)]
    start = [abs(whole_numbers(rng, pick(rng, SHAPES), dtype)) for _ in range(3)]
    want, steps = [x.copy() for x in start], []
    for _ in range(30):
        steps.append(random_step(rng, [x.shape for x in want], dtype))
        steps[-1](np, want)

    for flush_chance in (1, 0.2, 0):
        with forced(variant):
            got = [gt.asarray(x) for x in start]
            for step in steps:
                step(gt, got)
                if rng.random() < flush_chance:
                    gt.evaluate(pick(rng, got))
            for x, expected in zip(got, want, strict=True):
                assert_equal(x, expected)
