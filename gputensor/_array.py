"""The array: a cell, a view of it, and methods that forward to the API."""

from __future__ import annotations

import operator
from collections.abc import Collection, Iterator
from types import GenericAlias, ModuleType
from typing import Any

import gputensor

from ._api.methods import Methods
from ._core.dtypes import DType, HostArray
from ._core.view import Shape, View, row_major_strides
from ._engine.device import Device
from ._graph.nodes import Cell
from ._operators import Operators

#: The versions of the standard that a caller may ask for. One namespace serves them all.
_API_VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12", "2025.12")


class Array(Operators, Methods):
    """An n-dimensional array on a device. Make one with `asarray`, `zeros` and their kin.

    It behaves as a NumPy array does, views and writes included. Its ops are recorded, and run
    together when a result is read.
    """

    __slots__ = ("__weakref__", "_cell", "_device", "_is_read_only", "_is_variable", "_view")
    #: dask picks the implementation for a mix of chunk types by this.
    __array_priority__ = 100

    def __init__(self, device: Device, cell: Cell, view: View, is_read_only: bool = False) -> None:
        self._device = device
        self._cell = cell
        self._view = view
        self._is_read_only = is_read_only

    def __class_getitem__(cls, parameters: Any) -> GenericAlias:
        """For annotations that were written for `numpy.ndarray`."""
        return GenericAlias(cls, parameters)

    def _with_view(self, view: View) -> Array:
        """Another view of the same elements, which can be written only if this one can."""
        if not self._view.shape and self._is_scalar:
            # A scalar is a value, which no write to a view changes.
            return Array(self._device, self.copy()._cell, view, self._is_read_only)
        other = Array(self._device, self._cell, view, self._is_read_only)
        return other if view.shape else other._as_variable()

    def _as_variable(self) -> Array:
        """Mark an array that was created or viewed. Other 0-d arrays stand for NumPy's scalars."""
        self._is_variable = True
        return self

    @property
    def _is_scalar(self) -> bool:
        """Whether NumPy would have a scalar here: a value, which `+=` replaces and a dict takes as a key."""
        return not self._view.shape and self._cell.node.size == 1 and not hasattr(self, "_is_variable")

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
    def itemsize(self) -> int:
        return self.dtype.itemsize

    @property
    def nbytes(self) -> int:
        """The bytes that the elements take in NumPy. The device may need fewer: see `storage`."""
        return self.size * self.dtype.itemsize

    @property
    def strides(self) -> Shape:
        """The step along each axis, in the bytes that the elements take in NumPy."""
        steps = row_major_strides(self.shape) if self._view.is_contiguous else self._view.strides
        return tuple(step * self.dtype.itemsize for step in steps)

    @property
    def T(self) -> Array:
        return manipulation.permute_dims(self)

    @property
    def mT(self) -> Array:
        if self.ndim < 2:
            raise ValueError(f"mT: takes a matrix or a stack of matrices, got shape {self.shape}")
        return manipulation.swapaxes(self, -1, -2)

    def __array_namespace__(self, /, *, api_version: str | None = None) -> ModuleType:
        if api_version is not None and api_version not in _API_VERSIONS:
            raise ValueError(
                f"api_version must be None or one of {', '.join(_API_VERSIONS)}, got {api_version!r}"
            )
        return gputensor

    def to_device(self, device: Device | str, /, *, stream: None = None) -> Array:
        """This array if it is on `device`, else a copy there."""
        if stream is not None:
            raise ValueError(f"to_device: devices have no streams, so stream must be None, got {stream!r}")
        return creation.asarray(self, device=device)

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        return dispatch.array_ufunc(ufunc, method, inputs, options)

    def __array_function__(
        self, function: Any, types: Collection[type], arguments: tuple[Any, ...], options: dict[str, Any]
    ) -> Any:
        return dispatch.array_function(self, function, types, arguments, options)

    def __dask_tokenize__(self) -> tuple[object, ...]:
        return exchange.token(self)

    # Reading

    def numpy(self) -> HostArray:
        """Compute the array if need be, and return a copy of it in host memory."""
        return self._device.read(self._cell, self._view)

    def __array__(self, dtype: DType | None = None, copy: bool | None = None) -> HostArray:
        if copy is False:
            raise ValueError(f"an array on {self._device} cannot become a NumPy array without a copy")
        return self.numpy() if dtype is None else self.numpy().astype(dtype, copy=False)

    def __dlpack__(
        self,
        /,
        *,
        stream: None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        return dlpack.export(self, stream, max_version, dl_device, copy)

    def __dlpack_device__(self) -> tuple[int, int]:
        return dlpack.device_of(self)

    def item(self, *position: Any) -> Any:
        """The one element as a Python number, or that at a flat position or at coordinates."""
        if position:
            key = position[0] if len(position) == 1 else position
            return (self[key] if isinstance(key, tuple) else self.flat[key]).item()
        if self.size != 1:
            raise ValueError(f"only an array of one element is a scalar, got shape {self.shape}")
        return self.numpy().item()

    def tolist(self) -> Any:
        return self.numpy().tolist()

    def tobytes(self, order: Any = "C") -> bytes:
        return self.numpy().tobytes(order)

    def tofile(self, fid: Any, /, sep: str = "", format: str = "%s") -> None:
        self.numpy().tofile(fid, sep, format)

    def is_integer(self) -> bool:
        """Whether the one element is a whole number."""
        return float(self).is_integer()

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

    def __hash__(self) -> int:
        if not self._is_scalar:
            raise TypeError("unhashable type: 'Array'")
        return hash(self.item())

    def __round__(self, ndigits: int | None = None) -> Any:
        return round(self.item(), ndigits)

    def __trunc__(self) -> int:
        return int(self)

    def __str__(self) -> str:
        return text.as_text(self)

    def __repr__(self) -> str:
        return text.describe(self)

    def _repr_html_(self) -> str:
        return notebook.as_html(self)

    def __format__(self, spec: str) -> str:
        return super().__format__(spec) if self.shape else format(self.numpy(), spec)

    def __reduce__(self) -> tuple[object, ...]:
        return exchange.reduced(self)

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

    def __contains__(self, value: Any) -> bool:
        return bool(gputensor.any(self == value))

    def __getitem__(self, key: Any) -> Array:
        return indexing.get_item(self, key)

    def __setitem__(self, key: Any, value: Any) -> None:
        indexing.set_item(self, key, value)


def new_array(device: Device, cell: Cell, view: View, is_read_only: bool = False) -> Array:
    """`Array(...)` in two thirds of the time, for the paths that every op takes."""
    x: Array = _new(Array)
    x._device = device
    x._cell = cell
    x._view = view
    x._is_read_only = is_read_only
    return x


_new = object.__new__

# These modules make arrays, so they import this one. They come last, when the class exists.
from ._api import creation, exchange, indexing, manipulation  # noqa: E402
from ._display import notebook, text  # noqa: E402
from ._interop import dispatch, dlpack  # noqa: E402
