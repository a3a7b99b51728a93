"""Getting operands onto a device, and results back in the form in which the operands came."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from .._api.creation import as_array
from .._api.recording import copy_of, device_of
from .._api.writing import assign
from .._array import Array
from .._core.dtypes import HostArray, native
from .._engine.device import Device
from .._engine.selection import resolve_device

Epilogue = Callable[[Array], Any]


class Exchange:
    """One call's dealings with its caller. Only NumPy in gives NumPy out."""

    __slots__ = ("_gives_numpy", "_op", "_out", "device")

    def __init__(
        self, op: str, *operands: object, out: object = None, fallback: Device | None = None
    ) -> None:
        if out is not None and not isinstance(out, Array | np.ndarray):
            raise TypeError(f"{op}: out must be a gputensor or NumPy array, got {type(out).__name__}")
        device = device_of(op, *operands, out)
        self._op = op
        self._out = out
        self._gives_numpy = device is None
        self.device = device or resolve_device(fallback)

    def take(self, operand: Any, name: str = "x") -> Array:
        return operand if type(operand) is Array else as_array(operand, self.device, f"{self._op}: {name}")

    def give(self, result: Array, epilogue: Epilogue | None = None) -> Any:
        if epilogue is not None:
            result = self._finished(result, epilogue)
        if self._out is None:
            return result.numpy() if self._gives_numpy else result
        self._write(result, self._out)
        return self._out

    def _finished(self, result: Array, epilogue: Epilogue) -> Array:
        if not callable(epilogue):
            raise TypeError(f"{self._op}: epilogue must be a function of the result, got {epilogue!r}")
        finished = epilogue(result)
        if not isinstance(finished, Array | np.ndarray):
            raise TypeError(f"{self._op}: epilogue must return an array, got {type(finished).__name__}")
        if finished.shape != result.shape:
            raise ValueError(
                f"{self._op}: epilogue must keep the shape {result.shape}, but gave {finished.shape}"
            )
        # It may be a view of an array that the caller still writes to.
        return copy_of(self.take(finished, "epilogue"))

    def _write(self, result: Array, out: Array | HostArray) -> None:
        if out.shape != result.shape:
            raise ValueError(f"{self._op}: out must have the result's shape {result.shape}, got {out.shape}")
        if native(out.dtype) != result.dtype:
            raise TypeError(f"{self._op}: out must have the result's dtype {result.dtype}, got {out.dtype}")
        if isinstance(out, Array):
            assign(out, result, self._op)
        elif not out.flags.writeable:
            raise ValueError(f"{self._op}: out is read-only; pass an array that can be written")
        else:
            out[...] = result.numpy()
