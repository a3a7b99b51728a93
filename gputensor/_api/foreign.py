"""Other libraries' arrays: telling them apart, and reading those of PyTorch, JAX and CuPy."""

from __future__ import annotations

from typing import Any

import array_api_compat as compat
import numpy as np


def is_foreign(obj: object) -> bool:
    return bool(compat.is_torch_array(obj) or compat.is_jax_array(obj) or compat.is_cupy_array(obj))


def wraps_arrays(obj: object) -> bool:
    """Whether `obj` answers ufuncs itself, as the containers of xarray, dask and pandas do."""
    plain = np.ndarray.__array_ufunc__
    return getattr(type(obj), "__array_ufunc__", plain) is not plain and not is_foreign(obj)


def is_host_only(dtype: Any) -> bool:
    """Whether only NumPy has this dtype: it is of text, dates, records or objects, or has swapped bytes."""
    return np.dtype(dtype).kind not in "biufc" or not np.dtype(dtype).isnative


def on_host(obj: Any) -> Any:
    """A NumPy array for an array of one of those libraries. Anything else is returned as it is.

    Floats that NumPy lacks, such as bfloat16, become float32, which holds them exactly.
    """
    if isinstance(obj, np.ndarray | np.generic | list | tuple | int | float) or not is_foreign(obj):
        return obj
    if compat.is_cupy_array(obj):
        return obj.get()
    xp = compat.array_namespace(obj)
    if xp.isdtype(obj.dtype, "real floating") and obj.dtype not in (xp.float16, xp.float32, xp.float64):
        obj = xp.astype(obj, xp.float32)
    # `force` detaches a tensor, brings it to the host, and applies a pending conjugation.
    return obj.numpy(force=True) if compat.is_torch_array(obj) else np.asarray(obj)
