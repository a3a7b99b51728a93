"""`jit`: which recording a call replays, and how its arguments and results map to cells."""

from __future__ import annotations

import threading
from collections.abc import Callable, Hashable, Iterable
from functools import partial, wraps
from operator import is_
from typing import Any, NamedTuple, ParamSpec, TypeVar

import numpy as np

from .._api.creation import asarray
from .._array import Array, new_array
from .._engine.device import Device
from .._engine.recorder import Recorder, current_recorder, recorders
from .._engine.selection import resolve_device
from .._graph.nodes import Cell
from .watching import PLAIN, Watch

__all__ = ["jit"]

P = ParamSpec("P")
R = TypeVar("R")

#: For each function. The oldest is dropped.
_MAX_RECORDINGS = 64


def jit(function: Callable[P, R], /) -> Callable[P, R]:
    """Record a function once for each signature, and on later calls replay its kernels without running it.

    The results are those of the plain function, and writes to arrays are applied. It is recorded again
    for other shapes, dtypes, strides or Python arguments, and when a value that it names has changed.
    It cannot read an array's values. docs/jit.md has the rules.

    >>> @gt.jit
    ... def step(x, rate):
    ...     x -= rate * (x - x.mean())
    >>> x = gt.asarray([0.0, 8.0])
    >>> step(x, 0.5); step(x, 0.5)
    >>> x.tolist()
    [3.0, 5.0]
    """
    if not callable(function):
        raise TypeError(f"jit: takes a function, got {type(function).__name__}")
    recordings = _Recordings()

    def call(arguments: Any, options: Any, signature: _Signature) -> Any:
        key = tuple(signature.items)
        recording = recordings.get(key)
        if recording and recording.applies_to(signature):
            cells = recording.device.replay(recording.replay, list(signature.cells))
            if cells is not None:
                return recording.results_from(cells)
        result, recording = _record(function, arguments, options, signature)
        with recordings.lock:
            recordings.pop(key, None)
            if recording:
                recordings[key] = recording
            if len(recordings) > _MAX_RECORDINGS:
                del recordings[next(iter(recordings))]
        return result

    @wraps(function)
    def jitted(*arguments: Any, **options: Any) -> Any:
        if recorders and current_recorder():
            return function(*arguments, **options)  # It becomes part of its caller's recording.
        signature = _Signature(arguments, options)
        if not signature.host_arrays:
            return call(arguments, options, signature)
        uploads = _Uploads(signature.host_arrays.values(), signature.device)
        arguments, options = uploads.put_into((arguments, options))
        result = call(arguments, options, _Signature(arguments, options))
        uploads.write_back()
        return result

    return jitted


class _Recordings(dict[Hashable, "_Recording"]):
    """Those of one function. They stay behind when it is pickled by value, as for a worker of dask's."""

    def __init__(self) -> None:
        self.lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return _Recordings, ()


class _Signature:
    """All that a recording depends on in the arguments."""

    __slots__ = ("cells", "device", "host_arrays", "items", "objects")

    def __init__(self, arguments: tuple[Any, ...], options: dict[str, Any]) -> None:
        self.items: list[Any] = []
        #: Each cell once, with its number. Arrays that alias have the same.
        self.cells: dict[Cell, int] = {}
        self.device: Device | None = None
        self.host_arrays: dict[int, Any] = {}
        #: Arguments that are known by their identity.
        self.objects: list[object] = []
        self._add(arguments)
        if options:
            self._add([options])

    def _add(self, values: Any) -> None:
        items = self.items
        for x in values:
            kind = type(x)
            if kind is Array:
                node, self.device = x._cell.node, x._device
                number = self.cells.setdefault(x._cell, len(self.cells))
                items += (x._view, node.storage, node.size, number, x._device, x._is_read_only)
                if x._cell.origin:
                    items.append("excerpt")
                if not x._view.shape:
                    items.append(hasattr(x, "_is_variable"))
            elif isinstance(x, PLAIN):
                items += (kind, repr(x))
            elif _is_container(x):
                items += (kind, len(x))
                self._add(_items(x))
            elif kind is slice:
                items.append(kind)
                self._add((x.start, x.stop, x.step))
            elif kind is np.ndarray and x.dtype.kind in "biufc":
                self.host_arrays[id(x)] = x
            else:
                items += (kind, id(x))
                self.objects.append(x)


