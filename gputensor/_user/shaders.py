"""A whole compute shader as an op on arrays."""

from __future__ import annotations

import re
from collections.abc import Callable
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

import gputensor

from .._api import recording, writing
from .._api.arguments import as_device_dtype, as_ints
from .._array import Array
from .._core import dtypes
from .._core.capabilities import MAX_GROUPS_PER_AXIS
from .._core.dtypes import DType, HostArray
from .._core.storage import storage_of
from .._core.view import round_up
from .._core.wgsl_source import Declaration, Source, Token, bracketed, leading_type, typed_names
from .._engine import user_checks
from .._engine.device import Device
from .._graph.nodes import call_of
from .._graph.primitives import copying
from .._graph.user import UserShader
from . import calling

_DTYPES = {
    "f32": dtypes.float32,
    "i32": dtypes.int32,
    "u32": dtypes.uint32,
    "f64": dtypes.float64,
    "i64": dtypes.int64,
    "u64": dtypes.uint64,
}
_COMPLEX = {dtypes.float32: dtypes.complex64, dtypes.float64: dtypes.complex128}
_STORED_TYPE = re.compile(r"(?:array<)?(?:vec([24])<|atomic<)?([fiu](?:32|64))>*")
_UNIFORM_TYPE = re.compile(r"(?:vec([234])<)?([fiu]32)>?")
_MAX_UNIFORM_WORDS = 256


class _Buffer(NamedTuple):
    name: str
    dtype: DType
    #: The scalars in one element.
    width: int
    is_written: bool


class _Member(NamedTuple):
    """A scalar or vector of the uniform."""

    name: str
    dtype: DType
    width: int
    first_word: int


