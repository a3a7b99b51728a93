"""Fitting a call that was written for NumPy's signature to ours."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, lru_cache
from inspect import Parameter, Signature, signature
from typing import Any

import numpy as np

#: Before NumPy 2.4, a function written in C has no signature. With these, a write depends on the names.
_UNDECLARED: dict[Any, Callable[..., None]] = {
    np.concatenate: lambda arrays, /, axis=0, out=None, *, dtype=None, casting="same_kind": None,
    np.copyto: lambda dst, src, casting="same_kind", where=True: None,
    np.matmul: lambda x1, x2, /, out=None, **options: None,
}


@cache
def signature_of(function: Callable[..., Any]) -> Signature:
    try:
        return signature(function)
    except ValueError:
        return signature(_UNDECLARED.get(function, lambda *arguments, **options: None))


@cache
def _parameters(function: Any) -> tuple[list[str], list[str], dict[str, Any]]:
    """The names that a position can give, those of them that must be given so, and the defaults."""
    parameters = signature_of(function).parameters.values()
    ordered = [one for one in parameters if one.kind in (one.POSITIONAL_ONLY, one.POSITIONAL_OR_KEYWORD)]
    required = [one.name for one in ordered if one.default is one.empty or one.kind is one.POSITIONAL_ONLY]
    return [one.name for one in ordered], required, {one.name: one.default for one in parameters}


def by_name(
    function: Any, arguments: tuple[Any, ...], options: dict[str, Any]
) -> tuple[list[Any], dict[str, Any]]:
    """A call's arguments: in order those that NumPy requires or leaves unnamed, and by name the others.

    The standard names the first differently and orders the others differently. Defaults are left out.
    """
    ordered, required, defaults = _parameters(function)
    named = dict(zip(ordered, arguments), **options)
    return [*[named.pop(name) for name in required if name in named], *arguments[len(ordered) :]], {
        name: value
        for name, value in named.items()
        if not _is_same(value, defaults.get(name, Parameter.empty))
    }


def _is_same(value: Any, default: Any) -> bool:
    return value is default or (type(value) is str and value == default)


@lru_cache(1024)
def accepts(function: Callable[..., Any], count: int, *names: str) -> bool:
    try:
        signature_of(function).bind(*[None] * count, **dict.fromkeys(names))
    except TypeError:
        return False
    return True
