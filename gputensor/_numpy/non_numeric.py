"""Text, dates and records. No device holds them, so the functions that scripts use on them pass to NumPy."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Any

import numpy as np

from .._api.foreign import is_host_only
from .._api.host_data import is_text_or_dates, read_back
from .._api.signatures import signature_of

#: Each such function, and its parameters that are data. Text in any other is an option, or a mistake.
DATA_PARAMETERS = {
    "arange": ("start", "stop", "step"),
    "argsort": ("x",),
    "concat": ("arrays",),
    "diff": ("x",),
    "empty": (),
    "full": ("fill_value",),
    "isin": ("x1", "x2"),
    "repeat": ("x",),
    "searchsorted": ("x1", "x2"),
    "sort": ("x",),
    "stack": ("arrays",),
    "tile": ("x",),
    "where": ("x1", "x2"),
    "zeros": (),
}


def or_numpys(function: Callable[..., Any]) -> Callable[..., Any]:
    """`function`, but NumPy's of that name where it refuses data that is not numbers."""

    def call(*arguments: Any, **options: Any) -> Any:
        try:
            return function(*arguments, **options)
        except TypeError as refusal:
            return _after(refusal, function, arguments, options)

    # `where` is in inner loops, and starred parameters would make it a tenth slower.
    def where(condition: Any, x1: Any = None, x2: Any = None, /) -> Any:
        try:
            return function(condition, x1, x2)
        except TypeError as refusal:
            return _after(refusal, function, (condition, x1, x2), {})

    return wraps(function)(where if function.__name__ == "where" else call)


def _after(
    refusal: TypeError, function: Callable[..., Any], arguments: tuple[Any, ...], options: dict[str, Any]
) -> Any:
    with suppress(TypeError):  # If NumPy refuses too, ours says more.
        if _is_for_numpy(function, arguments, options):
            on_host = {name: _on_host(value) for name, value in options.items()}
            return getattr(np, function.__name__)(*_on_host(arguments), **on_host)
    raise refusal


def _is_for_numpy(function: Callable[..., Any], arguments: tuple[Any, ...], options: dict[str, Any]) -> bool:
    given = signature_of(function).bind(*arguments, **options).arguments
    if given.get("device") is not None or given.get("out") is not None:
        return False
    if given.get("dtype") is not None:
        return is_host_only(given["dtype"])
    data = (given.get(name) for name in DATA_PARAMETERS[function.__name__])
    return any(any(map(is_text_or_dates, x if isinstance(x, list | tuple) else [x])) for x in data)


def _on_host(value: Any) -> Any:
    """Else NumPy would dispatch the call back to us."""
    return type(value)(map(_on_host, value)) if type(value) in (list, tuple) else read_back(value)