class _Uploads:
    """Stand-ins for NumPy arguments, and for the containers that they came in."""

    def __init__(self, host_arrays: Iterable[Any], device: Device | None) -> None:
        self._arrays = {id(host): (host, asarray(host, device=device)) for host in host_arrays}
        self._nodes = [x._cell.node for _, x in self._arrays.values()]
        #: By the identity of the original: that, its copy, and what the copy held at first.
        self._containers: dict[int, tuple[Any, Any, list[Any]]] = {}

    def put_into(self, value: Any) -> Any:
        if not _is_container(value):
            return self._arrays[id(value)][1] if id(value) in self._arrays else value
        if id(value) not in self._containers:
            copy = _rebuilt(self.put_into, value)
            if all(map(is_, _items(copy), _items(value))):
                return value
            self._containers[id(value)] = (value, copy, _items(copy))
        return self._containers[id(value)][1]

    def write_back(self) -> None:
        """Do to the originals what the function did to the stand-ins."""
        pairs = list(self._arrays.values())
        written = [(host, x) for (host, x), node in zip(pairs, self._nodes) if x._cell.node is not node]
        if any(
            host is not other and np.shares_memory(host, other) for host, _ in written for other, _ in pairs
        ):
            raise ValueError(
                "jit: the function writes to a NumPy argument that overlaps another, and each is uploaded on "
                "its own. Pass views of one gputensor array"
            )
        for host, x in written:
            host[...] = x.numpy()
        originals = {id(copy): original for original, copy, *_ in (*pairs, *self._containers.values())}
        for original, copy, before in self._containers.values():
            if list(map(id, _items(copy))) != list(map(id, before)):
                restored = _rebuilt(lambda item: originals.get(id(item), item), copy)
                original.clear()
                (original.update if type(original) is dict else original.extend)(restored)


class _Recording(NamedTuple):
    device: Device
    replay: Any
    watch: Watch
    #: Arguments that the function can also reach by name, so that it may have used them either way.
    named_arguments: dict[Cell, int]
    #: The result, with each array's cell left out.
    result: Any

    def applies_to(self, signature: _Signature) -> bool:
        return self.named_arguments.items() <= signature.cells.items() and self.watch.is_unchanged()

    def results_from(self, cells: list[Cell]) -> Any:
        if type(self.result) is Array:
            return _with_cell(self.result, cells[0])
        remaining = iter(cells)
        return _mapped(lambda x: _with_cell(x, next(remaining)) if type(x) is Array else x, self.result)


def _record(
    function: Callable[..., Any], arguments: Any, options: Any, signature: _Signature
) -> tuple[Any, _Recording | None]:
    """Call the function. There is no recording if a replay could not do all that it did."""
    watch = Watch(function, signature.objects)
    device = resolve_device(signature.device or next((x._device for x in watch.arrays), None))
    cells = list(signature.cells)

    def run(recorder: Recorder) -> tuple[Any, Any]:
        result = function(*arguments, **options)
        leaves: list[Any] = []
        _mapped(leaves.append, result)
        results = [x for x in leaves if type(x) is Array]
        after = _Signature(arguments, options)
        watch.excuse_logging()
        is_repeatable = (
            watch.is_complete
            and watch.is_unchanged()
            and (after.items, after.cells) == (signature.items, signature.cells)
            and all(x._device is device if type(x) is Array else isinstance(x, PLAIN) for x in leaves)
        )
        outputs = [x._cell for x in results]
        return result, device.replay_of(recorder, cells, outputs) if is_repeatable else None

    result, replay = device.record(cells, run)
    if replay is None:
        return result, None
    named = {x._cell: signature.cells[x._cell] for x in watch.arrays if x._cell in signature.cells}
    outline = _mapped(lambda x: _with_cell(x, None) if type(x) is Array else x, result)
    return result, _Recording(device, replay, watch, named, outline)


def _with_cell(x: Array, cell: Any) -> Array:
    other = new_array(x._device, cell, x._view, x._is_read_only)
    return other._as_variable() if hasattr(x, "_is_variable") else other


def _is_container(value: object) -> bool:
    return type(value) in (tuple, list, dict) or (isinstance(value, tuple) and hasattr(value, "_make"))


def _items(container: Any) -> list[Any]:
    return [*container, *container.values()] if type(container) is dict else list(container)


def _rebuilt(function: Callable[[Any], Any], container: Any) -> Any:
    if type(container) is dict:
        return {key: function(item) for key, item in container.items()}
    return getattr(container, "_make", type(container))([function(item) for item in container])


def _mapped(function: Callable[[Any], Any], value: Any) -> Any:
    """A copy of nested tuples, lists and dicts, with `function` applied to all else."""
    return _rebuilt(partial(_mapped, function), value) if _is_container(value) else function(value)
