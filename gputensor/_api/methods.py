"""NumPy's everyday methods, with NumPy's arguments. Each forwards to the namespace."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal

# The array is built on this module, so the namespace is still empty here, and is used only in calls.
import gputensor as gt

if TYPE_CHECKING:
    from .._array import Array


def _into(out: Any, result: Array) -> Any:
    """NumPy's `out=`: an array of either kind that gets the result, and is returned in its place."""
    if out is None:
        return result
    if out.shape != result.shape:
        raise ValueError(f"out must have the result's shape {result.shape}, got {out.shape}")
    out[...] = result
    return out


def _typed(x: Array, dtype: Any) -> Array:
    return x if dtype is None else gt.astype(x, dtype, copy=False)


def _read_only(copy: Array) -> Array:
    """For a copy where NumPy gives a view, so that a write meant for the original is not lost in silence."""
    copy._is_read_only = True
    return copy


def _is_column_major(order: str, op: str) -> bool:
    if order not in ("C", "F"):
        raise ValueError(f'{op}: order must be "C" or "F", got {order!r}')
    return order == "F"


class Methods:
    """A base of `Array`."""

    __slots__ = ()

    def astype(self: Any, dtype: Any, *, copy: bool = True, device: Any = None) -> Array:
        return gt.astype(self, dtype, copy=copy, device=device)

    def copy(self: Any, order: str = "C") -> Array:
        """A copy. Where its elements lie cannot be seen, so `order` changes nothing."""
        return gt.asarray(self, copy=True)

    def fill(self: Any, value: Any) -> None:
        self[...] = value

    # Shapes

    def reshape(self: Any, *shape: Any, order: Literal["C", "F"] = "C", copy: bool | None = None) -> Array:
        sizes = shape[0] if len(shape) == 1 else shape
        if _is_column_major(order, "reshape"):
            return gt.reshape(self.T, sizes[::-1] if hasattr(sizes, "__len__") else sizes, copy=copy).T
        return gt.reshape(self, sizes, copy=copy)

    def ravel(self: Any, order: Literal["C", "F"] = "C") -> Array:
        return gt.reshape(self.T if _is_column_major(order, "ravel") else self, -1)

    def flatten(self: Any, order: Literal["C", "F"] = "C") -> Array:
        return gt.reshape(self.T if _is_column_major(order, "flatten") else self, -1, copy=True)

    def transpose(self: Any, *axes: Any) -> Array:
        return gt.permute_dims(self, axes[0] if len(axes) == 1 else axes or None)

    def swapaxes(self: Any, axis1: int, axis2: int) -> Array:
        return gt.swapaxes(self, axis1, axis2)

    def squeeze(self: Any, axis: Any = None) -> Array:
        return gt.squeeze(self, axis)

    def repeat(self: Any, repeats: Any, axis: int | None = None) -> Array:
        return gt.repeat(self, repeats, axis)

    def take(self: Any, indices: Any, axis: int | None = None, out: Any = None) -> Any:
        return _into(out, gt.take(self, indices, axis))

    # Elements

    @property
    def real(self: Any) -> Array:
        return _read_only(gt.real(self)) if self.dtype.kind == "c" else self[...]

    @property
    def imag(self: Any) -> Array:
        return _read_only(gt.imag(self))

    def conj(self: Any) -> Array:
        return gt.conj(self)

    conjugate = conj

    def clip(self: Any, min: Any = None, max: Any = None, out: Any = None) -> Any:
        return _into(out, gt.clip(self, min, max))

    def round(self: Any, decimals: int = 0, out: Any = None) -> Any:
        if decimals == 0 or (decimals > 0 and self.dtype.kind in "biu"):
            return _into(out, gt.round(self))
        scale = 10.0 ** abs(decimals)
        rounded = gt.round(self * scale) / scale if decimals > 0 else gt.round(self / scale) * scale
        return _into(out, _typed(rounded, self.dtype))

    def nonzero(self: Any) -> tuple[Array, ...]:
        return gt.nonzero(self)

    def argsort(self: Any, axis: int = -1) -> Array:
        return gt.argsort(self, axis=axis)

    def sort(self: Any, axis: int = -1) -> None:
        self[...] = gt.sort(self, axis=axis)

    # Reductions

    def sum(self: Any, axis: Any = None, dtype: Any = None, out: Any = None, keepdims: bool = False) -> Any:
        return _into(out, gt.sum(self, axis=axis, dtype=dtype, keepdims=keepdims))

    def prod(self: Any, axis: Any = None, dtype: Any = None, out: Any = None, keepdims: bool = False) -> Any:
        return _into(out, gt.prod(self, axis=axis, dtype=dtype, keepdims=keepdims))

    def mean(self: Any, axis: Any = None, dtype: Any = None, out: Any = None, keepdims: bool = False) -> Any:
        return _into(out, _typed(gt.mean(_typed(self, dtype), axis=axis, keepdims=keepdims), dtype))

    def var(
        self: Any,
        axis: Any = None,
        dtype: Any = None,
        out: Any = None,
        ddof: float = 0,
        keepdims: bool = False,
    ) -> Any:
        return _into(out, gt.var(_typed(self, dtype), axis=axis, correction=ddof, keepdims=keepdims))

    def std(
        self: Any,
        axis: Any = None,
        dtype: Any = None,
        out: Any = None,
        ddof: float = 0,
        keepdims: bool = False,
    ) -> Any:
        return _into(out, gt.std(_typed(self, dtype), axis=axis, correction=ddof, keepdims=keepdims))

    def min(self: Any, axis: Any = None, out: Any = None, keepdims: bool = False) -> Any:
        return _into(out, gt.min(self, axis=axis, keepdims=keepdims))

    def max(self: Any, axis: Any = None, out: Any = None, keepdims: bool = False) -> Any:
        return _into(out, gt.max(self, axis=axis, keepdims=keepdims))

    def argmin(self: Any, axis: int | None = None, out: Any = None, *, keepdims: bool = False) -> Any:
        return _into(out, gt.argmin(self, axis=axis, keepdims=keepdims))

    def argmax(self: Any, axis: int | None = None, out: Any = None, *, keepdims: bool = False) -> Any:
        return _into(out, gt.argmax(self, axis=axis, keepdims=keepdims))

    def any(self: Any, axis: Any = None, out: Any = None, keepdims: bool = False) -> Any:
        return _into(out, gt.any(self, axis=axis, keepdims=keepdims))

    def all(self: Any, axis: Any = None, out: Any = None, keepdims: bool = False) -> Any:
        return _into(out, gt.all(self, axis=axis, keepdims=keepdims))

    def cumsum(self: Any, axis: int | None = None, dtype: Any = None, out: Any = None) -> Any:
        return _into(out, gt.cumulative_sum(self.ravel() if axis is None else self, axis=axis, dtype=dtype))

    def cumprod(self: Any, axis: int | None = None, dtype: Any = None, out: Any = None) -> Any:
        return _into(out, gt.cumulative_prod(self.ravel() if axis is None else self, axis=axis, dtype=dtype))
