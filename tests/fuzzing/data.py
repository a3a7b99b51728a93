"""The inputs of programs. They are made from a seed, so a program is text alone."""

import numpy as np


def values(seed, shape, dtype, style, order=1):
    """`style` is "small", "smooth", "edges", or a range of integers. An `order` of -1 reverses them."""
    rng, dtype, size = np.random.default_rng(seed), np.dtype(dtype), int(np.prod(shape))
    if isinstance(style, range):
        flat = rng.integers(style.start, style.stop, size)
    elif dtype.kind == "b":
        flat = rng.random(size) < rng.choice([0.1, 0.5, 0.5, 0.9])
    elif dtype.kind == "c":
        flat = np.empty(size, dtype)
        flat.real, flat.imag = _floats(rng, (2, size), np.finfo(dtype), style)
    elif dtype.kind == "f":
        flat = _floats(rng, size, np.finfo(dtype), style)
    else:
        flat = _integers(rng, size, np.iinfo(dtype), style)
    return flat[::order].astype(dtype).reshape(shape)


def _floats(rng, size, info, style):
    if style == "small":
        return rng.integers(-8, 9, size) / 2
    smooth = rng.standard_normal(size) * rng.choice([0.5, 1, 10])
    if style == "smooth":
        return smooth
    edges = rng.choice([0, 0, 1, 0.5, np.inf, np.nan], size) * rng.choice([-1, 1], size)
    if rng.random() < 0.5:
        smooth = np.ldexp(rng.uniform(-1, 1, size), rng.integers(info.minexp, info.maxexp, size))
        smooth[abs(smooth) < info.smallest_normal] = info.max
    return np.where(rng.random(size) < 0.25, edges, smooth)


def _integers(rng, size, info, style):
    if style == "small":  # 64-bit integers that are not negative take one word.
        return rng.integers(rng.choice([0, max(info.min, -4)]), 6, size)
    if style == "smooth":
        return rng.integers(0, min(info.max, rng.choice([100, 2**32 - 1])), size, endpoint=True)
    edges = [n for n in (info.min, info.max, -1, 0, 1, 2**31, 2**32 - 1, 2**32) if info.min <= n <= info.max]
    bits = rng.integers(info.min, info.max, size, info.dtype, endpoint=True)
    bits >>= rng.integers(0, info.bits, size).astype(info.dtype)
    return np.where(rng.random(size) < 0.3, rng.choice(np.array(edges, info.dtype), size), bits)
