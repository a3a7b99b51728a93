"""The array: a cell, a view of it, and methods that forward to the API."""

from __future__ import annotations

import operator
from collections.abc import Iterator, Sequence
from types import ModuleType
from typing import Any

from ._core.dtypes import DType, HostArray
from ._core.view import Shape, View
from ._engine.device import Device
from ._graph.nodes import Cell
from ._operators import Operators


class Array(Operators):
    """An n-dimensional array on a device. Make one with `asarray`, `zeros` and their kin.

    It behaves as a NumPy array does, views and writes included. Its ops are recorded, and run
    together when a result is read.
    """

    __slots__ = ("__weakref__", "_cell", "_device", "_view")
    #: Makes `ndarray + array` come to `__radd__`.
    __array_priority__ = 100
    __hash__ = None  # type: ignore[assignment]

    def __init__(self, device: Device, cell: Cell, view: View) -> None:
        self._device = device
        self._cell = cell
        self._view = view

    @property
    def shape(self) -> Shape:
        return self._view.shape

    @property
    def ndim(self) -> int:
        return len(self._view.shape)

    @property
    def size(self) -> int:
        return self._view.size

    @property
    def dtype(self) -> DType:
        return self._cell.node.storage.dtype

    @property
    def device(self) -> Device:
        return self._device

    @property
    def storage(self) -> str:
        """The form in which the device holds the elements: for int64, "uint32" or "uint32x2"."""
        return self._cell.node.storage.name

    @property
    def T(self) -> Array:
        return manipulation.permute_dims(self, tuple(reversed(range(self.ndim))))

    def __array_namespace__(self, /, *, api_version: str | None = None) -> ModuleType:
        import gputensor

        return gputensor

    # Reading

    def numpy(self) -> HostArray:
        """Compute the array if need be, and return a copy of it in host memory."""
        return self._device.read(self._cell, self._view)

    def __array__(self, dtype: DType | None = None, copy: bool | None = None) -> HostArray:
        if copy is False:
            raise ValueError(f"an array on {self._device} cannot become a NumPy array without a copy")
        return self.numpy() if dtype is None else self.numpy().astype(dtype, copy=False)

    def item(self) -> Any:
        if self.size != 1:
            raise ValueError(f"only an array of one element is a scalar, got shape {self.shape}")
        return self.numpy().item()

    def tolist(self) -> Any:
        return self.numpy().tolist()

    def __bool__(self) -> bool:
        return bool(self.item())

    def __int__(self) -> int:
        return int(self.item())

    def __float__(self) -> float:
        return float(self.item())

    def __complex__(self) -> complex:
        return complex(self.item())

    def __index__(self) -> int:
        if self.ndim or self.dtype.kind not in "iu":
            raise TypeError(f"only a 0-d integer array is an index, got {self.dtype} of shape {self.shape}")
        return operator.index(self.item())

    def __repr__(self) -> str:
        return display.describe(self)

    def __reduce__(self) -> tuple[object, ...]:
        return creation.asarray, (self.numpy(),)

    def __deepcopy__(self, memo: object = None) -> Array:
        return self.copy()

    __copy__ = __deepcopy__

    # Indexing

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("a 0-d array has no len() and cannot be iterated")
        return self.shape[0]

    def __iter__(self) -> Iterator[Array]:
        return (self[position] for position in range(len(self)))

    def __getitem__(self, key: Any) -> Array:
        return indexing.get_item(self, key)

    def __setitem__(self, key: Any, value: Any) -> None:
        indexing.set_item(self, key, value)

    # NumPy's everyday methods

    def astype(self, dtype: Any, *, copy: bool = True) -> Array:
        return data_types.astype(self, dtype, copy=copy)

    def copy(self) -> Array:
        return recording.copy_of(self)

    def to_device(self, device: Device | str, /, *, stream: None = None) -> Array:
        return creation.asarray(self, device=device)

    def reshape(self, *shape: Any, copy: bool | None = None) -> Array:
        return manipulation.reshape(self, shape[0] if len(shape) == 1 else shape, copy=copy)

    def transpose(self, *axes: Any) -> Array:
        return manipulation.permute_dims(self, axes[0] if len(axes) == 1 else axes) if axes else self.T

    def sum(
        self, axis: int | Sequence[int] | None = None, dtype: Any = None, *, keepdims: bool = False
    ) -> Array:
        return reductions.sum(self, axis, dtype=dtype, keepdims=keepdims)


# These modules make arrays, so they import this one. They come last, when the class exists.
from ._api import (  # noqa: E402
    creation,
    data_types,
    display,
    indexing,
    manipulation,
    recording,
    reductions,
)
