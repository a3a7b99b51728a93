"""What `gt.float32` and its kin are. In NumPy such a name is a dtype, a conversion and a class at once."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._array import Array
from .._core.dtypes import DType
from .creation import asarray


class ScalarType:
    """Stands for one of NumPy's dtype objects: it equals it, hashes as it does and has its attributes.

    A dtype object cannot be called or subclassed, and NumPy's scalar types hash unlike their dtypes.
    """

    __slots__ = ("__name__", "__numpy_dtype__", "dtype")

    def __init__(self, dtype: DType) -> None:
        # NumPy takes any object with one of these for a dtype. The first is looked for since 2.4.
        self.__numpy_dtype__ = self.dtype = dtype
        self.__name__ = dtype.name

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """For `isinstance(gt.float32, np.dtype)`, without which `np.isdtype` would give a wrong answer."""
        return type(self.dtype)

    def __call__(self, value: Any = 0, /) -> Any:
        """An array in this dtype. A number becomes NumPy's scalar, which takes no trip to the device."""
        if np.isscalar(value):
            return self.dtype.type(value)
        x = asarray(value, self.dtype)
        return x if x.ndim else x[()]

    def __instancecheck__(self, value: object) -> bool:
        if isinstance(value, Array):
            return value._is_scalar and value.dtype == self.dtype
        return isinstance(value, self.dtype.type)

    def __eq__(self, other: object) -> bool:
        # To NumPy's float64, None is another name for itself.
        return other is not None and self.dtype == other

    def __hash__(self) -> int:
        return hash(self.dtype)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.dtype, name)

    def __reduce__(self) -> tuple[object, ...]:
        return ScalarType, (self.dtype,)

    def __str__(self) -> str:
        return str(self.dtype)

    def __repr__(self) -> str:
        return repr(self.dtype)