class ShaderKernel:
    """What `kernel` makes of WGSL with a `@compute` entry point."""

    def __init__(self, source: Source, entry: Declaration, on_host: Callable[..., Any] | None) -> None:
        assert entry.name is not None
        self.__name__ = entry.name.text
        self._source, self._entry, self._on_host = source, entry.name, on_host
        self._checked_on: set[Device] = set()
        storage, uniforms = _bindings(source)
        declared = [_buffer(source, item) for item in storage]
        self._members = [member for item in uniforms for member in _members(source, item)]
        self._parameters = [buffer.name for buffer in declared] + [member.name for member in self._members]
        if len({*self._parameters, "workgroups"}) <= len(self._parameters):
            raise source.error(
                "bindings and the uniform's members need distinct names, other than `workgroups`", entry.name
            )
        self._written = sum(buffer.is_written for buffer in declared)
        if not self._written:
            raise source.error("a shader needs a `var<storage, read_write>` for its result", entry.name)
        self._words = max((member.first_word + member.width for member in self._members), default=0)

        # The engine binds one group: what is written, what is read, then the uniform.
        order = sorted(range(len(declared)), key=lambda position: not declared[position].is_written)
        self._buffers = [declared[position] for position in order]
        edits = {} if self.__name__ == "main" else source.uses_of({"main": "main_of_user"})
        edits[entry.name] = "main"
        for number, item in enumerate([*(storage[position] for position in order), *uniforms]):
            edits |= {item.attributes["group"][0]: "0", item.attributes["binding"][0]: str(number)}
        self._rewriting = source.rewritten(edits)

    def __repr__(self) -> str:
        return f"<kernel {self.__name__}({', '.join(self._parameters)}, *, workgroups)>"

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_checked_on": set()}

    def __call__(self, /, *arguments: Any, workgroups: Any = None, **keywords: Any) -> Any:
        name = self.__name__
        given = dict(zip(self._parameters, calling.in_order(name, self._parameters, arguments, keywords)))
        grid = _grid(name, workgroups)
        device = calling.device_for(name, given.values(), self._on_host)
        if device not in self._checked_on:
            self._check(device)
        arrays = [self._array(buffer, given[buffer.name], device) for buffer in self._buffers]
        words = self._uniform_words(given, device)
        targets = arrays[: self._written]
        for (one, a), (other, b) in combinations(zip(self._buffers, targets), 2):
            if a._cell is b._cell and gputensor.shares_memory(a, b):
                raise ValueError(
                    f"{name}: {one.name} and {other.name} are both written, so they cannot overlap"
                )
        if all(grid) and any(x.size for x in targets):
            self._record(arrays, words, grid)
        return targets[0] if len(targets) == 1 else tuple(targets)

    def _check(self, device: Device) -> None:
        for buffer in self._buffers:
            as_device_dtype(buffer.dtype, device, self.__name__)
        if device.fuses:
            buffers = len(self._buffers)
            user_checks.require_bindings(device, self.__name__, buffers)
            user_checks.check_shader(
                device, self._source, self._rewriting, self._entry, self._written, buffers, self._words
            )
        self._checked_on.add(device)

    def _array(self, buffer: _Buffer, value: Any, device: Device) -> Array:
        name = self.__name__
        if buffer.is_written:
            if not isinstance(value, Array) or value.dtype != _dtype_for(buffer, value):
                got = value.dtype if isinstance(value, Array) else type(value).__name__
                raise TypeError(
                    f"{name}: {buffer.name} is written, so it takes a gputensor array of {buffer.dtype}, "
                    f"got {got}"
                )
            writing.require_writable(value, name)
        x = calling.as_operand(name, buffer.name, value, _dtype_for(buffer, value), device)
        if x.size * (1 + (x.dtype.kind == "c")) % buffer.width:
            raise ValueError(f"{name}: {buffer.name} holds vectors of {buffer.width}, got shape {x.shape}")
        return x

    def _uniform_words(self, given: dict[str, Any], device: Device) -> list[Array]:
        words: list[Array] = []
        for member in self._members:
            value = given[member.name]
            parts = value.tolist() if hasattr(value, "tolist") else value
            parts = parts if isinstance(parts, list | tuple) else [parts]
            if len(parts) != member.width or not all(map(calling.is_scalar, parts)):
                wanted = "a number" if member.width == 1 else f"{member.width} numbers"
                raise TypeError(f"{self.__name__}: {member.name} takes {wanted}, got {value!r}")
            for part in [0] * (member.first_word - len(words)) + list(parts):
                words.append(calling.as_scalar(self.__name__, member.name, part, member.dtype, device))
        return words

    def _record(self, arrays: list[Array], words: list[Array], grid: tuple[int, int, int]) -> None:
        name, targets, device = self.__name__, arrays[: self._written], arrays[0]._device
        for buffer, x in zip(self._buffers, arrays):
            if not x.size:
                raise ValueError(f"{name}: a shader cannot bind an empty array, and {buffer.name} is one")
        first = targets[0]
        with device.lock:
            is_in_place = (
                len(targets) == 1
                and first._view.covers(first._cell.node.size)
                and recording.storage_of_array(first) is storage_of(first.dtype)
                and all(x._cell is not first._cell for x in arrays[1:])
                and not writing.guards_of(first, *arrays[1:])
                and not first._cell.origin
            )
            operands = [first if is_in_place else _copy(first, first.dtype)]
            operands += [_plain(x, _dtype_for(buffer, x)) for buffer, x in zip(self._buffers[1:], arrays[1:])]
            others = tuple((x.shape, storage_of(x.dtype)) for x in targets[1:])
            on_host = self._on_host and self._run_on_host
            op = UserShader(
                first.shape,
                storage_of(first.dtype),
                name,
                self._rewriting.code,
                others,
                len(arrays),
                grid,
                on_host,
            )
            operands += words
            if is_in_place:
                call = call_of(op, tuple(x._view for x in operands))
                device.run(call, [x._cell for x in operands], into=first._cell)
            else:
                for target, result in zip(targets, recording.record_with_siblings(op, *operands)):
                    writing.assign(target, result, name)

    def _run_on_host(self, *operands: HostArray) -> None:
        assert self._on_host is not None
        values: dict[str, Any] = {buffer.name: x for buffer, x in zip(self._buffers, operands)}
        for member in self._members:
            words = np.array(operands[len(self._buffers) + member.first_word :][: member.width])
            values[member.name] = words if member.width > 1 else words[0]
        self._on_host(*(values[parameter] for parameter in self._parameters))


def _dtype_for(buffer: _Buffer, value: Any) -> DType:
    """An array of `vec2<f32>` is either pairs of float32 or complex numbers."""
    is_complex = buffer.width == 2 and buffer.dtype in _COMPLEX and np.iscomplexobj(value)
    return _COMPLEX[buffer.dtype] if is_complex else buffer.dtype


