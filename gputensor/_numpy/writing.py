"""NumPy's functions that write to an array, and `x.flat`."""

from __future__ import annotations

from collections.abc import Iterator
from math import prod
from typing import Any

import gputensor as gt

from .._api.arguments import as_shape
from .._api.creation import indices_from
from .._api.recording import device_of, positions, with_view
from .._api.selection import in_bounds
from .._api.writing import as_value_for, assign_where, fitted, flattened, written_on_host
from .._array import Array
from .._core import dtypes
from .._core.view import Shape
from . import operands
from .outputs import require_cast, source_dtype

__all__ = ["copyto", "put", "putmask", "resize"]


class Flat:
    """`x.flat`: the elements of an array in row-major order, to be read, written or iterated."""

    def __init__(self, base: Array) -> None:
        self.base = base

    def __len__(self) -> int:
        return self.base.size

    def __iter__(self) -> Iterator[Array]:
        return iter(self.base.reshape(-1))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return self.base.reshape(-1).__array__(dtype, copy)

    def __getitem__(self, key: Any) -> Array:
        return self.base.reshape(-1)[key].copy()

    def __setitem__(self, key: Any, value: Any) -> None:
        """As in NumPy, the values are repeated or cut to fit."""
        with flattened(self.base, "flat") as flat:
            values = as_value_for(flat, value, "flat")
            if values.size == 1:
                flat[key] = with_view(values, values._view.split(()))
            elif values.size:
                is_positions = type(key) is Array and key.dtype.kind in "iu"
                flat[key] = _cycled(values, key.shape if is_positions else flat[key].shape)


def resize(a: Any, new_shape: Any) -> Array:
    """A new array, filled with the flattened `a` over and over, or with zeros if that is empty."""
    x, shape = operands.one(a, "resize"), as_shape(new_shape, "resize")
    if not x.size:
        return gt.zeros_like(x, shape=shape)
    values = _cycled(x, shape)
    return values.copy() if values.size <= x.size else values


def _cycled(x: Array, shape: Shape) -> Array:
    """The flattened `x` over and over, as a view if there can be one."""
    if x.shape == shape:
        return x
    flat, size = x.ravel(), prod(shape)
    if size <= flat.size:
        return flat[:size].reshape(shape)
    return flat[positions(flat.device, shape, dtypes.uint32) % flat.size]


def copyto(dst: Any, src: Any, casting: Any = "same_kind", where: Any = True) -> None:
    """`dst[...] = src`, where the mask `where` holds."""
    if written_on_host("copyto", dst, src, casting=casting, where=where):
        return
    device_of("copyto", dst, src, where)
    require_cast(source_dtype(src, dst.dtype), dst.dtype, casting, "copyto")
    value = fitted(as_value_for(dst, src, "copyto"), dst.shape, "copyto")
    if where is True:
        dst[...] = value
    else:
        assign_where(dst, where, value, "copyto")


def put(a: Any, ind: Any, v: Any, mode: Any = "raise") -> None:
    """`a.flat[ind] = v`. `mode` may "wrap" or "clip" the positions."""
    if written_on_host("put", a, ind, v, mode=mode):
        return
    # These are positions even where, as a key, they would be a mask or the coordinates of one element.
    places = indices_from(ind, "put")
    places = places.astype(dtypes.uint8) if places.dtype == dtypes.bool_ else places
    a.flat[in_bounds(places, a.size, mode, "put")] = v


def putmask(a: Any, /, mask: Any, values: Any) -> None:
    """Where `mask` holds, write the element of `values` at that flat position, `values` being repeated."""
    if written_on_host("putmask", a, mask, values):
        return
    operands.device_within("putmask", a, mask, values)
    chosen = gt.asarray(mask, bool, device=a.device).reshape(a.shape)
    if (given := as_value_for(a, values, "putmask")).size:
        assign_where(a, chosen, _cycled(given, a.shape), "putmask")
