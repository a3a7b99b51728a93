"""Compiling a user's WGSL on its own, before anything is recorded that would need it.

A fault is then raised at the call, at the user's line, and never reaches a kernel shared with other arrays.
"""

from __future__ import annotations

import re
from itertools import pairwise
from typing import TYPE_CHECKING, cast

from .._core.dtypes import DType
from .._core.shader import Shader
from .._core.wgsl_source import Place, Rewriting, Source, Token, Tokens, bracketed
from .._graph.user import UserFunction
from .._kernels import user
from .._kernels.wgsl_types import compute_type as compute_type
from .device import Device
from .user_errors import error_from

if TYPE_CHECKING:
    from .webgpu_device import WebGpuDevice

#: What WGSL promises a thread. On far more, drivers crash or never finish compiling.
_MAX_ARRAY_BYTES = 8 * 2**10
#: naga recurses into brackets and along chains of operators, until its stack overflows.
_MAX_NESTING, _MAX_CHAIN_TOKENS = 100, 1000
#: naga accepts these for 64-bit integers, and then hands the driver code on which it may abort.
_ONLY_32_BITS = {"countLeadingZeros", "countTrailingZeros", "firstLeadingBit", "reverseBits", "extractBits",
                 "insertBits", "countOneBits", "firstTrailingBit"}  # fmt: skip
#: naga accepts these for f64, which SPIR-V does not allow. A driver may then give zeros for `sin`.
_ONLY_SINGLE = {"sin", "cos", "tan", "asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh", "asinh",
                "acosh", "atanh", "exp", "exp2", "log", "log2", "pow", "radians", "degrees"}  # fmt: skip
_DOUBLE = re.compile(r"f64|\d\S*lf")
_WIDE_INTEGER = re.compile(r"[iu]64|\d\w*l[iu]")
_GIVEN_DOUBLE = re.compile(r"argument #1 has type `(vec\d<)?f64")


def check_function(
    device: Device,
    source: Source,
    rewriting: Rewriting,
    entry: Token,
    function: UserFunction,
    operand_dtypes: tuple[DType, ...],
    result: DType,
) -> None:
    gpu = cast("WebGpuDevice", device)
    _compile(gpu, user.trial_of(function, operand_dtypes, result, gpu.caps), source, rewriting, entry)


def check_shader(
    device: Device, source: Source, rewriting: Rewriting, entry: Token, written: int, buffers: int, words: int
) -> None:
    shader = user.shader_of(entry.text, rewriting.code, written, buffers, words)
    _compile(cast("WebGpuDevice", device), Shader(*shader), source, rewriting, entry)


def require_bindings(device: Device, name: str, buffers: int) -> None:
    most = cast("WebGpuDevice", device).caps.storage_bindings
    if buffers > most:
        raise ValueError(
            f"{name}: a kernel on {device} takes at most {most} arrays, results included, got {buffers}; "
            "stack some into one"
        )


def _compile(
    device: WebGpuDevice, shader: Shader, source: Source, rewriting: Rewriting, entry: Token
) -> None:
    _refuse_missing_types(device, source)
    _refuse_deep_expressions(source)
    with device.lock:
        # The driver sees nothing until naga has accepted the code and the known crashes are ruled out.
        report = device._stream.pipelines.fault_in(shader.source)
        if report is None:
            _refuse_wide_bit_functions(source)
            _refuse_double_functions(device, shader.source, source, rewriting)
            _refuse_large_memory(device, source)
            report = device._stream.pipelines.fault_in_pipeline(shader)
    if report is not None:
        raise error_from(report, shader.source, source, rewriting, entry)


def _refuse_missing_types(device: WebGpuDevice, source: Source) -> None:
    """naga says only that it cannot cast."""
    caps = device.caps
    has_type = {"f16": caps.float16, "f64": caps.float64, "i64": caps.int64, "u64": caps.int64}
    for token in source.tokens:
        if not has_type.get(token.text, True):
            raise source.error(f"device {device} has no {token.text}; use 32-bit types", token)


