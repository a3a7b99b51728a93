"""The Python values that a function names, and whether they have changed since."""

from __future__ import annotations

import dis
import sys
import sysconfig
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial
from types import CellType, CodeType, FunctionType, MemberDescriptorType, MethodType, ModuleType
from typing import Any

import numpy as np

from .._array import Array

#: Values that cannot change, and are the same if their type and `repr` are. That tells 0.0 from -0.0.
PLAIN = (bool, int, float, complex, str, bytes, type(None), type(...), range, np.generic, np.dtype)
#: Methods that run without being named.
_IMPLICIT = frozenset(["__call__", "__getitem__", "__iter__", "__len__", "__wrapped__"])
_MISSING = object()


class Watch:
    """Follows globals, closures, containers and named attributes, and the functions found in those.

    It does not look inside installed libraries, except the function's own package.
    """

    def __init__(self, function: Callable[..., Any], objects: Iterable[object]) -> None:
        self.arrays: list[Array] = []
        self._package = _package_of(function)
        #: How to read each value, and what that gave.
        self._values: list[tuple[Callable[[], Any], Any]] = []
        self._lists: list[int] = []
        self._seen: dict[int, object] = {}
        self._attributes = set(_IMPLICIT)
        #: Objects, and the attributes of each that are watched already.
        self._owners: list[tuple[object, set[str]]] = []
        self._unvisited = [function, *objects]
        while self._unvisited:
            while self._unvisited:
                self._visit(self._unvisited.pop())
            for owner, watched in self._owners:
                for name in self._attributes - watched:
                    self._watch_attribute(owner, name)
                watched |= self._attributes

    def is_unchanged(self) -> bool:
        for read, expected in self._values:
            value = read()
            if value is not expected and not _is_same(value, expected):
                return False
        return True

    def excuse_logging(self) -> None:
        """Accept plain values that were appended to a list since, as a function's own log has."""
        for position in self._lists:
            read, before = self._values[position]
            after = read()
            if _is_same(after[: len(before)], before) and _is_plain(after[len(before) :]):
                self._values[position] = (read, after)

    def _watch(self, read: Callable[[], Any]) -> None:
        self._values.append((read, read()))
        self._unvisited.append(self._values[-1][1])

    def _visit(self, value: Any) -> None:
        if isinstance(value, PLAIN) or value is _MISSING or id(value) in self._seen:
            return
        self._seen[id(value)] = value
        if isinstance(value, Array):
            self.arrays.append(value)
        elif isinstance(value, np.ndarray):
            self._watch(lambda: (value.shape, value.dtype, value.tobytes()))
        elif isinstance(value, tuple | frozenset):
            self._unvisited += value
        elif isinstance(value, list | set | deque):
            self._lists += [len(self._values)] * isinstance(value, list)
            self._watch(partial(tuple, value))
        elif isinstance(value, dict):
            self._watch(lambda: (*value, *value.values()))
        elif isinstance(value, partial):
            self._unvisited += (value.func, value.args, value.keywords)
        elif isinstance(value, MethodType):
            self._unvisited += (value.__self__, value.__func__)
        elif isinstance(value, property):
            self._unvisited.append(value.fget)
        elif isinstance(value, staticmethod | classmethod):
            self._unvisited.append(value.__func__)
        elif isinstance(value, FunctionType | ModuleType | type) and self._is_in_a_library(value):
            self._unvisited.append(vars(value).get("__wrapped__"))
        else:
            self._owners.append((value, set()))
            if isinstance(value, FunctionType):
                self._visit_function(value)
            elif isinstance(value, type):
                self._watch_attribute(value, "__init__")

    def _visit_function(self, function: FunctionType) -> None:
        for kind, name in _names_in(function.__code__):
            if kind == "global":
                self._watch(partial(function.__globals__.get, name, _MISSING))
            else:
                self._attributes.add(name)
        for cell in function.__closure__ or ():
            self._watch(partial(_contents, cell))
        self._unvisited += (function.__defaults__, function.__kwdefaults__)

    def _watch_attribute(self, owner: object, name: str) -> None:
        """From the dictionaries, so that no property runs."""
        classes = owner.__mro__ if isinstance(owner, type) else type(owner).__mro__
        declaring = [kind for kind in classes if name in vars(kind) and not self._is_in_a_library(kind)]
        if declaring and isinstance(vars(declaring[0])[name], MemberDescriptorType):
            self._watch(partial(getattr, owner, name, _MISSING))
            return
        own = getattr(owner, "__dict__", {})
        if name in own or declaring:
            self._watch(partial(own.get, name, _MISSING))
        if declaring:
            self._watch(partial(vars(declaring[0]).get, name, _MISSING))

    def _is_in_a_library(self, value: Any) -> bool:
        package = _package_of(value)
        return package == "gputensor" or (package != self._package and _is_installed(package))


def _package_of(value: Any) -> str:
    name = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", None)
    return (name or "").partition(".")[0]


@lru_cache(256)
def _is_installed(package: str) -> bool:
    file = getattr(sys.modules.get(package), "__file__", None) or ""
    folders = tuple(map(sysconfig.get_path, ("purelib", "platlib")))
    return package in sys.stdlib_module_names or file.startswith(folders)


@lru_cache(1024)
def _names_in(code: CodeType) -> frozenset[tuple[str, str]]:
    def found() -> Iterator[tuple[str, str]]:
        for instruction in dis.get_instructions(code):
            if instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME", "STORE_GLOBAL"):
                yield "global", instruction.argval
            elif instruction.opcode in dis.hasname:
                yield "attribute", instruction.argval
        for constant in code.co_consts:
            if isinstance(constant, CodeType):
                yield from _names_in(constant)
            elif isinstance(constant, str) and constant.isidentifier():
                yield "attribute", constant  # As getattr takes it.

    return frozenset(found())


def _contents(cell: CellType) -> Any:
    try:
        return cell.cell_contents
    except ValueError:
        return _MISSING


def _is_plain(value: Any) -> bool:
    return isinstance(value, PLAIN) or (isinstance(value, tuple) and all(map(_is_plain, value)))


def _is_same(a: Any, b: Any) -> bool:
    if a is b or type(a) is not type(b):
        return a is b
    if isinstance(a, tuple):
        return len(a) == len(b) and all(map(_is_same, a, b))
    return a == b if isinstance(a, bytes | str) else isinstance(a, PLAIN) and repr(a) == repr(b)
