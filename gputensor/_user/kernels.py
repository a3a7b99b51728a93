"""`kernel`: a user's WGSL as a function of arrays."""

from __future__ import annotations

import linecache
import sys
from collections.abc import Callable
from functools import partial
from types import FrameType
from typing import Any

from .._core.wgsl_source import Declaration, Place, Source
from .functions import ElementwiseKernel
from .shaders import ShaderKernel

__all__ = ["kernel"]


def kernel(
    source: str, /, *, name: str | None = None, cpu: Callable[..., Any] | None = None
) -> Callable[..., Any]:
    """Make a function of arrays from WGSL: an elementwise one from a plain `fn`, or a whole compute shader.

    An elementwise function broadcasts and fuses like the built-in ones. A shader takes an array for each
    storage binding, a value for each member of its uniform and `workgroups=`, and writes to the arrays that
    are `read_write`.

    `name` picks the function or entry point, by default the last. `cpu` is the same on NumPy arrays, for the
    `cpu` device, which cannot run WGSL. A fault in the WGSL raises SyntaxError by the first call.

    >>> leaky = gt.kernel(
    ...     "fn leaky(x: f32, slope: f32) -> f32 { return max(x, slope * x); }",
    ...     cpu=lambda x, slope: np.maximum(x, slope * x),
    ... )
    >>> leaky(gt.asarray([-2.0, 3.0]), 0.25).tolist()
    [-0.5, 3.0]
    """
    if not isinstance(source, str):
        raise TypeError(f"kernel: takes WGSL as a str, got {type(source).__name__}")
    if cpu is not None and not callable(cpu):
        raise TypeError(f"kernel: cpu takes a function of NumPy arrays, got {cpu!r}")
    if cpu is not None:
        cpu = partial(cpu)  # It becomes part of a cache's key, and this is hashed by identity.
    parsed = Source(source, _place_of(source, sys._getframe(1)))
    entry = _entry(parsed, name)
    return (ShaderKernel if "compute" in entry.attributes else ElementwiseKernel)(parsed, entry, cpu)


def _entry(source: Source, name: str | None) -> Declaration:
    functions = [item for item in source.declarations if item.keyword.text == "fn"]
    entries = [item for item in functions if "compute" in item.attributes] or functions
    named = {item.name.text: item for item in entries if item.name}
    if not named:
        raise source.error("expected a function, such as `fn twice(x: f32) -> f32 { return 2 * x; }`", 0)
    if name is not None and name not in named:
        raise ValueError(f"kernel: name must be one of {', '.join(map(repr, named))}, got {name!r}")
    return entries[-1] if name is None else named[name]


def _place_of(text: str, caller: FrameType) -> Place:
    """Where the text stands in the caller's file or notebook cell, if it is written out there."""
    file = caller.f_code.co_filename
    lines = linecache.getlines(file, caller.f_globals)
    whole, call = "".join(lines), sum(map(len, lines[: caller.f_lineno - 1]))
    before, after = whole.rfind(text, 0, call), whole.find(text, call)
    start = after if after >= 0 and (before < 0 or after - call < call - before - len(text)) else before
    if start < 0 or not text:
        return Place()
    return Place(file, whole.count("\n", 0, start) + 1, start - whole.rfind("\n", 0, start) - 1)
