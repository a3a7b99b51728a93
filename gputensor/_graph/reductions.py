"""The reductions that do more than fold one function. Elementwise ops fuse into their loads too."""

from dataclasses import dataclass

from .primitives import Reduce


@dataclass(frozen=True)
class Average(Reduce):
    """A float sum, divided before its one rounding. The parts of a complex sum are divided apart."""

    divisor: float


@dataclass(frozen=True)
class Variance(Average):
    """The divided sum of the squared distances of `terms` real terms from their mean, in one reading."""

    terms: int


@dataclass(frozen=True)
class ArgReduce(Reduce):
    """The row-major position of the first "maximum" or "minimum", or of the first NaN if there is one."""
