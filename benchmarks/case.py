"""One timed call of a public function, and the inputs that it can ask for.

A module `cases_*.py` lists its cases in `CASES`, and may add inputs in `INPUTS`. A call names what it
needs by its parameters, as a pytest test names fixtures:

    Case("add", lambda xp, x, y: xp.add(x, y))

`xp` is the library's namespace, `n` the side of the size being timed, and `dtype` and `device` are for
creation functions. Any other name is an input: a function of `(rng, n, dtype)` that makes a NumPy array.
"""

import importlib
import inspect
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import numpy as np

#: Each set has the widths that its functions take: 32 bits, 64-bit integers, and one packed dtype.
NUMBERS = ("float32", "int64", "uint8")
FLOATS = ("float32", "float16")
INTEGERS = ("int64", "uint8")


@dataclass(frozen=True)
class Case:
    #: The public name, such as "add" or "linalg.solve". Words after it tell its cases apart.
    name: str
    call: Callable
    dtypes: tuple[str, ...] = NUMBERS
    #: For a peer that spells it otherwise, its call, or None if it has none: {"torch": ..., "cupy": None}.
    peers: dict[str, Callable | None] = field(default_factory=dict)
    #: The result may be a view, so it is timed with a row-major copy wherever it is one.
    is_view: bool = False
    #: The relative L2 error allowed against a peer in float32. None compares only the shapes.
    tolerance: float | None = 1e-4
    #: It is judged by a target of its own, and so left out of the mean.
    has_own_target: bool = False

    @property
    def function(self):
        return self.name.split()[0]

    def call_in(self, library):
        return self.peers.get(library.name, self.call)


def values(rng, shape, dtype, floats=(-2, 2), integers=(-1000, 1000)):
    """Uniform values. Signed integers are of both signs by default, so int64 takes all its 8 bytes."""
    kind = np.dtype(dtype).kind
    if kind == "c":
        return (values(rng, shape, "float32") + 1j * values(rng, shape, "float32")).astype(dtype, copy=False)
    if kind == "f":
        return (rng.random(shape, np.float32) * (floats[1] - floats[0]) + floats[0]).astype(dtype, copy=False)
    if kind == "b":
        return rng.integers(0, 2, shape, dtype)
    limits = np.iinfo(dtype)
    return rng.integers(max(integers[0], limits.min), min(integers[1], limits.max), shape, dtype)


def matrix(**ranges):
    return lambda rng, n, dtype: values(rng, (n, n), dtype, **ranges)


_INPUTS = {
    "x": matrix(),
    "y": matrix(),
    "positive": matrix(floats=(1, 4), integers=(1, 7)),
    "mask": lambda rng, n, dtype: values(rng, (n, n), "bool"),
    "row": lambda rng, n, dtype: values(rng, n, dtype),
    "flat": lambda rng, n, dtype: values(rng, n * n, dtype),
}


@cache
def _modules():
    return [importlib.import_module(path.stem) for path in sorted(Path(__file__).parent.glob("cases_*.py"))]


def areas():
    return {module.__name__.removeprefix("cases_"): module for module in _modules()}


def all_cases(of_areas=None):
    return [case for area in of_areas or areas() for case in areas()[area].CASES]


@cache
def parameters(call):
    """The names that the call asks for. A parameter with a default is its own."""
    return [p.name for p in inspect.signature(call).parameters.values() if p.default is p.empty]


class Inputs:
    """The inputs of one size and dtype, each made once and uploaded once to each library."""

    def __init__(self, n, dtype):
        self.n, self.dtype = n, dtype
        self._makers = _INPUTS.copy()
        for module in _modules():
            self._makers |= getattr(module, "INPUTS", {})
        self._host, self._resident = {}, {}

    def host(self, name):
        if name not in self._host:
            rng = np.random.default_rng(zlib.crc32(name.encode()))
            self._host[name] = np.ascontiguousarray(self._makers[name](rng, self.n, self.dtype))
        return self._host[name]

    def names(self, call):
        return [name for name in parameters(call) if name in self._makers]

    def can_transpose(self, call):
        return any(self._is_square(name) for name in self.names(call))

    def arguments(self, call, library, is_transposed=False):
        given = {"xp": library.xp, "n": self.n, "device": library.device}
        if "dtype" in parameters(call):
            given["dtype"] = getattr(library.xp, self.dtype)
        for name in self.names(call):
            if (name, library) not in self._resident:
                self._resident[name, library] = library.upload(self.host(name))
            x = self._resident[name, library]
            given[name] = x.swapaxes(-1, -2) if is_transposed and self._is_square(name) else x
        return {name: given[name] for name in parameters(call)}

    def _is_square(self, name):
        shape = self.host(name).shape
        return len(shape) > 1 and shape[-1] == shape[-2]