def _refuse_deep_expressions(source: Source) -> None:
    chains = [0]  # The tokens so far of the expression in each open bracket.
    for token in source.tokens:
        chains[-1] = 0 if token.text in (",", ";", "{") else chains[-1] + 1
        if token.text in ("(", "[", "{"):
            chains.append(0)
        elif token.text in (")", "]", "}"):
            chains.pop()
        if len(chains) > _MAX_NESTING or chains[-1] > _MAX_CHAIN_TOKENS:
            raise source.error("this is too long or too deeply nested to compile; split it with `let`", token)


def _refuse_wide_bit_functions(source: Source) -> None:
    if any(_WIDE_INTEGER.fullmatch(token.text) for token in source.tokens):
        for token in source.tokens:
            if token.text in _ONLY_32_BITS:
                raise source.error(
                    f"{token.text} crashes drivers or is wrong on 64-bit integers, so a kernel that has i64 "
                    "or u64 cannot use it; work on two u32 words",
                    token,
                )


def _refuse_double_functions(
    device: WebGpuDevice, compiled: str, source: Source, rewriting: Rewriting
) -> None:
    """Only naga knows the type of a call, so each in turn is given to a builtin that takes only f32."""
    if not any(_DOUBLE.fullmatch(token.text) for token in source.tokens):
        return
    code = Source(rewriting.code, Place())
    builtins = _ONLY_SINGLE - {item.name.text for item in code.declarations if item.name}
    for position, (name, after) in enumerate(pairwise(code.tokens)):
        if name.text in builtins and after.text == "(":
            closer = code.tokens[-len(bracketed(code.tokens[position + 1 :])[1]) - 1]
            probe = code.rewritten({name: f"quantizeToF16({name.text}", closer: "))"}).code
            report = device._stream.pipelines.fault_in(compiled.replace(rewriting.code.strip(), probe))
            if report and _GIVEN_DOUBLE.search(report):
                raise source.error(
                    f"drivers have no {name.text} for f64; convert with f32(...), or compute it on the array "
                    "before the kernel",
                    rewriting.origins[name.start],
                )


def _refuse_large_memory(device: WebGpuDevice, source: Source) -> None:
    """wgpu checks neither limit, and what a driver then does is undefined."""
    shared = [item for item in source.declarations if item.qualifiers == ["workgroup"]]
    most = device.caps.workgroup_bytes
    if shared and _exceeds(device, source, [item.rest[1:-1] for item in shared], most):
        raise source.error(
            f"{device} has {most:,} bytes of workgroup memory, and this needs more", shared[-1].keyword
        )
    in_workgroup = {token for item in shared for token in item.rest}
    for position, (token, after) in enumerate(pairwise(source.tokens)):
        if (token.text, after.text) == ("array", "<") and token not in in_workgroup:
            end = len(source.tokens) - len(bracketed(source.tokens[position + 1 :])[1])
            if _exceeds(device, source, [source.tokens[position:end]], _MAX_ARRAY_BYTES):
                raise source.error(
                    f"outside `var<workgroup>`, an array of fixed size takes at most {_MAX_ARRAY_BYTES:,} "
                    "bytes; bind a larger one as storage",
                    token,
                )


def _exceeds(device: WebGpuDevice, source: Source, types: list[Tokens], nbytes: int) -> bool:
    """Whether the types together are larger. WGSL has no sizeof, but refuses too small a `@size`."""
    declared = {item.name.text for item in source.declarations if item.name}
    constants = {match[1]: match[0] for match in re.finditer(r"\bconst\s+(\w+)[^;]*;", source.code)}
    members = "".join(f"member{number}: {source.spelling(tokens)}," for number, tokens in enumerate(types))
    probe = f"struct GputensorAll {{{members}}} struct GputensorProbe {{ @size({nbytes}) all: GputensorAll }}"
    hoisted = "".join(text for name, text in constants.items() if name not in declared)
    # Library functions are not declared here, so only the declarations that types can depend on are kept.
    kept = "".join(
        source.spelling([item.keyword, item.rest[-1]])
        for item in source.declarations
        if item.keyword.text in ("enable", "const", "struct", "alias")
    )
    return "size must be at least" in (device._stream.pipelines.fault_in(kept + hoisted + probe) or "")
