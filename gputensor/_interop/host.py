"""Running a function of NumPy's that gputensor lacks: read back, call it, and write back what it wrote."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator, Sequence, ValuesView
from typing import Any

from .._array import Array

_CONTAINERS = (list, tuple, deque, ValuesView)


def leaves(value: Any) -> Iterator[Any]:
    """What an argument holds, through any lists and tuples."""
    if isinstance(value, _CONTAINERS):
        for item in value:
            yield from leaves(item)
    else:
        yield value


def call(
    function: Callable[..., Any], arguments: Sequence[Any], options: dict[str, Any], written: Any = ()
) -> Any:
    """The result is NumPy's, but for the arrays in `written`, which come back as themselves.

    All others go in read-only, so that a write which nobody expected raises and is not lost.
    """
    targets = {id(x): x for x in leaves(written) if isinstance(x, Array)}
    copies: dict[int, Any] = {}

    def lowered(value: Any) -> Any:
        if isinstance(value, _CONTAINERS) and any(isinstance(leaf, Array) for leaf in leaves(value)):
            return (tuple if isinstance(value, tuple) else list)(map(lowered, value))
        if not isinstance(value, Array):
            return value
        if id(value) not in copies:
            copies[id(value)] = value.numpy()
            copies[id(value)].flags.writeable = id(value) in targets
        return copies[id(value)]

    result = function(*map(lowered, arguments), **{name: lowered(value) for name, value in options.items()})
    for key, target in targets.items():
        target[...] = copies[key]
    originals = {id(copies[key]): target for key, target in targets.items()}
    if type(result) is tuple:
        return tuple(originals.get(id(part), part) for part in result)
    return originals.get(id(result), result)
