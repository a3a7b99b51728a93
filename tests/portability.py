"""Rules that every kernel must keep, so that it also runs on drivers that the suite never meets.

`conftest.py` holds each kernel that any test renders to them. Types are left to naga.
"""

import re
from functools import cache

from gputensor._core.user_code import UNTRUSTED
from gputensor._engine.selection import opened_devices

#: What WebGPU guarantees, and all that the kernels ask for.
INVOCATIONS = 256
_COMMENT = re.compile(r"//.*")
_BARE_VAR = re.compile(r"\bvar(?:<(?:function|private)>)?\s+\w+\s*(?::[^=;]*)?;")
_SHARED = re.compile(r"^var<workgroup> \w+: (.*);", re.MULTILINE)
_TYPE_DECLARATION = re.compile(r"^(?:enable|alias|const) [^;]*;|^struct (?!Parameters)[^}]*}", re.MULTILINE)
_WORKGROUP_SIZE = re.compile(r"@workgroup_size\((\d+)\)")
#: Both operands have one type, and a literal with `u` or a parameter is a u32.
_UNCLEAR_REMAINDER = re.compile(r"%(=?)(?! (?:\d\w*u\b|p\.))")


def faults_of(shader, caps):
    """The rules that the shader breaks on a device with these capabilities."""
    if UNTRUSTED in shader.source:
        return []  # A user's WGSL has checks of its own.
    faults = list(_faults_of_source(shader.source, caps.workgroup_bytes))
    if len(shader.bindings) > caps.storage_bindings:
        faults.append(f"has {len(shader.bindings)} bindings")
    if shader.has_immediates and shader.parameter_bytes > caps.immediate_bytes:
        faults.append(f"has {shader.parameter_bytes} bytes of immediates")
    return [f"{shader.name} {fault}" for fault in faults]


@cache
def _faults_of_source(source, workgroup_bytes):
    code = _COMMENT.sub("", source)
    faults = [f"has no initialiser in `{var}`" for var in _BARE_VAR.findall(code)]
    if int(_WORKGROUP_SIZE.search(code)[1]) > INVOCATIONS:
        faults.append("has too many invocations")
    if "subgroup" in code:
        faults.append("uses subgroups, whose width varies")
    if shared := _SHARED.findall(code):
        if any(re.search(r"\bbool\b", kind) for kind in shared):
            faults.append("keeps booleans in workgroup memory")
        # WGSL has no sizeof, but refuses too small a @size. WebGPU counts each variable in units of 16 bytes.
        unit = 32 if "f64" in code or "<u64>" in code else 16  # Four of those cannot be aligned to less.
        members = "".join(f"@align({unit}) member{number}: {kind}," for number, kind in enumerate(shared))
        probe = f"struct All {{{members}}} struct Probe {{ @size({workgroup_bytes}) all: All }}"
        if report := _naga_report("".join(_TYPE_DECLARATION.findall(code)) + probe):
            faults.append(f"has too much workgroup memory: {report}")
    # Only unsigned integers can be multiplied by 1u.
    unsigned, count = _UNCLEAR_REMAINDER.subn(r"*\1 1u *", code)
    if count and (report := _naga_report(unsigned)):
        faults.append(f"has a signed or floating `%`: {report}")
    return tuple(faults)


@cache
def _naga_report(source):
    device = next(device for device in opened_devices() if device.name != "cpu")
    return device._stream.pipelines.fault_in(source)
