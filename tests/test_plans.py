"""Long random programs on arrays of one shape, where the planner has the most to choose from.

The fuzzer covers the namespace, but few of its steps fuse with each other.
"""

import os
import random

import numpy as np
import pytest
from fuzzing.conditions import altered, dirty_buffers
from helpers import assert_equal

import gputensor as gt

SEEDS = range(12 * int(os.environ.get("GPUTENSOR_TEST_SEEDS", "1")))
SHAPES = [(12, 12), (9, 20), (3, 10, 13), (1, 64), (40, 3), (131, 128)]
NAMES = "abcde"
#: All is exact: integers wrap alike everywhere. `{r}` and `{s}` have a value for each row.
STEPS = """
    {a} = {b} + {c}
    {a} = {b} * {c} - {d}
    {a} = xp.where({b} > {c}, {a} + 1, {d} * 3)
    {a}, {b} = xp.where({c} & 1 == 1, {a} + {b}, {a}), xp.where({c} & 1 == 1, {b} - 2, {a})
    {a} = {b}.astype("int8").astype({a}.dtype) + 5
    {a} += {b}
    {a} = {b}[..., ::-1] + {c}
    {a} = xp.roll({b}, 1, 0) + {b}
    {a} = {b}.cumsum(-1, dtype={a}.dtype)
    {r} = ({a} + {b}).sum(-1, dtype={a}.dtype, keepdims=True)
    {r} = ({a} - {s}).max(-1, keepdims=True) + {s}
    {r} = ({a} * {r}).argmin(-1, keepdims=True).astype({a}.dtype)
    {r} = ({a} > {s}).any(-1, keepdims=True) + {r}
    {a} = {b} - {r}
    {a} = {b} * {r} + {s}[::-1]
    {a} = {b} - {b}.min(-1, keepdims=True)
    {a} = {b} + {c}.max(0)
    {a} = {b} + {b}.sum(dtype={a}.dtype)
    {a}[..., 1:] += {a}[..., :-1] * {r}
    {a}[..., :-1] = {a}[..., 1:] + {b}[..., 1:]
    {a}[1:, ..., 1:] -= {a}[:-1, ..., :-1]
    {a}[0] = {b}[-1]
    {a} = {b}.copy()
    evaluate({a})
""".strip().splitlines()


def program(seed):
    draw = random.Random(seed)
    steps = draw.sample(STEPS, 8)
    lines = [
        draw.choice(steps)
        .strip()
        .format(**dict(zip("abcd", draw.sample(NAMES, 4))), **dict(zip("rs", draw.sample("rs", 2))))
        for _ in range(draw.choice([4, 10, 30]))
    ]
    results = ", ".join(draw.sample(NAMES + "rs", draw.choice([1, 2, 7])))
    return "\n    ".join([f"def run(xp, evaluate, {', '.join(NAMES)}, r, s):", *lines, f"return {results},"])


@pytest.mark.parametrize("seed", SEEDS)
def test_a_long_program_gives_numpys_results(webgpu, seed):
    source, scope, rng = program(seed), {}, np.random.default_rng(seed)
    print(source)
    exec(source, scope)
    shape, dtype = SHAPES[rng.integers(len(SHAPES))], rng.choice(["uint8", "int32", "int64"])
    shapes = [shape] * len(NAMES) + [(*shape[:-1], 1)] * 2
    wanted = [rng.integers(-9, 9, one).astype(dtype) for one in shapes]
    with dirty_buffers(webgpu), altered((), as_if_large=seed % 3 == 0):
        arrays = [gt.asarray(values) for values in wanted]
        run = gt.jit(scope["run"]) if seed % 2 else scope["run"]
        for _ in range(2):
            results = zip(run(gt, gt.evaluate, *arrays), scope["run"](np, id, *wanted))
            for got, want in (*results, *zip(arrays, wanted)):
                assert_equal(got, want)
