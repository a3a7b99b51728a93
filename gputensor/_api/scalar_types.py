"""What `gt.float32` and its kin are. In NumPy such a name is a dtype, a conversion and a class at once."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from .._array import Array
from .._core.dtypes import DType, add_alias
from .creation import asarray


def _ordering(compare: Callable[[Any, Any], Any]) -> Callable[[ScalarType, Any], bool]:
    return lambda self, other: bool(compare(self.dtype, np.dtype(other)))


class ScalarType(type):
    """Stands for one of NumPy's dtype objects: it equals it, hashes as it does and has its attributes.

    A dtype object cannot be called or subclassed, and NumPy's scalar types hash unlike their dtypes. Each
    is a class, because pandas and SciPy tell a dtype from data by `isinstance(value, (type, np.dtype))`.
    """

    dtype: DType

    @property  # type: ignore[misc]
    def __class__(cls) -> type:
        """Makes it an instance of `np.dtype` too, for `np.isdtype`. NumPy 2.6 ignores this."""
        return type(cls.dtype)

    def __call__(cls, value: Any = 0, /, *imaginary: Any) -> Any:
        """An array in this dtype. A number becomes NumPy's scalar, which takes no trip to the device."""
        if np.isscalar(value) or imaginary:
            return cls.dtype.type(value, *imaginary)
        x = asarray(value, cls.dtype)
        return x if x.ndim else x[()]

    def __instancecheck__(cls, value: object) -> bool:
        if isinstance(value, Array):
            return value._is_scalar and value.dtype == cls.dtype
        return isinstance(value, cls.dtype.type)

    def __subclasscheck__(cls, other: type) -> bool:
        return other is cls or issubclass(other, cls.dtype.type)

    def __eq__(cls, other: object) -> bool:
        # To NumPy's float64, None and "float" are other names for itself. pandas takes what equals the
        # second for floats of any size.
        if other is None or (isinstance(other, str) and other == "float"):
            return False
        return cls.dtype == other

    __lt__, __le__, __gt__, __ge__ = map(_ordering, (operator.lt, operator.le, operator.gt, operator.ge))

    def __hash__(cls) -> int:
        return hash(cls.dtype)

    def __getattr__(cls, name: str) -> Any:
        return getattr(cls.dtype, name)

    def __dir__(cls) -> list[str]:
        return dir(cls.dtype)

    def __str__(cls) -> str:
        return str(cls.dtype)

    def __repr__(cls) -> str:
        return repr(cls.dtype)


def scalar_type(dtype: DType) -> ScalarType:
    # NumPy takes any object with one of the first two for a dtype. Pickles name the module.
    kind = ScalarType(dtype.name, (), {"__numpy_dtype__": dtype, "dtype": dtype, "__module__": "gputensor"})
    add_alias(kind, dtype)
    return kind
