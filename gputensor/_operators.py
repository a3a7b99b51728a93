"""Python's operators on arrays."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeAlias

# Its modules import the array, so they are looked up only when an operator runs.
from . import _api
from ._api import foreign, functions
from ._api.functions import Function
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
    is_repeat = isinstance(other, list | tuple) and x._is_scalar and x.dtype.kind in "iu"
    return not is_repeat and _is_ours_to_answer(other)


def _forward(function: Function) -> _Binary:
    def method(self: Array, other: Any) -> Any:
        is_ours = isinstance(other, _NUMBERS) or _is_ours_to_answer(other)
        return _api.mapping.apply(function, self, other) if is_ours else NotImplemented

    return method


def _reflected(function: Function) -> _Binary:
    def method(self: Array, other: Any) -> Any:
        is_ours = isinstance(other, _NUMBERS) or _is_operand(other)
        return _api.mapping.apply(function, other, self) if is_ours else NotImplemented

    return method


def _in_place(compute: _Binary) -> _Binary:
    def method(self: Array, other: Any) -> Any:
        if not (isinstance(other, _NUMBERS) or _is_operand(other)):
            return NotImplemented
        result = compute(self, other)
        return result if self._is_scalar else _api.writing.update(self, result)

    return method


def _equality(function: Function, if_unlike: bool) -> _Binary:
    def method(self: Array, other: Any) -> Any:
        if isinstance(other, _NUMBERS) or _is_ours_to_answer(other):
            return _api.mapping.apply(function, self, other)
        if other is None or isinstance(other, str | bytes):
            # Python's answer would be one bool, and `x[x != None]` would then add an axis.
            return _api.recording.filled(self.device, self.shape, if_unlike, bool_)
        return NotImplemented

    return method


def _all_forms(function: Function) -> tuple[_Binary, _Binary, _Binary]:
    return (
        _forward(function),
        _reflected(function),
        _in_place(lambda x, y: _api.mapping.apply(function, x, y)),
    )


def _all_forms_of(compute: _Binary) -> tuple[_Binary, _Binary, _Binary]:
    """For an operator that is more than one elementwise function."""
    return (
        lambda self, other: compute(self, other) if _is_ours_to_answer(other) else NotImplemented,
        lambda self, other: compute(other, self) if _is_operand(other) else NotImplemented,
        _in_place(compute),
    )


class Operators:
    """The base of `Array`."""

    __slots__ = ()

    __add__, __radd__, __iadd__ = _all_forms(functions.ADD)
    __sub__, __rsub__, __isub__ = _all_forms(functions.SUBTRACT)
    __imul__ = _all_forms(functions.MULTIPLY)[2]
    __truediv__, __rtruediv__, __itruediv__ = _all_forms(functions.DIVIDE)
    __floordiv__, __rfloordiv__, __ifloordiv__ = _all_forms(functions.FLOOR_DIVIDE)
    __mod__, __rmod__, __imod__ = _all_forms(functions.REMAINDER)
    __and__, __rand__, __iand__ = _all_forms(functions.BITWISE_AND)
    __or__, __ror__, __ior__ = _all_forms(functions.BITWISE_OR)
    __xor__, __rxor__, __ixor__ = _all_forms(functions.BITWISE_XOR)
    __lshift__, __rlshift__, __ilshift__ = _all_forms(functions.BITWISE_LEFT_SHIFT)
    __rshift__, __rrshift__, __irshift__ = _all_forms(functions.BITWISE_RIGHT_SHIFT)
    __pow__, __rpow__, __ipow__ = _all_forms_of(lambda x, y: _api.elementwise.pow(x, y))
    __matmul__, __rmatmul__, __imatmul__ = _all_forms_of(lambda x, y: _api.linear_algebra.matmul(x, y))

    __eq__ = _equality(functions.EQUAL, False)  # type: ignore[assignment]
    __ne__ = _equality(functions.NOT_EQUAL, True)  # type: ignore[assignment]
    __lt__ = _forward(functions.LESS)
    __le__ = _forward(functions.LESS_EQUAL)
    __gt__ = _forward(functions.GREATER)
    __ge__ = _forward(functions.GREATER_EQUAL)

    def __mul__(self: Any, other: Any) -> Array:
        is_ours = isinstance(other, _NUMBERS) or _multiplies(self, other)
        return _api.mapping.apply(functions.MULTIPLY, self, other) if is_ours else NotImplemented

    def __rmul__(self: Any, other: Any) -> Array:
        is_ours = isinstance(other, _NUMBERS) or _multiplies(self, other)
        return _api.mapping.apply(functions.MULTIPLY, other, self) if is_ours else NotImplemented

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
