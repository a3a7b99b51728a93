"""The functions of `Map` that draw random numbers, from the same bits as wgsl/functions/random.

Nothing fuses here, so a function always makes a whole draw, and needs only the shape of its positions.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from .._core import dtypes
from .._core.dtypes import DType, HostArray
from .._core.view import ceil_div

#: Blocks that are made together. Their temporaries stay in the cache.
_BATCH = 2**13
_BLOCK_BYTES = 16
_LOW_WORD = np.uint64(2**32 - 1)
_MULTIPLIERS = np.array([[0xD2511F53], [0xCD9E8D57]], dtypes.uint64)
_KEY_STEPS = np.array([0x9E3779B9, 0xBB67AE85], dtypes.uint32)


class _Philox:
    """The blocks of one draw."""

    def __init__(self, key: HostArray, draw: HostArray) -> None:
        key_words, self._draw_words = (np.array(x.flat[:1]).view(dtypes.uint32) for x in (key, draw))
        round_keys = key_words + np.arange(10, dtype=dtypes.uint32)[:, None] * _KEY_STEPS
        self._round_keys = round_keys[:, :, None].astype(dtypes.uint64)

    def blocks(self, numbers: HostArray, attempt: int = 0) -> HostArray:
        """The four words of each block, in a row."""
        # Words 0 and 2 are multiplied, and words 1 and 3 are carried along.
        multiplied, carried, products = np.empty((3, 2, len(numbers)), dtypes.uint64)
        multiplied[0], carried[0] = numbers, attempt
        multiplied[1], carried[1] = self._draw_words
        for round_key in self._round_keys:
            np.multiply(multiplied, _MULTIPLIERS, out=products[::-1])
            np.right_shift(products, 32, out=multiplied)
            multiplied ^= carried
            multiplied ^= round_key
            np.bitwise_and(products, _LOW_WORD, out=carried)
        words = [multiplied[0], carried[0], multiplied[1], carried[1]]
        return np.stack(words, 1, dtype=dtypes.uint32, casting="unsafe")

    def batches(self, size: int, itemsize: int) -> Iterator[tuple[slice, HostArray]]:
        """Parts of the elements, and unsigned integers for them: whole blocks, so perhaps a few too many."""
        per_block = _BLOCK_BYTES // itemsize
        for start in range(0, size, _BATCH * per_block):
            part = slice(start, min(size, start + _BATCH * per_block))
            numbers = np.arange(start // per_block, ceil_div(part.stop, per_block))
            yield part, self.blocks(numbers).view(f"u{itemsize}").ravel()


def _floats(distribution: Callable[[HostArray], HostArray], dtype: DType, *operands: HostArray) -> HostArray:
    first, _, key, draw = operands
    values = np.empty(first.size, dtype)
    for part, bits in _Philox(key, draw).batches(first.size, dtype.itemsize):
        values[part] = distribution(bits)[: part.stop - part.start]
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
    philox, values = _Philox(key, draw), np.empty(first.size, dtypes.uint64)
    lowest, highest = lowest.reshape(-1), highest.reshape(-1)
    for part, bits in philox.batches(first.size, values.itemsize):
        count = highest[part] - lowest[part] + 1  # 2**64 wraps to 0.
        bits = bits[: len(count)]
        unsure, attempt = np.flatnonzero(bits * count < count), 0
        while len(unsure := unsure[bits[unsure] * count[unsure] < -count[unsure] % count[unsure]]):
            attempt += 1
            blocks = philox.blocks((part.start + unsure) // 2, attempt).view(dtypes.uint64)
            bits[unsure] = blocks[np.arange(len(unsure)), unsure % 2]
        values[part] = lowest[part] + np.where(count, _high_product(bits, count), bits)
    return values.reshape(first.shape)


DRAWS: dict[str, Callable[..., Any]] = {
    "random_integer": _integer,
    **{
        f"random_{name}_{dtype}": partial(_floats, distribution, dtype)
        for name, distribution in (("uniform", _uniform), ("exponential", _exponential), ("normal", _normal))
        for dtype in (dtypes.float32, dtypes.float64)
    },
}
