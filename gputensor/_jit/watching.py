"""The Python values that a function names, and whether they have changed since."""

from __future__ import annotations

import dis
import gc
import sys
import sysconfig
from collections import deque
from collections.abc import Callable, Iterable, Iterator, MutableMapping
from contextlib import suppress
from contextvars import ContextVar
from functools import lru_cache, partial
from itertools import accumulate
from types import CellType, CodeType, FunctionType, MemberDescriptorType, MethodType, ModuleType
from typing import Any
from weakref import ref

import numpy as np

from .._api.scalar_types import ScalarType
from .._array import Array

#: Values that cannot change, and are the same if their type and `repr` are. That tells 0.0 from -0.0.
PLAIN = (
    bool, int, float, complex, str, bytes, type(None), type(...), range, np.generic, np.dtype, ScalarType,
)  # fmt: skip
#: Any other special method may run without being named. A comparison names `__eq__`.
_EXPLICIT = frozenset(
    ["__init__", "__post_init__", "__new__", "__getnewargs__", "__del__", "__repr__", "__eq__"]
)
#: Names by which code reads attributes that it does not spell out.
_REFLECTIVE = frozenset(
    ["getattr", "hasattr", "attrgetter", "vars", "__dict__", "asdict", "astuple", "__match_args__"]
)
#: Builtins by which it could read anything at all.
_UNBOUNDED = frozenset(["globals", "eval", "exec"])
#: Library classes whose methods take nothing from an object that could reach a result.
_TRANSPARENT = frozenset(["object", "ABC", "Generic", "Protocol", "SimpleNamespace", "Namespace", "_local"])
_TRANSPARENT |= {"_AttributeHolder", "Logger", "RootLogger", "Filterer"}
#: An iterator's position, and the elements of another library's array, cannot be seen from outside.
_OPAQUE = ("__next__", "__array__", "__array_interface__", "__dlpack__")
#: To check more than this many values on each call would cost more than to run the function.
_MAX_VALUES = 20_000
_MISSING = object()


