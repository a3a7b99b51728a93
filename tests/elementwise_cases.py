"""Operands and comparisons that the tests of elementwise functions share."""

import numpy as np
from fuzzing.rules import is_subnormal
from helpers import random_bits, script

import gputensor as gt

accuracy = script("benchmarks/accuracy.py")


def all_pairs(values):
    return np.repeat(values, len(values)), np.tile(values, len(values))


def edge_integers(dtype):
    """Values at the ends of the dtype, around each word and shift width, and around 0."""
    info = np.iinfo(dtype)
    magnitudes = [
        0,
        1,
        2,
        3,
        7,
        8,
        11,
        16,
        31,
        32,
        33,
        63,
        64,
        65,
        2**31,
        2**32 - 1,
        2**32,
        2**32 + 1,
        2**62 + 3,
    ]
    values = {info.min, info.min + 1, info.max - 1, info.max, *magnitudes, *(-n for n in magnitudes)}
    return np.array(sorted(n for n in values if info.min <= n <= info.max), dtype)


def integer_pairs(rng, dtype):
    """Every pair of edge values, then random ones of every length."""
    if dtype == "bool":
        return all_pairs(np.array([False, True]))
    shifts = rng.integers(0, np.iinfo(dtype).bits, (2, 3000)).astype(dtype)
    return tuple(
        np.concatenate([all_pairs(edge_integers(dtype)), random_bits(rng, (2, 3000), dtype) >> shifts], 1)
    )


def special_floats(dtype):
    magnitudes = np.array([0, 0.25, 0.5, 1, 1.5, 2, 2.5, 3, 7, np.inf, np.nan], dtype)
    return np.concatenate([magnitudes, -magnitudes])


def complex_from(real, imag):
    z = np.empty(real.shape, np.result_type(real, np.complex64))
    z.real, z.imag = real, imag
    return z


def fused(functions, *operands):
    """Each function's result, out of one kernel for every 20 that give the same dtype.

    A function is a name in the namespace, or a callable.
    """
    on_device = [gt.asarray(operand) for operand in operands]
    shape = (len(functions), *operands[0].shape)
    row_numbers = gt.asarray(np.arange(len(functions), dtype="int32")[:, None])
    tables, dtypes = {}, []
    for row, function in enumerate(functions):
        call = getattr(gt, function) if isinstance(function, str) else function
        result = call(*(gt.broadcast_to(operand, shape) for operand in on_device))
        dtypes.append(result.dtype)
        if result.dtype in tables:
            result = gt.where(row_numbers == row, result, tables[result.dtype])
        tables[result.dtype] = result
    tables = {dtype: table.numpy() for dtype, table in tables.items()}
    return {function: tables[dtype][row] for row, (function, dtype) in enumerate(zip(functions, dtypes))}


def assert_matches(name, got, want, operands, ulps=0, any_sign=False):
    """Equal to within `ulps`, and exactly where `want` is 0, infinite or NaN, signs of zero included."""
    assert (got.dtype, got.shape) == (want.dtype, want.shape), name
    if got.dtype.kind == "c":
        assert_matches(f"real part of {name}", got.real, want.real, operands, ulps, any_sign)
        assert_matches(f"imaginary part of {name}", got.imag, want.imag, operands, ulps, any_sign)
        return
    is_right = got == want
    if got.dtype.kind == "f":
        with np.errstate(all="ignore"):
            is_right |= (want != 0) & (np.abs(got - want) <= ulps * np.spacing(np.abs(want)))
        is_right &= np.signbit(got) == np.signbit(want)
        is_right |= (np.isnan(got) & np.isnan(want)) | is_subnormal(want)
        is_right |= any_sign & (np.abs(got) == np.abs(want))
    wrong = np.flatnonzero(~is_right)[:8]
    cases = [f"{name}{tuple(x[i].item() for x in operands)} = {got[i]}, not {want[i]}" for i in wrong]
    assert not cases, "\n".join(cases)
