"""The primitives that scan, search and sort. Elementwise ops fuse into the loads of a `Reduce`'s kin."""

from dataclasses import dataclass
from typing import Literal

from .._core import dtypes
from .._core.storage import Storage, storage_for_range
from .._core.view import Shape
from .primitives import Primitive, Reduce

#: The form of positions and counts: int64, in one word.
INDEX_STORAGE = storage_for_range(dtypes.int64, 0, 0)
#: The elements of a mask that one workgroup compacts.
MASK_TILE = 2048
#: The most distinct values that a `Tally` finds.
TALLY_CAPACITY = 2**14


@dataclass(frozen=True)
class Scan(Reduce):
    """Every prefix of the fold along `axis` of the result. The operand has that axis last."""

    axis: int

    scratch_bindings = 1


@dataclass(frozen=True)
class CountByTiles(Reduce):
    """How many elements of a flat boolean operand are true, up to the end of each `tile` of them."""

    tile: int

    takes_epilogue = False


@dataclass(frozen=True)
class Compact(Primitive):
    """`(mask, ends)`: the coordinates of the true elements of a dense mask, for its first axis.

    The siblings are those for the other axes. `ends` is the mask's `CountByTiles`.
    """

    rank: int

    @property
    def siblings(self) -> tuple[tuple[Shape, Storage], ...]:
        return ((self.shape, self.storage),) * (self.rank - 1)


@dataclass(frozen=True)
class Sort(Primitive):
    """A stable sort along the last axis of a dense operand. NaN comes last in either direction."""

    descending: bool
    #: With "both", the positions are the sibling.
    gives: Literal["values", "positions", "both"]
    #: The operand's form, which sets the width of the keys.
    source: Storage

    @property
    def siblings(self) -> tuple[tuple[Shape, Storage], ...]:
        return ((self.shape, INDEX_STORAGE),) if self.gives == "both" else ()


@dataclass(frozen=True)
class Tally(Primitive):
    """The number of distinct elements of a flat, dense, real operand. Only a device that `fuses` has it.

    The siblings start with the first position and the count of each, in any order. If there is a NaN or
    there are too many, the number is just some number above `TALLY_CAPACITY`.
    """

    @property
    def siblings(self) -> tuple[tuple[Shape, Storage], ...]:
        return (((TALLY_CAPACITY,), INDEX_STORAGE),) * 2


@dataclass(frozen=True)
class CountKeys(Primitive):
    """How often each position of the 1-D result occurs in a flat, dense operand of integers.

    They run from 0 to the length of the result, and that length itself is not counted.
    """


@dataclass(frozen=True)
class Search(Primitive):
    """`(table, values)`, dense and of one dtype: where each value belongs in the ascending 1-D table."""

    #: The first or the last place that keeps the order, or whether the table has an equal element.
    finds: Literal["left", "right", "match"]

    takes_epilogue = True
