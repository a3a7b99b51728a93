"""Measure the error of each real elementwise function on the current device, as a Markdown table.

GPUTENSOR_DEVICE=gpu python benchmarks/accuracy.py

The tests hold the same samples to the documented bound.
"""

import argparse

import mpmath
import numpy as np

import gputensor as gt

#: Those that also take complex numbers.
COMPLEX_UNARY = (
    "reciprocal", "sqrt", "exp", "expm1", "log", "log1p", "log2", "log10", "sin", "cos", "tan",
    "asin", "acos", "atan", "sinh", "cosh", "tanh", "asinh", "acosh", "atanh",
)  # fmt: skip
UNARY = (*COMPLEX_UNARY, "exp2", "cbrt")
BINARY = ("divide", "remainder", "hypot", "atan2", "pow", "logaddexp")
#: logaddexp is measured down to results this many ULP of its larger operand. Nearer to 0, it is absolute.
CANCELLATION_FLOOR = 1024
#: The reference is NumPy's long double, which on some hosts is only a float64.
CAN_JUDGE_FLOAT64 = np.finfo(np.longdouble).nmant >= 63


def any_normal(rng, count, dtype):
    """Normal floats of either sign, with every exponent equally likely."""
    info = np.finfo(dtype)
    values = np.ldexp(rng.uniform(1, 2 - info.eps, count), rng.integers(info.minexp, info.maxexp, count))
    return (values * rng.choice([-1, 1], count)).astype(dtype)


def near(rng, centres, dtype):
    """Floats at every relative distance from the centres, down to none."""
    distance = np.exp2(rng.uniform(-np.finfo(dtype).nmant - 2, 0, len(centres)))
    return (centres * (1 + distance * rng.choice([-1, 1], len(centres)))).astype(dtype)


def unary_samples(rng, count, dtype):
    """The whole range, and then the places where one function or another is hard."""
    info, share = np.finfo(dtype), count // 8
    overflow = np.log(float(info.max))
    quarter_turns = np.rint(np.exp2(rng.uniform(0, 24, share))) * (np.pi / 2)
    # Of all floats, these are the nearest to a multiple of pi/2.
    hardest = [252.89820861816406, 7.729178919452e28] if info.bits == 32 else [6381956970095103 * 2.0**797]
    parts = [
        any_normal(rng, 2 * share, dtype),
        rng.uniform(-1, 1, share),
        rng.uniform(-4, 4, share),
        rng.uniform(-overflow - 2, overflow + 2, share),
        np.exp2(rng.uniform(-30, 30, share)) * rng.choice([-1, 1], share),
        near(rng, rng.choice([-1, -0.5, 0.5, 1, 1, overflow], share), dtype),
        quarter_turns,
        [*hardest, info.max, -info.max, info.smallest_normal, -info.smallest_normal],
    ]
    return np.concatenate(parts).astype(dtype)


def binary_samples(rng, count, dtype):
    share, overflow = count // 8, np.log(float(np.finfo(dtype).max))
    wide = any_normal(rng, share, dtype)
    bases = np.concatenate([np.abs(wide[::2]), near(rng, np.ones(share), dtype), rng.uniform(0.5, 2, share)])
    bases = bases.astype(dtype)[bases.astype(dtype) != 1]
    chances = np.exp2(-np.exp2(rng.uniform(0, 5, share)))
    parts = [
        (any_normal(rng, share, dtype), any_normal(rng, share, dtype)),
        (wide, wide * np.exp2(rng.uniform(-30, 0, share)) * rng.choice([-1, 1], share)),
        (rng.uniform(-4, 4, share), rng.uniform(-4, 4, share)),
        (rng.uniform(-9, 9, share), rng.integers(-12, 13, share) / 2),
        # Powers all over the range, and probabilities that nearly add up to 1.
        (bases, rng.uniform(-overflow, overflow, len(bases)) / np.log(bases.astype(np.float64))),
        (near(rng, np.log(chances), dtype), np.log1p(-chances)),
    ]
    first, second = (np.concatenate(side).astype(dtype) for side in zip(*parts))
    is_normal = np.abs(second) >= np.finfo(dtype).smallest_normal
    return first[is_normal], second[is_normal]


def _exact_logaddexp(a, b, wide):
    """Where the sum cancels, even long double will not do."""
    exact = np.logaddexp(a.astype(wide), b.astype(wide))
    larger = np.maximum(a, b)
    with mpmath.workprec(160):
        for i in np.flatnonzero(np.abs(exact) * 64 < -larger):
            high, low = mpmath.mpf(float(larger[i])), mpmath.mpf(float(min(a[i], b[i])))
            value = high + mpmath.log1p(mpmath.exp(low - high))
            exact[i] = wide(float(value)) + wide(float(value - float(value)))
    return exact


def ulp_errors(name, got, operands):
    """The distance of each result from the exact one, in units of the last place of that."""
    info, wide = np.finfo(got.dtype), np.longdouble
    if name == "logaddexp":
        exact = _exact_logaddexp(*operands, wide)
        size = np.maximum(np.abs(exact), -np.maximum(*operands) * CANCELLATION_FLOOR * info.eps)
    else:
        exact = getattr(np, name)(*(operand.astype(wide) for operand in operands))
        size = np.abs(exact)
    ulp = np.ldexp(wide(1), np.frexp(size)[1] - 1 - info.nmant)
    errors = np.nan_to_num((np.abs(got - exact) / ulp).astype(np.float64), nan=np.inf)
    is_exact = (got == exact) | (np.isnan(got) & np.isnan(exact))
    overflows = np.isinf(got) & (got == exact.astype(got.dtype))
    underflows = (np.abs(exact) < info.smallest_normal) & (np.abs(got) <= info.smallest_normal)
    return np.where(is_exact | overflows | underflows, 0, errors)


def worst_errors(dtype, count, seed=0):
    """For each function, its greatest error in ULP and the operands that gave it."""
    rng, worst = np.random.default_rng(seed), {}
    with np.errstate(all="ignore"):
        groups = [(UNARY, [unary_samples(rng, count, dtype)]), (BINARY, binary_samples(rng, count, dtype))]
        for names, operands in groups:
            on_device = [gt.asarray(operand) for operand in operands]
            for name in names:
                errors = ulp_errors(name, getattr(gt, name)(*on_device).numpy(), operands)
                worst[name] = errors.max(), [operand[errors.argmax()].item() for operand in operands]
    return worst


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--samples", type=int, default=2**18, help="for each function and dtype")
    parser.add_argument("--where", action="store_true", help="also show the operands of each worst error")
    arguments = parser.parse_args()
    device = gt.zeros(()).device
    dtypes = ["float32", "float64"][: 1 + (device.has_float64 and CAN_JUDGE_FLOAT64)]
    columns = [worst_errors(dtype, arguments.samples) for dtype in dtypes]
    print(f"Greatest error in ULP over about {arguments.samples:,} samples, on {device!r}\n")
    print(f"| Function | {' | '.join(dtypes)} |\n|---|{'--:|' * len(dtypes)}")
    for name in UNARY + BINARY:
        cells = [f"{column[name][0]:.2f}" + f" at {column[name][1]}" * arguments.where for column in columns]
        print(f"| `{name}` | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