def _copy(x: Array, dtype: DType) -> Array:
    """Unlike `copy_of`, this gives 64-bit integers both their words."""
    return recording.record(copying(x.shape, storage_of(dtype)), x)


def _plain(x: Array, dtype: DType) -> Array:
    """`x` as the shader expects it: row-major from the start of a buffer, with the bytes of `dtype`."""
    return recording.as_dense(x) if recording.storage_of_array(x) is storage_of(dtype) else _copy(x, dtype)


def _grid(name: str, workgroups: Any) -> tuple[int, int, int]:
    if workgroups is None:
        raise TypeError(f"{name}: needs workgroups=, the number of workgroups along one to three axes")
    counts = as_ints(workgroups, "workgroups", name)
    if not 1 <= len(counts) <= 3 or not all(0 <= count <= MAX_GROUPS_PER_AXIS for count in counts):
        raise ValueError(
            f"{name}: workgroups takes one to three numbers from 0 to {MAX_GROUPS_PER_AXIS}, "
            f"got {workgroups!r}"
        )
    x, y, z = (*counts, 1, 1)[:3]
    return x, y, z


def _bindings(source: Source) -> tuple[list[Declaration], list[Declaration]]:
    """The storage buffers in the order of their numbers, and the uniform if there is one."""
    found: dict[tuple[int, ...], Declaration] = {}
    for item in source.declarations:
        if item.keyword.text == "override":
            raise source.error(
                "nothing can set an `override` here; use `const`, or the uniform", item.keyword
            )
        if item.keyword.text != "var" or item.qualifiers in (["workgroup"], ["private"]):
            continue
        if item.qualifiers[:1] not in (["storage"], ["uniform"]):
            raise source.error("a shader can bind only `var<storage>` and one `var<uniform>`", item.keyword)
        texts = [source.spelling(item.attributes.get(key, ())).rstrip("ui") for key in ("group", "binding")]
        if not all(map(str.isdecimal, texts)) or item.rest[0].text != ":" or tuple(map(int, texts)) in found:
            raise source.error(
                "expected `@group(0) @binding(N) var<...> name: type`, with numbers of its own", item.keyword
            )
        found[tuple(map(int, texts))] = item
    ordered = [found[key] for key in sorted(found)]
    uniforms = [item for item in ordered if item.qualifiers[0] == "uniform"]
    if len(uniforms) > 1:
        raise source.error(
            "a shader can have one `var<uniform>`; put all values in its struct", uniforms[1].keyword
        )
    return [item for item in ordered if item.qualifiers[0] == "storage"], uniforms


def _buffer(source: Source, item: Declaration) -> _Buffer:
    # With only these types, a binding is never smaller than the shader needs, which would lose a whole batch.
    assert item.name is not None
    kind = leading_type(item.rest[1:])[0]
    match = _STORED_TYPE.fullmatch(kind)
    if match is None:
        raise source.error(
            f"a storage binding is `array<T>` or `T`, where T is one of {', '.join(_DTYPES)}, or a vec2, "
            f"vec4 or atomic of one; got `{kind}`",
            item.rest[1],
        )
    return _Buffer(item.name.text, _DTYPES[match[2]], int(match[1] or 1), "read_write" in item.qualifiers)


def _members(source: Source, item: Declaration) -> list[_Member]:
    assert item.name is not None
    kind = leading_type(item.rest[1:])[0]
    typed: list[tuple[Token, str]] = [(item.name, kind)]
    for struct in source.declarations:
        if struct.keyword.text == "struct" and struct.name and struct.name.text == kind:
            typed = typed_names(source, bracketed(struct.rest)[0])
    members, word = [], 0
    for name, kind in typed:
        match = _UNIFORM_TYPE.fullmatch(kind)
        if match is None or word >= _MAX_UNIFORM_WORDS:
            raise source.error(
                f"a uniform holds up to {_MAX_UNIFORM_WORDS} f32, i32 and u32, or vectors; got `{kind}`",
                name,
            )
        width = int(match[1] or 1)
        word = round_up(word, 4 if width == 3 else width)
        members.append(_Member(name.text, _DTYPES[match[2]], width, word))
        word += width
    return members
