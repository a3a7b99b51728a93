"""NumPy's names for what the standard has under others."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

import gputensor as gt

from .._api import constants
from .._api.arguments import as_choice
from .._api.creation import ORDERS
from .._api.foreign import is_host_only
from .._api.host_data import is_text_or_dates
from .._array import Array
from .._core.view import Shape
from .._engine.device import Device
from . import operands
from .outputs import with_out
from .standard import EXTENDED

__all__ = [
    "absolute", "amax", "amin", "arccos", "arccosh", "arcsin", "arcsinh", "arctan", "arctan2", "arctanh",
    "around", "array", "asanyarray", "ascontiguousarray", "asfortranarray", "bitwise_not", "bool_",
    "cdouble", "conjugate", "copy", "csingle", "cumprod", "cumsum", "double", "fix", "half", "int_", "intc",
    "intp", "invert", "iscomplexobj", "isrealobj", "isscalar", "left_shift", "may_share_memory", "mod",
    "ndarray", "ndim", "power", "ravel", "right_shift", "shape", "shares_memory", "single", "size",
    "transpose", "true_divide", "uint", "uintp",
]  # fmt: skip

ndarray = Array

bool_ = constants.bool
intc = constants.int32
int_ = intp = constants.int64
uint = uintp = constants.uint64
half = constants.float16
single = constants.float32
double = constants.float64
csingle = constants.complex64
cdouble = constants.complex128

_functions: dict[str, Callable[..., Array]] = EXTENDED
absolute = _functions["abs"]
amax = _functions["max"]
amin = _functions["min"]
arccos = _functions["acos"]
arccosh = _functions["acosh"]
arcsin = _functions["asin"]
arcsinh = _functions["asinh"]
arctan = _functions["atan"]
arctan2 = _functions["atan2"]
arctanh = _functions["atanh"]
around = _functions["round"]
bitwise_not = invert = _functions["bitwise_invert"]
conjugate = _functions["conj"]
fix = _functions["trunc"]
left_shift = _functions["bitwise_left_shift"]
mod = _functions["remainder"]
power = _functions["pow"]
right_shift = _functions["bitwise_right_shift"]
true_divide = _functions["divide"]


def array(
    object: Any,
    dtype: Any = None,
    *,
    copy: bool | None = True,
    order: str | None = None,
    subok: bool = False,
    ndmin: int = 0,
    device: Device | str | None = None,
) -> Array:
    """`asarray`, but a copy by default, and with leading axes of size 1 up to `ndmin`.

    No device holds text, dates or records, so those make a NumPy array.

    >>> gt.array([1, 2], ndmin=2).shape
    (1, 2)
    """
    try:
        x = gt.asarray(object, dtype, order, device=device, copy=copy)
    except TypeError:
        if device is not None or not (is_text_or_dates(object) if dtype is None else is_host_only(dtype)):
            raise
        return np.array(object, dtype, copy=copy, ndmin=ndmin)  # type: ignore[return-value]
    return x if x.ndim >= ndmin else x[(None,) * (ndmin - x.ndim)]


def asanyarray(
    a: Any,
    dtype: Any = None,
    order: str | None = None,
    *,
    device: Device | str | None = None,
    copy: bool | None = None,
) -> Array:
    """`asarray`, as there are no subclasses to keep."""
    return gt.asarray(a, dtype, order, device=device, copy=copy)


def ascontiguousarray(a: Any, dtype: Any = None) -> Array:
    """An array of at least one dimension whose elements lie in row-major order: `a`, or else a copy."""
    x = array(a, dtype, copy=None, ndmin=1)
    return x if x._view.is_contiguous else x.copy()


def asfortranarray(a: Any, dtype: Any = None) -> Array:
    """An array of at least one dimension whose elements lie in column-major order: `a`, or else a copy."""
    return ascontiguousarray(gt.asarray(a, dtype).T).T


def copy(a: Any, order: str | None = None, subok: bool = False) -> Array:
    """A new array with the values of `a`."""
    return gt.asarray(a, None, as_choice(order, ORDERS, "order", "copy"), copy=True)


def transpose(a: Any, axes: Sequence[int] | None = None) -> Array:
    """`permute_dims`: a view with the axes in the order given, or reversed."""
    return gt.permute_dims(a, axes)


def ravel(a: Any, order: str = "C") -> Array:
    """The elements along one axis: a view if they lie side by side in that order."""
    return operands.one(a, "ravel").ravel(order)


@with_out
def cumsum(a: Any, axis: int | None = None, dtype: Any = None) -> Array:
    """The running sum along `axis`, or with None along the flattened array."""
    return gt.cumulative_sum(ravel(a) if axis is None else a, axis, dtype)


@with_out
def cumprod(a: Any, axis: int | None = None, dtype: Any = None) -> Array:
    """The running product along `axis`, or with None along the flattened array."""
    return gt.cumulative_prod(ravel(a) if axis is None else a, axis, dtype)


def _stand_in(a: Any) -> Any:
    """Something of the shape and dtype of `a` that NumPy can look at without a readback."""
    return np.broadcast_to(np.zeros((), a.dtype), a.shape) if isinstance(a, Array) else a


def shape(a: Any) -> Shape:
    """The shape of an array, or of the array that `a` would make."""
    return tuple(np.shape(_stand_in(a)))


def ndim(a: Any) -> int:
    """The number of axes of an array, or of the array that `a` would make."""
    return len(shape(a))


def size(a: Any, axis: int | None = None) -> int:
    """The number of elements, in all or along `axis`."""
    return np.size(_stand_in(a), axis)


def iscomplexobj(x: Any) -> bool:
    """Whether the dtype is complex, whatever the values."""
    return np.iscomplexobj(_stand_in(x))


def isrealobj(x: Any) -> bool:
    """Whether the dtype is not complex."""
    return not iscomplexobj(x)


def isscalar(element: Any) -> bool:
    """Whether this is a number, or a 0-d result where NumPy would have given one."""
    return element._is_scalar if isinstance(element, Array) else np.isscalar(element)


def may_share_memory(a: Any, b: Any, /) -> bool:
    """Whether both are views of one array, with ranges that overlap."""
    return np.may_share_memory(*_footprints(a, b))


def shares_memory(a: Any, b: Any, /) -> bool:
    """Whether both are views of one array, with an element in common."""
    return np.shares_memory(*_footprints(a, b))


def _footprints(a: Any, b: Any) -> tuple[Any, Any]:
    """NumPy arrays that overlap as these do. Their addresses may be compared, but never read."""
    if not isinstance(a, Array) and not isinstance(b, Array):
        return a, b
    if getattr(a, "_cell", None) is not getattr(b, "_cell", None):
        return (), ()
    strided = np.lib.stride_tricks.as_strided
    base = strided(np.zeros(1, np.uint8), (a._cell.node.size,), (1,))
    first, second = (strided(base[x._view.offset :], x.shape, x._view.strides) for x in (a, b))
    return first, second