class Watch:
    """Follows globals, closures, containers and named attributes, and the functions found in those.

    It does not read the code of installed libraries, except the function's own package. So it cannot tell
    which part of their objects matters, and watches all that those hold.
    """

    def __init__(self, function: Callable[..., Any], objects: Iterable[object]) -> None:
        self.arrays: list[Array] = []
        #: False if the function can reach something that may change unseen.
        self.is_complete = True
        self._package = _package_of(function)
        #: How to read each value, and what that gave.
        self._values: list[tuple[Callable[[], Any], Any]] = []
        self._lists: list[int] = []
        self._seen: dict[int, object] = {}
        self._attributes = {"__wrapped__"}
        #: Objects, and the attributes of each that are watched already.
        self._owners: list[tuple[object, set[str]]] = []
        self._unvisited = [function, *objects]
        while self._unvisited and self.is_complete:
            while self._unvisited and self.is_complete:
                self._visit(self._unvisited.pop())
                self.is_complete &= len(self._values) < _MAX_VALUES
            for owner, watched in self._owners:
                names = self._attributes - watched
                if names & _REFLECTIVE and not isinstance(owner, FunctionType | type):
                    self._watch_contents(owner)
                for name in names:
                    self._watch_attribute(owner, name)
                watched |= names
        self._watch_absences()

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
        is_plain = isinstance(value, PLAIN) and not isinstance(value, np.void)  # A record is a view.
        if is_plain or value is _MISSING or isinstance(value, CodeType) or id(value) in self._seen:
            return
        self._seen[id(value)] = value
        if isinstance(value, Array):
            self.arrays.append(value)
        elif isinstance(value, FunctionType | ModuleType | type):
            self._visit_definition(value)
        else:
            is_known = self._visit_builtin(value)
            classes = self._own_classes(type(value))
            if classes or not is_known:
                self._owners.append((value, set()))
                self._name_special_methods(classes)
            if not is_known and self._has_library_state(type(value)):
                self.is_complete &= not any(hasattr(type(value), name) for name in _OPAQUE)
                self._watch_contents(value)

    def _visit_builtin(self, value: Any) -> bool:
        """Whether the value is of a type whose contents are known, and now watched."""
        if isinstance(value, np.ndarray | np.void):
            self._watch(lambda: (value.shape, value.dtype, np.asarray(value).tobytes()))
            if hasattr(value, "mask"):
                self._watch(lambda: np.ma.getmaskarray(value).tobytes())
            self._unvisited += np.asarray(value).flat if value.dtype == object else ()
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
        elif isinstance(value, property | staticmethod | classmethod):
            self._unvisited += gc.get_referents(value)
        elif isinstance(value, ContextVar):
            self._watch(partial(value.get, _MISSING))
        elif isinstance(value, ref):
            self._watch(value)
        else:
            return False
        return True

    def _visit_definition(self, value: FunctionType | ModuleType | type) -> None:
        if _package_of(value) == "gputensor":
            self._unvisited.append(vars(value).get("__wrapped__"))
            return
        if isinstance(value, FunctionType):
            for cell in value.__closure__ or ():
                self._watch(partial(_contents, cell))
        if self._is_in_a_library(value):
            self._unvisited.append(vars(value).get("__wrapped__"))
            self._owners += [(value, set())] * isinstance(value, ModuleType)
            return
        self._owners.append((value, set()))
        if isinstance(value, FunctionType):
            self._visit_function(value)
        elif isinstance(value, type):
            self._name_special_methods(self._own_classes(value))
            for name in ("__new__", "__init__", "__post_init__"):
                self._watch_attribute(value, name)

    def _visit_function(self, function: FunctionType) -> None:
        for kind, name in _names_in(function.__code__):
            if kind == "global":
                self._watch(partial(function.__globals__.get, name, _MISSING))
                self._attributes |= _REFLECTIVE & {name}
                self.is_complete &= name not in _UNBOUNDED
            elif kind == "module":
                for module in _modules_for(name, function.__globals__.get("__package__") or ""):
                    self._watch(partial(sys.modules.get, module))
            else:
                self._attributes.add(name)
        self._watch(partial(getattr, function, "__code__"))  # A notebook's autoreload replaces it.
        if function.__defaults__:
            self._watch(partial(getattr, function, "__defaults__"))
        self._unvisited.append(function.__kwdefaults__)

    def _name_special_methods(self, classes: list[type]) -> None:
        for kind in classes:
            methods = (name for name, value in vars(kind).items() if isinstance(value, FunctionType))
            self._attributes |= {name for name in methods if name.startswith("__")} - _EXPLICIT

    def _watch_contents(self, value: Any) -> None:
        """All that an object holds, whatever the names."""
        if _package_of(type(value)) == "gputensor":
            return  # A generator's count of draws changes, and each replay takes the next.
        if isinstance(value, ModuleType):
            if not self._is_in_a_library(value):
                self._watch(partial(_data_in, vars(value)))
            return
        self._unvisited.append(getattr(value, "__dict__", None))
        self._watch(lambda: tuple(gc.get_referents(value)))
        with suppress(TypeError, ValueError):  # It has no bytes.
            self._watch(lambda: memoryview(value).tobytes())

    def _watch_attribute(self, owner: object, name: str) -> None:
        """From the dictionaries, so that no property runs."""
        if isinstance(owner, ModuleType) and self._is_in_a_library(owner):
            if isinstance(settings := vars(owner).get(name), MutableMapping | list):
                self._unvisited.append(settings)  # Such as os.environ.
            return
        for namespace in map(vars, self._holders(owner)):
            if isinstance(namespace.get(name), MemberDescriptorType):
                self._watch(partial(getattr, owner, name, _MISSING))
            elif name in namespace:
                self._watch(partial(namespace.get, name, _MISSING))

    def _watch_absences(self) -> None:
        """An attribute that is set later may shadow a class's, or replace the default of a `getattr`."""
        namespaces = {
            id(holder): vars(holder)
            for owner, _ in self._owners
            for holder in self._holders(owner)
            if not isinstance(holder, FunctionType)
        }
        for namespace in namespaces.values():
            self._watch(partial(namespace.keys().isdisjoint, self._attributes - namespace.keys()))

    def _holders(self, owner: object) -> list[Any]:
        """The object and its classes, where they have attributes to watch."""
        if isinstance(owner, type):
            return self._own_classes(owner)
        if isinstance(owner, ModuleType) and self._is_in_a_library(owner):
            return []
        return [owner] * hasattr(owner, "__dict__") + self._own_classes(type(owner))

    def _own_classes(self, kind: type) -> list[type]:
        return [base for base in kind.__mro__ if not self._is_in_a_library(base)]

    def _has_library_state(self, kind: type) -> bool:
        """Whether code that is not read here may use what an instance holds."""
        bases = [base for base in kind.__mro__ if base.__name__ not in _TRANSPARENT]
        return any(self._is_in_a_library(base) and _package_of(base) != "gputensor" for base in bases)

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
            elif instruction.opname == "IMPORT_NAME":
                yield "module", instruction.argval
            elif instruction.opcode in dis.hasname:
                yield "attribute", instruction.argval
            elif instruction.opname == "MATCH_CLASS":
                yield "attribute", "__match_args__"
            elif instruction.opname == "CONTAINS_OP" or instruction.argval in ("==", "!="):
                yield "attribute", "__eq__"
        for constant in code.co_consts:
            if isinstance(constant, CodeType):
                yield from _names_in(constant)
            elif isinstance(constant, str) and constant.isidentifier():
                yield "attribute", constant  # As getattr takes it.

    return frozenset(found())


def _modules_for(name: str, package: str) -> set[str]:
    """The modules that an import inside a function could mean, whether it is relative or not."""
    parents = accumulate(package.split("."), "{}.{}".format)
    return {name, name.partition(".")[0], *(f"{parent}.{name}".strip(".") for parent in parents)}


def _data_in(module: dict[str, Any]) -> tuple[Any, ...]:
    return tuple([value for name, value in module.items() if not name.startswith("__")])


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
