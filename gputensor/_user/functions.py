"""A WGSL function of scalars as an elementwise function of arrays."""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from typing import Any

from .._api import recording
from .._api.arguments import as_device_dtype, broadcast_shapes
from .._array import Array
from .._core import dtypes
from .._core.dtypes import DType
from .._core.storage import storage_of
from .._core.wgsl_source import Declaration, Source, Token, bracketed, leading_type, typed_names
from .._engine import user_checks
from .._engine.device import Device
from .._graph.nodes import call_of
from .._graph.user import UserFunction, UserLoop, UserMap
from . import calling

_DTYPES = {
    "f32": dtypes.float32,
    "i32": dtypes.int32,
    "u32": dtypes.uint32,
    "bool": dtypes.bool_,
    "f64": dtypes.float64,
    "vec2<f32>": dtypes.complex64,
    "vec2<f64>": dtypes.complex128,
}
_LOOPS = {"for", "loop", "while"}
_BARRIERS = {"workgroupBarrier", "storageBarrier", "textureBarrier"}
_MAX_PARAMETERS = 32


class ElementwiseKernel:
    """What `kernel` makes of a plain WGSL function."""

    def __init__(self, source: Source, entry: Declaration, on_host: Callable[..., Any] | None) -> None:
        assert entry.name is not None
        _require_pure(source)
        self.__name__ = entry.name.text
        self._source, self._entry, self._on_host = source, entry.name, on_host
        self._parameters, self._result = _signature(source, entry)
        self._dtypes = tuple(self._parameters.values())
        self._primitive = UserLoop if any(token.text in _LOOPS for token in source.tokens) else UserMap
        self._checked_on: set[Device] = set()

        # The code shares kernels with ours and with other users', so every name that it declares is made
        # its own. Else a `fn max` here would change what they compute.
        digest = hashlib.sha256(f"{self.__name__} {source.code}".encode(errors="replace")).hexdigest()[:12]
        names = {item.name.text: f"{item.name.text}_k{digest}" for item in source.declarations if item.name}
        self._function = UserFunction(names[self.__name__])
        names[self.__name__] += f"_{user_checks.compute_type(self._dtypes[0])}"
        self._rewriting = source.rewritten(source.uses_of(names))
        self._function.own_name, self._function.code = self.__name__, self._rewriting.code

    def __repr__(self) -> str:
        parameters = ", ".join(f"{name}: {dtype}" for name, dtype in self._parameters.items())
        return f"<kernel {self.__name__}({parameters}) -> {self._result}>"

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_checked_on": set()}

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Array:
        name = self.__name__
        values = calling.in_order(name, list(self._parameters), arguments, keywords)
        device = calling.device_for(name, values, self._on_host)
        if device not in self._checked_on:
            self._check(device)
        operands = [
            (calling.as_scalar if calling.is_scalar(value) else calling.as_operand)(
                name, parameter, value, dtype, device
            )
            for value, (parameter, dtype) in zip(values, self._parameters.items())
        ]
        if device.fuses:
            cells = {x._cell for x, value in zip(operands, values) if not calling.is_scalar(value)}
            user_checks.require_bindings(device, name, len(cells) + 1)
        shape = broadcast_shapes(name, *(x.shape for x in operands))
        op = self._primitive(shape, storage_of(self._result), self._function, self._dtypes, self._on_host)
        return recording.run(call_of(op, tuple(x._view.broadcast_to(shape) for x in operands)), *operands)

    def _check(self, device: Device) -> None:
        for dtype in (*self._dtypes, self._result):
            as_device_dtype(dtype, device, self.__name__)
        if device.fuses:
            user_checks.check_function(
                device, self._source, self._rewriting, self._entry, self._function, self._dtypes, self._result
            )
        self._checked_on.add(device)


def _require_pure(source: Source) -> None:
    for item in source.declarations:
        if item.keyword.text not in ("fn", "const", "const_assert", "struct", "alias") or item.attributes:
            raise source.error(
                "beside an elementwise function there can only be plain `fn`, `const`, `struct` and `alias` "
                "declarations; anything else needs a whole shader, with a @compute entry point",
                item.keyword,
            )
    for token in source.tokens:
        if token.text in _BARRIERS:
            raise source.error(f"{token.text} needs a whole shader, with a @compute entry point", token)


def _signature(source: Source, entry: Declaration) -> tuple[dict[str, DType], DType]:
    def dtype_of(kind: str, at: Token) -> DType:
        if kind not in _DTYPES:
            raise source.error(f"an elementwise function works on {', '.join(_DTYPES)}, got `{kind}`", at)
        return _DTYPES[kind]

    if entry.rest[0].text != "(":
        raise source.error(f"expected `(`, found `{entry.rest[0].text}`", entry.rest[0])
    inside, after = bracketed(entry.rest)
    parameters = {name.text: dtype_of(kind, name) for name, kind in typed_names(source, inside)}
    if not 0 < len(parameters) <= _MAX_PARAMETERS or after[0].text != "->":
        raise source.error(
            f"an elementwise function has 1 to {_MAX_PARAMETERS} parameters and a result, as in "
            "`fn f(x: f32) -> f32`",
            entry.rest[0],
        )
    return parameters, dtype_of(leading_type(after[1:])[0], after[1])
