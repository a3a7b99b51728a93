"""Running a function of NumPy's that gputensor lacks: read back, call it, and write back what it wrote."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator, Sequence, ValuesView
from typing import Any

import numpy as np

from .._array import Array
from .._core.dtypes import HostArray
from . import writing
from .host_data import leaves_of
from .recording import device_of

_CONTAINERS = (list, tuple, deque, ValuesView)


def leaves(value: Any) -> Iterator[Any]:
    """What an argument holds, through any lists and tuples."""
    return leaves_of(value, _CONTAINERS)


def call(
    function: Callable[..., Any], arguments: Sequence[Any], options: dict[str, Any], written: Any = ()
) -> Any:
    """The result is NumPy's, but for the arrays in `written`, which come back as themselves.

    All others go in read-only, so that a write which nobody expected raises and is not lost.
    """
    device_of(function.__name__, *leaves([arguments, options.values()]))
    targets = {id(x): x for x in leaves(written) if isinstance(x, Array)}
    before = {key: target.numpy() for key, target in targets.items()}
    copies: dict[int, Any] = {key: values.copy() for key, values in before.items()}

    def lowered(value: Any) -> Any:
        if isinstance(value, _CONTAINERS) and any(isinstance(leaf, Array) for leaf in leaves(value)):
            return (tuple if isinstance(value, tuple) else list)(map(lowered, value))
        if not isinstance(value, Array):
            return value
        if id(value) not in copies:
            copies[id(value)] = value.numpy()
            copies[id(value)].flags.writeable = False
        return copies[id(value)]

    result = function(*map(lowered, arguments), **{name: lowered(value) for name, value in options.items()})
    for key, target in targets.items():
        # Another thread may have written the other elements since they were read.
        values = writing.as_value_for(target, copies[key], function.__name__)
        writing.assign_where(target, _changed(before[key], copies[key]), values, function.__name__)
    originals = {id(copies[key]): target for key, target in targets.items()}
    if type(result) is tuple:
        return tuple(originals.get(id(part), part) for part in result)
    return originals.get(id(result), result)


def _changed(before: HostArray, after: HostArray) -> HostArray:
    """By their bits, which tell zeros and NaNs apart."""
    bits = f"u{before.itemsize}" if before.itemsize <= 8 else f"V{before.itemsize}"
    return np.asarray(before.view(bits) != after.view(bits))
