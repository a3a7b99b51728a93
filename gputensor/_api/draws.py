"""Recording random numbers. A draw is an elementwise function of each position, a key and its own number."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable
from functools import lru_cache
from math import prod
from typing import Any, Literal

import numpy as np

from .._array import Array, new_array
from .._core import dtypes
from .._core.capabilities import MAX_ELEMENTS
from .._core.dtypes import DType
from .._core.storage import Storage, storage_for_range, storage_of
from .._core.view import MEMO_SIZE, Shape, View, dense
from .._engine.device import Device
from .._engine.recorder import on_replay
from .._graph.nodes import Call, Cell, Leaf, Node, call_of
from .._graph.primitives import Map
from .recording import copy_of, positions_cell, scalar_cell

_BLOCK_BYTES = 16
#: Up to this size a thread makes one element, so it has nothing to share.
_SMALL_SIZE = 2**14
_COUNTER = storage_of(dtypes.uint64)
_advancing = threading.Lock()


class Stream:
    """Philox's key, and how many draws were made with it."""

    def __init__(self, seed: Any, op: str) -> None:
        self.restart(seed, op)

    def restart(self, seed: Any, op: str) -> None:
        key = _key_for(seed, op).to_bytes(8, "little")
        with _advancing:
            self._key, self._draws = key, 0
        on_replay(lambda: self.restart(seed, op))

    def floats(
        self, device: Device, name: Literal["uniform", "normal", "exponential"], shape: Shape, dtype: DType
    ) -> Array:
        """The standard form of the distribution, in float32 or float64."""
        call = _draw_call(name, shape, storage_of(dtype), ())
        return self._record(device, call, shape, [])

    def integers(
        self, device: Device, lowest: int | Array, highest: int | Array, shape: Shape, dtype: DType
    ) -> Array:
        """Both bounds can occur. Those that are arrays are uint64, modulo 2**64, and broadcast to `shape`."""
        wide = dtype if dtype.itemsize == 8 else dtypes.uint64
        are_known = isinstance(lowest, int) and isinstance(highest, int)
        storage = storage_for_range(wide, int(lowest), int(highest)) if are_known else storage_of(wide)
        views = tuple(dense(()) if isinstance(bound, int) else bound._view for bound in (lowest, highest))
        cells = [
            scalar_cell(bound % 2**64, dtypes.uint64) if isinstance(bound, int) else bound._cell
            for bound in (lowest, highest)
        ]
        values = self._record(device, _draw_call("integer", shape, storage, views), shape, cells)
        return values if wide == dtype else copy_of(values, dtype)

    def bits(self, device: Device, shape: Shape) -> Array:
        return self.integers(device, 0, 2**64 - 1, shape, dtypes.uint64)

    def _record(self, device: Device, call: Call, shape: Shape, bounds: list[Cell]) -> Array:
        positions = positions_cell(call.size)
        key, number = _afresh(lambda: self._key), _afresh(self._advance)
        cell = device.run(call, [positions, positions, key, number, *bounds])
        return new_array(device, cell, dense(shape))

    def _advance(self) -> bytes:
        with _advancing:
            self._draws += 1
            return (self._draws - 1).to_bytes(8, "little")


def _afresh(read: Callable[[], bytes]) -> Cell:
    """A uint64 that reaches kernels as a parameter. Each replay of a recording calls `read` again."""
    node = Node(_COUNTER, 1, read(), Leaf.SCALAR)
    on_replay(read, node)
    return Cell(node)


def _key_for(seed: Any, op: str) -> int:
    """Philox is as good with any key, so a seed that fits is used as it is."""
    if seed is None:
        return int.from_bytes(os.urandom(8))
    entropy = seed.tolist() if hasattr(seed, "tolist") else seed
    if isinstance(entropy, int) and 0 <= entropy < 2**64:
        return int(entropy)
    try:
        sequence = seed if isinstance(seed, np.random.SeedSequence) else np.random.SeedSequence(entropy)
    except (TypeError, ValueError) as error:
        raise type(error)(
            f"{op}: seed takes None, an integer from 0 up, a list of those or a SeedSequence, got {seed!r}"
        ) from None
    return int(sequence.generate_state(1, np.uint64)[0])


@lru_cache(MEMO_SIZE)
def _draw_call(name: str, shape: Shape, storage: Storage, bounds: tuple[View, ...]) -> Call:
    size, per_block = prod(shape), _BLOCK_BYTES // storage.dtype.itemsize
    if size > MAX_ELEMENTS:
        raise MemoryError(f"an array has at most {MAX_ELEMENTS:,} elements, got {size:,}")
    first = own = dense(shape)
    if size > _SMALL_SIZE and size % per_block == 0 and not any(view.shape for view in bounds):
        # With a block to a row, a kernel can see that its neighbouring elements share one.
        shape = (size // per_block, per_block)
        first, own = View(shape, (per_block, 0)), View(shape, (0, 1))
    others = [view.broadcast_to(shape) for view in (dense(()), dense(()), *bounds)]
    function = f"random_{name}_{storage.dtype}" if storage.dtype.kind == "f" else f"random_{name}"
    op = Map(shape, storage, function, (dtypes.uint32,) * 2 + (dtypes.uint64,) * len(others))
    return call_of(op, (first, own, *others))
