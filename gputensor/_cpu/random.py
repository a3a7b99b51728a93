"""The functions of `Map` that draw random numbers, from the same bits as wgsl/functions/random.

Nothing fuses here, so a function always makes a whole draw, and needs only the shape of its positions.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from .._core import dtypes
from .._core.dtypes import DType, HostArray

#: Elements that are made together. Their temporaries stay in the cache.
_BATCH = 2**15
_LOW_WORD = np.uint64(2**32 - 1)
_MULTIPLIERS = np.array([[0xD2511F53], [0xCD9E8D57]], dtypes.uint64)
_KEY_STEPS = np.array([0x9E3779B9, 0xBB67AE85], dtypes.uint32)


def _philox(blocks: HostArray, attempt: int, key: HostArray, draw: HostArray) -> HostArray:
    """The four words of each block, in a row."""
    draw_low, draw_high = np.array(draw.flat[:1]).view(dtypes.uint32)
    round_keys = np.array(key.flat[:1]).view(dtypes.uint32) + np.arange(10, dtype="u4")[:, None] * _KEY_STEPS
    # Words 0 and 2 are multiplied, and words 1 and 3 are carried along.
    multiplied = np.stack([blocks, np.full(len(blocks), draw_low)]).astype(dtypes.uint64)
    carried = np.array([[attempt], [draw_high]], dtypes.uint64)
    for round_key in round_keys[:, :, None].astype(dtypes.uint64):
        products = (multiplied * _MULTIPLIERS)[::-1]
        multiplied = products >> 32
        multiplied ^= carried
        multiplied ^= round_key
        products &= _LOW_WORD
        carried = products
    return np.stack([multiplied[0], carried[0], multiplied[1], carried[1]], 1, dtype="u4", casting="unsafe")


def _draw(shape: Callable[[HostArray], HostArray], dtype: DType, *operands: HostArray) -> HostArray:
    """`shape` turns an even number of unsigned integers as wide as `dtype` into as many values."""
    first, _, key, draw = operands
    values, per_block = np.empty(first.size, dtype), 16 // dtype.itemsize
    for start in range(0, first.size, _BATCH):
        part = values[start : start + _BATCH]
        blocks = np.arange(start, start + len(part), per_block) // per_block
        part[:] = shape(_philox(blocks, 0, key, draw).view(f"u{dtype.itemsize}").ravel())[: len(part)]
    return values.reshape(first.shape)


def _uniform(bits: HostArray) -> HostArray:
    width, digits = 8 * bits.itemsize, np.finfo(f"f{bits.itemsize}").nmant + 1
    return np.asarray((bits >> width - digits) * 2.0**-digits)


def _exponential(bits: HostArray) -> HostArray:
    unit = 2.0 ** (-8 * bits.itemsize)
    midpoint = (bits + 0.5) * unit
    if bits.itemsize == 4:  # A double holds this midpoint exactly, even near 1.
        return np.asarray(-np.log(midpoint))
    return np.asarray(-np.where(midpoint < 0.5, np.log(midpoint), np.log1p((~bits + 0.5) * -unit)))


def _normal(bits: HostArray) -> HostArray:
    signed = bits[1::2].view(f"i{bits.itemsize}")
    angle = (signed * (2 * np.pi * 2.0 ** (-8 * bits.itemsize))).astype(f"f{bits.itemsize}")
    radius = np.sqrt(2 * _exponential(bits[::2]))
    return np.stack([radius * np.cos(angle), radius * np.sin(angle)], 1).ravel()


def _high_product(a: HostArray, b: HostArray) -> HostArray:
    middle = (a >> 32) * (b & _LOW_WORD) + ((a & _LOW_WORD) * (b & _LOW_WORD) >> 32)
    other_middle = (a & _LOW_WORD) * (b >> 32) + (middle & _LOW_WORD)
    return np.asarray((a >> 32) * (b >> 32) + (middle >> 32) + (other_middle >> 32))


def _integer(*operands: HostArray) -> HostArray:
    first, _, key, draw, lowest, highest = operands
    bits = _draw(lambda bits: bits, dtypes.uint64, *operands[:4]).ravel()
    count = (highest - lowest).ravel() + 1  # 2**64 wraps to 0.
    unsure, attempt = np.flatnonzero(bits * count < count), 0
    while len(unsure := unsure[bits[unsure] * count[unsure] < -count[unsure] % count[unsure]]):
        attempt += 1
        blocks = _philox(unsure // 2, attempt, key, draw).view(dtypes.uint64)
        bits[unsure] = blocks[np.arange(len(unsure)), unsure % 2]
    return np.asarray(lowest + np.where(count, _high_product(bits, count), bits).reshape(first.shape))


DRAWS: dict[str, Callable[..., Any]] = {
    "random_integer": _integer,
    **{
        f"random_{name}_{dtype}": partial(_draw, shape, dtype)
        for name, shape in (("uniform", _uniform), ("exponential", _exponential), ("normal", _normal))
        for dtype in (dtypes.float32, dtypes.float64)
    },
}
