"""Python's operators on arrays."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

# Its modules import the array, so they are looked up only when an operator runs.
from . import _api

if TYPE_CHECKING:
    from ._array import Array


class Operators:
    """The base of `Array`."""

    __slots__ = ()

    def __add__(self, other: Any) -> Array:
        return _api.elementwise.add(self, other)

    def __radd__(self, other: Any) -> Array:
        return _api.elementwise.add(other, self)

    def __iadd__(self: Any, other: Any) -> Array:
        return _api.writing.update(self, _api.elementwise.add(self, other))

    def __sub__(self, other: Any) -> Array:
        return _api.elementwise.subtract(self, other)

    def __rsub__(self, other: Any) -> Array:
        return _api.elementwise.subtract(other, self)

    def __isub__(self: Any, other: Any) -> Array:
        return _api.writing.update(self, _api.elementwise.subtract(self, other))

    def __mul__(self, other: Any) -> Array:
        return _api.elementwise.multiply(self, other)

    def __rmul__(self, other: Any) -> Array:
        return _api.elementwise.multiply(other, self)

    def __imul__(self: Any, other: Any) -> Array:
        return _api.writing.update(self, _api.elementwise.multiply(self, other))

    def __truediv__(self, other: Any) -> Array:
        return _api.elementwise.divide(self, other)

    def __rtruediv__(self, other: Any) -> Array:
        return _api.elementwise.divide(other, self)

    def __itruediv__(self: Any, other: Any) -> Array:
        return _api.writing.update(self, _api.elementwise.divide(self, other))

    def __eq__(self, other: Any) -> Array:  # type: ignore[override]
        return _api.elementwise.equal(self, other)

    def __lt__(self, other: Any) -> Array:
        return _api.elementwise.less(self, other)

    def __le__(self, other: Any) -> Array:
        return _api.elementwise.less_equal(self, other)

    def __gt__(self, other: Any) -> Array:
        return _api.elementwise.less(other, self)

    def __ge__(self, other: Any) -> Array:
        return _api.elementwise.less_equal(other, self)
