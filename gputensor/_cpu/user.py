"""A user's kernel on the `cpu` device, which runs the NumPy function that came with it."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._core.dtypes import HostArray
from .._graph.primitives import Primitive
from .._graph.user import UserLoop, UserMap, UserShader


def _read_only(values: HostArray) -> HostArray:
    view = values.view()
    view.flags.writeable = False
    return view


def _run_elementwise(op: UserMap | UserLoop, *operands: HostArray) -> HostArray:
    assert op.on_host is not None
    cast = (_read_only(x.astype(dtype, copy=False)) for x, dtype in zip(operands, op.operand_dtypes))
    values = op.on_host(*cast)
    if values is None or np.shape(values) not in ((), op.shape):
        got = "None" if values is None else f"shape {np.shape(values)}"
        raise ValueError(f"kernel: the cpu function must return an array of shape {op.shape}, got {got}")
    # A copy, because the function may return one of its operands.
    return np.broadcast_to(values, op.shape).astype(op.storage.dtype, order="C")


def _run_shader(op: UserShader, first: HostArray, *others: HostArray) -> tuple[HostArray, ...]:
    assert op.on_host is not None
    written = (first, *(x.copy() for x in others[: len(op.siblings)]))
    op.on_host(*written, *map(_read_only, others[len(op.siblings) :]))
    return written


RUNNERS: dict[type[Primitive], Callable[..., Any]] = {
    UserLoop: _run_elementwise,
    UserMap: _run_elementwise,
    UserShader: _run_shader,
}
