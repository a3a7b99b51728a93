"""NumPy's everyday methods, with NumPy's arguments. Each forwards to the namespace."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np

# The array is built on this module, so the namespace is still empty here, and is used only in calls.
import gputensor

from . import foreign

if TYPE_CHECKING:
    from .._array import Array
    from .._numpy.writing import Flat

#: Its functions are declared without the `out` that they are given as the package is imported.
gt: Any = gputensor


def _flat_order(x: Array, order: str, op: str) -> Array:
    """The view whose row-major order is `order` in `x`."""
    if order not in ("C", "F", "A", "K"):
        raise ValueError(f'{op}: order must be "C", "F", "A" or "K", got {order!r}')
    if order == "K":
        return x.transpose(_memory_order(x._view.strides))
    return x.T if order == "F" or (order == "A" and x.T._view.is_contiguous) else x


def _memory_order(strides: tuple[int, ...]) -> list[int]:
    """The axes from the longest step to the shortest. As in NumPy, one that only repeats is never moved."""
    order: list[int] = []
    for axis in reversed(range(len(strides))):
        longer = [at for at, other in enumerate(order) if abs(strides[other]) > abs(strides[axis]) > 0]
        order.insert(longer[-1] + 1 if longer else 0, axis)
    return order


class Methods:
    """A base of `Array`."""

    __slots__ = ()

    def astype(
        self: Any,
        dtype: Any,
        order: str = "K",
        casting: Any = "unsafe",
        subok: bool = True,
        copy: bool = True,
        *,
        device: Any = None,
    ) -> Array:
        """The elements in another dtype. For text, dates or swapped bytes the result is NumPy's array."""
        if casting != "unsafe" and not np.can_cast(self.dtype, dtype, casting):
            raise TypeError(f'astype: cannot cast {self.dtype} to {np.dtype(dtype)} with casting="{casting}"')
        try:
            return gputensor.astype(self, dtype, copy=copy, device=device)
        except TypeError:
            with suppress(TypeError):
                if device is None and foreign.is_host_only(dtype):
                    return self.numpy().astype(dtype)  # type: ignore[no-any-return]
            raise

    def copy(self: Any, order: str = "C") -> Array:
        """A copy, in row-major order whatever `order` says."""
        return gputensor.astype(self, self.dtype)

    def fill(self: Any, value: Any) -> None:
        self[...] = value

    def put(self: Any, indices: Any, values: Any, mode: str = "raise") -> None:
        gputensor.put(self, indices, values, mode)

    @property
    def flat(self: Any) -> Flat:
        return gputensor._numpy.writing.Flat(self)

    @flat.setter
    def flat(self: Any, values: Any) -> None:
        self.flat[:] = values

    # Shapes

    def reshape(self: Any, *shape: Any, order: Any = "C", copy: bool | None = None) -> Array:
        return gputensor.reshape(self, shape[0] if len(shape) == 1 else shape, order, copy=copy)

    def ravel(self: Any, order: str = "C") -> Array:
        x = _flat_order(self, order, "ravel")
        return gputensor.reshape(x, -1, copy=not x._view.is_contiguous)

    def flatten(self: Any, order: str = "C") -> Array:
        return gputensor.reshape(_flat_order(self, order, "flatten"), -1, copy=True)

    def transpose(self: Any, *axes: Any) -> Array:
        return gputensor.permute_dims(self, axes[0] if len(axes) == 1 else axes or None)

    def swapaxes(self: Any, axis1: int, axis2: int) -> Array:
        return gputensor.swapaxes(self, axis1, axis2)

    def squeeze(self: Any, axis: Any = None) -> Array:
        return gputensor.squeeze(self, axis)

    def diagonal(self: Any, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Array:
        return gputensor.diagonal(self, offset, axis1, axis2)

    def repeat(self: Any, repeats: Any, axis: int | None = None) -> Array:
        return gputensor.repeat(self, repeats, axis)

    def take(self: Any, indices: Any, axis: int | None = None, out: Any = None, mode: str = "raise") -> Any:
        return gt.take(self, indices, axis, out=out, mode=mode)

    def compress(self: Any, condition: Any, axis: int | None = None, out: Any = None) -> Any:
        return gt.compress(condition, self, axis, out=out)

    # Elements

    @property
    def real(self: Any) -> Array:
        return gputensor.real(self)

    @real.setter
    def real(self: Any, values: Any) -> None:
        self[...] = _with_parts(self, values, self.imag) if self.dtype.kind == "c" else values

    @property
    def imag(self: Any) -> Array:
        part = gputensor.imag(self)
        part._is_read_only |= self.dtype.kind != "c"
        return part

    @imag.setter
    def imag(self: Any, values: Any) -> None:
        if self.dtype.kind != "c":
            raise TypeError(f"imag: an array of {self.dtype} has no imaginary part to set")
        self[...] = _with_parts(self, self.real, values)

    def conj(self: Any) -> Array:
        return gputensor.conj(self)

    conjugate = conj

    def clip(self: Any, min: Any = None, max: Any = None, out: Any = None) -> Any:
        return gt.clip(self, min, max, out=out)

    def round(self: Any, decimals: int = 0, out: Any = None) -> Any:
        return gt.round(self, decimals, out=out)

    def dot(self: Any, other: Any, out: Any = None) -> Any:
        return gt.dot(self, other, out=out)

    # Order

    def nonzero(self: Any) -> tuple[Array, ...]:
        return gputensor.nonzero(self)

    def searchsorted(self: Any, v: Any, side: Any = "left", sorter: Any = None) -> Array:
        return gputensor.searchsorted(self, v, side, sorter)

    def argsort(self: Any, axis: int | None = -1, kind: str | None = None, *, stable: Any = None) -> Array:
        return gputensor.argsort(self, axis, kind)

    def sort(self: Any, axis: int = -1, kind: str | None = None, *, stable: Any = None) -> None:
        self[...] = gputensor.sort(self, axis, kind)

    def argpartition(self: Any, kth: Any, axis: int | None = -1) -> Array:
        return gputensor.argpartition(self, kth, axis)

    def partition(self: Any, kth: Any, axis: int = -1) -> None:
        self[...] = gputensor.partition(self, kth, axis)

    # Reductions. The further options are the function's, such as `where` and `initial`.

    def sum(
        self: Any,
        axis: Any = None,
        dtype: Any = None,
        out: Any = None,
        keepdims: bool = False,
        **options: Any,
    ) -> Any:
        return gt.sum(self, axis, dtype, out=out, keepdims=keepdims, **options)

    def prod(
        self: Any,
        axis: Any = None,
        dtype: Any = None,
        out: Any = None,
        keepdims: bool = False,
        **options: Any,
    ) -> Any:
        return gt.prod(self, axis, dtype, out=out, keepdims=keepdims, **options)

    def mean(
        self: Any,
        axis: Any = None,
        dtype: Any = None,
        out: Any = None,
        keepdims: bool = False,
        **options: Any,
    ) -> Any:
        return gt.mean(self, axis, dtype, out=out, keepdims=keepdims, **options)

    def var(
        self: Any, axis: Any = None, dtype: Any = None, out: Any = None, ddof: float = 0, **options: Any
    ) -> Any:
        return gt.var(self, axis, dtype, out=out, ddof=ddof, **options)

    def std(
        self: Any, axis: Any = None, dtype: Any = None, out: Any = None, ddof: float = 0, **options: Any
    ) -> Any:
        return gt.std(self, axis, dtype, out=out, ddof=ddof, **options)

    def min(self: Any, axis: Any = None, out: Any = None, keepdims: bool = False, **options: Any) -> Any:
        return gt.min(self, axis, out=out, keepdims=keepdims, **options)

    def max(self: Any, axis: Any = None, out: Any = None, keepdims: bool = False, **options: Any) -> Any:
        return gt.max(self, axis, out=out, keepdims=keepdims, **options)

    def argmin(self: Any, axis: int | None = None, out: Any = None, *, keepdims: bool = False) -> Any:
        return gt.argmin(self, axis, out=out, keepdims=keepdims)

    def argmax(self: Any, axis: int | None = None, out: Any = None, *, keepdims: bool = False) -> Any:
        return gt.argmax(self, axis, out=out, keepdims=keepdims)

    def any(self: Any, axis: Any = None, out: Any = None, keepdims: bool = False, **options: Any) -> Any:
        return gt.any(self, axis, out=out, keepdims=keepdims, **options)

    def all(self: Any, axis: Any = None, out: Any = None, keepdims: bool = False, **options: Any) -> Any:
        return gt.all(self, axis, out=out, keepdims=keepdims, **options)

    def cumsum(self: Any, axis: int | None = None, dtype: Any = None, out: Any = None) -> Any:
        return gt.cumsum(self, axis, dtype, out=out)

    def cumprod(self: Any, axis: int | None = None, dtype: Any = None, out: Any = None) -> Any:
        return gt.cumprod(self, axis, dtype, out=out)

    def trace(
        self: Any, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: Any = None, out: Any = None
    ) -> Any:
        return gt.trace(self, offset, axis1, axis2, dtype, out=out)


def _with_parts(like: Array, real: Any, imag: Any) -> Array:
    gputensor._api.recording.device_within("assignment", like, real, imag)
    parts = (gputensor.asarray(part, like.real.dtype, device=like.device) for part in (real, imag))
    return gputensor._api.elementwise.make_complex(*parts)
