"""Dealing a grid of work to threads in patches, for an operand that runs down its columns.

Threads in a row would each take one element from a different line of that operand. In a patch, they
use whole lines of both it and the output, and the cache does the transposing.
"""

from collections.abc import Sequence
from math import gcd, prod
from typing import NamedTuple

from .._core.storage import SECTOR_BYTES
from .._core.view import ceil_div, merge_axes, power_of_two_below
from .job import Operand
from .kernel import THREADS, Kernel

_ROWS = 32
#: Neighbouring threads load from the same lines only if their rows are in step.
_ROWS_IN_STEP = 8


class Patch(NamedTuple):
    """A workgroup's items. Neighbouring threads go `across` a row, then down, then on along the rows."""

    rows: int
    columns: int
    across: int
    item_size: int
    #: Rows this far apart start their items at the same columns, so a thread's neighbour below is that far.
    period: int


def deal(
    kernel: Kernel, loads: Sequence[Operand], store: Operand, item_size: int
) -> tuple[int, Patch | None]:
    """Set what `elementwise/items` needs for items of so many elements. Returns the workgroups too."""
    items = ceil_div(store.view.size, item_size)
    kernel.set(items=items)
    row, height = _transposed_row(loads, store)
    if row < THREADS // _ROWS * item_size:
        return ceil_div(items, THREADS), None
    period = item_size // gcd(row, item_size)
    rows = power_of_two_below(min(max(_ROWS, _ROWS_IN_STEP * period), height, THREADS))
    across = max(1, min(THREADS // rows, 2 * SECTOR_BYTES // (item_size * store.storage.itemsize)))
    patch = Patch(rows, THREADS // rows, power_of_two_below(across), item_size, gcd(period, rows))
    width = ceil_div(row, item_size)
    kernel.set(row=row, height=store.view.size // row)
    kernel.set_divisors(patches=ceil_div(width, patch.columns))
    return ceil_div(width, patch.columns) * ceil_div(store.view.size // row, rows), patch


def _transposed_row(loads: Sequence[Operand], store: Operand) -> tuple[int, int]:
    """The elements after the axis along which a load lies, and that axis's length; or zeros."""
    shape, strides = merge_axes(store.view.shape, [load.view.strides for load in (store, *loads)])
    for load, steps in zip(loads, strides[1:]):
        # A short last axis that repeats the load only makes its elements wider.
        last = len(shape) - 1 - (len(shape) > 2 and not steps[-1] and shape[-1] < SECTOR_BYTES)
        if shape and abs(steps[last]) * load.storage.itemsize >= SECTOR_BYTES:
            axis = min(range(len(shape)), key=lambda axis: abs(steps[axis]) or 2**32)
            if axis < last and shape[axis] >= 8:
                return prod(shape[axis + 1 :]), shape[axis]
    return 0, 0
