"""The primitives that move elements to or from places chosen by index arrays.

`Gather` and `Scatter` work over a *region*: the shape of what is selected. Each operand has the
region's axes, with size 1 where it is broadcast. The indexed array has one further axis for each
index array, along which that array chooses. For `x[:, i]` with `x` of shape (5, 9) and 3 indices:

    region (5, 3)    x (5, 1, 9)    i (1, 3)
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import gcd
from typing import NamedTuple

from .._core.view import Shape, View
from .primitives import Primitive

#: With more index arrays, a scatter would not fit the bindings that every device has.
MAX_INDEX_ARRAYS = 3
#: As many arrays as every device can bind beside a result.
MAX_JOINED_ROWS = 7


class Bounds(NamedTuple):
    """What an error says of indices that have to be checked."""

    op: str
    #: For each index array, the number and the size of the axis that it indexes.
    axes: tuple[tuple[int, int], ...]

    def error(self, which: int, index: int) -> IndexError:
        axis, size = self.axes[which]
        return IndexError(f"{self.op}: index {index} is out of bounds for axis {axis} with size {size}")


@dataclass(frozen=True)
class Indexed(Primitive):
    """Negative indices count from the end."""

    region: Shape
    #: None if the indices are known to be in range.
    bounds: Bounds | None

    @property
    def is_checked(self) -> bool:
        return self.bounds is not None

    def fault(self, status: Sequence[int]) -> Exception:
        assert self.bounds is not None
        _, which, low, high, is_negative = status[:5]
        return self.bounds.error(which, low + (high << 32) - (is_negative << 64))


@dataclass(frozen=True)
class Gather(Indexed):
    """`(x, *indices)`: the selected elements."""


@dataclass(frozen=True)
class TrustedGather(Gather):
    """A `Gather` with no check. No verdict is waited for, so it may run as late as its reader."""

    takes_epilogue = True


@dataclass(frozen=True)
class Scatter(Indexed):
    """`(target, value, *indices)`, then a 0-d boolean if `is_guarded`: the target with the values written.

    Nothing is written if that boolean is false or any index is out of range.
    """

    #: Whether different values may go to one place, so that the last has to be found.
    has_rivals: bool
    is_guarded: bool

    overwrites = True


@dataclass(frozen=True)
class Join(Primitive):
    """Each operand, of two axes, is copied to its view of the result. The rest is left to be written."""

    places: tuple[View, ...]


@dataclass(frozen=True)
class JoinRows(Join):
    """A `Join` of at most `MAX_JOINED_ROWS` operands that lie side by side and fill the result."""

    @staticmethod
    def common_run(operands: Iterable[View], most: int) -> int:
        """The longest run, a divisor of `most`, in which all their rows can be loaded from aligned places."""
        return gcd(
            most, *(gcd(x.shape[1], x.offset, x.strides[0]) if x.strides[1] == 1 else 1 for x in operands)
        )
