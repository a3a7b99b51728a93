"""Python's operators on arrays."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeAlias

# Its modules import the array, so they are looked up only when an operator runs.
from . import _api
from ._api import foreign
from ._core.dtypes import bool_

if TYPE_CHECKING:
    from ._array import Array

_Binary: TypeAlias = "Callable[[Any, Any], Array]"


def _is_operand(other: object) -> bool:
    """Anything else is left to its own reflected method."""
    return isinstance(other, _OPERAND_TYPES) or hasattr(other, "__array__")


def _is_ours_to_answer(other: object) -> bool:
    """An array of xarray or dask gets to wrap the result in its own type."""
    return isinstance(other, _OPERAND_TYPES) or (_is_operand(other) and not foreign.wraps_arrays(other))


def _multiplies(x: Array, other: object) -> bool:
    """An integer scalar repeats a list, as in `[0] * x.max()`."""
    if isinstance(other, _NUMBERS):
        return True
    is_repeat = isinstance(other, list | tuple) and x._is_scalar and x.dtype.kind in "iu"
    return not is_repeat and _is_ours_to_answer(other)


def _forward(lookup: Callable[[], _Binary]) -> _Binary:
    def method(self: Array, other: Any) -> Any:
        is_ours = isinstance(other, _NUMBERS) or _is_ours_to_answer(other)
        return lookup()(self, other) if is_ours else NotImplemented

    return method


def _reflected(lookup: Callable[[], _Binary]) -> _Binary:
    def method(self: Array, other: Any) -> Any:
        return lookup()(other, self) if _is_operand(other) else NotImplemented

    return method


def _in_place(lookup: Callable[[], _Binary]) -> _Binary:
    def method(self: Array, other: Any) -> Any:
        if not _is_operand(other):
            return NotImplemented
        result = lookup()(self, other)
        return result if self._is_scalar else _api.writing.update(self, result)

    return method


def _equality(lookup: Callable[[], _Binary], if_unlike: bool) -> _Binary:
    def method(self: Array, other: Any) -> Any:
        if _is_ours_to_answer(other):
            return lookup()(self, other)
        if other is None or isinstance(other, str | bytes):
            # Python's answer would be one bool, and `x[x != None]` would then add an axis.
            return _api.recording.filled(self.device, self.shape, if_unlike, bool_)
        return NotImplemented

    return method


def _all_forms(lookup: Callable[[], _Binary]) -> tuple[_Binary, _Binary, _Binary]:
    return _forward(lookup), _reflected(lookup), _in_place(lookup)


class Operators:
    """The base of `Array`."""

    __slots__ = ()

    __add__, __radd__, __iadd__ = _all_forms(lambda: _api.elementwise.add)
    __sub__, __rsub__, __isub__ = _all_forms(lambda: _api.elementwise.subtract)
    __imul__ = _in_place(lambda: _api.elementwise.multiply)
    __truediv__, __rtruediv__, __itruediv__ = _all_forms(lambda: _api.elementwise.divide)
    __floordiv__, __rfloordiv__, __ifloordiv__ = _all_forms(lambda: _api.elementwise.floor_divide)
    __mod__, __rmod__, __imod__ = _all_forms(lambda: _api.elementwise.remainder)
    __pow__, __rpow__, __ipow__ = _all_forms(lambda: _api.elementwise.pow)
    __and__, __rand__, __iand__ = _all_forms(lambda: _api.logic.bitwise_and)
    __or__, __ror__, __ior__ = _all_forms(lambda: _api.logic.bitwise_or)
    __xor__, __rxor__, __ixor__ = _all_forms(lambda: _api.logic.bitwise_xor)
    __lshift__, __rlshift__, __ilshift__ = _all_forms(lambda: _api.logic.bitwise_left_shift)
    __rshift__, __rrshift__, __irshift__ = _all_forms(lambda: _api.logic.bitwise_right_shift)
    __matmul__, __rmatmul__, __imatmul__ = _all_forms(lambda: _api.linear_algebra.matmul)

    __eq__ = _equality(lambda: _api.logic.equal, False)  # type: ignore[assignment]
    __ne__ = _equality(lambda: _api.logic.not_equal, True)  # type: ignore[assignment]
    __lt__ = _forward(lambda: _api.logic.less)
    __le__ = _forward(lambda: _api.logic.less_equal)
    __gt__ = _forward(lambda: _api.logic.greater)
    __ge__ = _forward(lambda: _api.logic.greater_equal)

    def __mul__(self: Any, other: Any) -> Array:
        return _api.elementwise.multiply(self, other) if _multiplies(self, other) else NotImplemented

    def __rmul__(self: Any, other: Any) -> Array:
        return _api.elementwise.multiply(other, self) if _multiplies(self, other) else NotImplemented

    def __divmod__(self, other: Any) -> tuple[Array, Array]:
        return _api.elementwise.floor_divide(self, other), _api.elementwise.remainder(self, other)

    def __rdivmod__(self, other: Any) -> tuple[Array, Array]:
        return _api.elementwise.floor_divide(other, self), _api.elementwise.remainder(other, self)

    def __neg__(self) -> Array:
        return _api.elementwise.negative(self)

    def __pos__(self) -> Array:
        return _api.elementwise.positive(self)

    def __abs__(self) -> Array:
        return _api.elementwise.abs(self)

    def __invert__(self) -> Array:
        return _api.logic.bitwise_invert(self)


_NUMBERS = (Operators, float, int, complex)
_OPERAND_TYPES = (*_NUMBERS, list, tuple, range)
