"""The rules of `portability.py` catch what they are for, and are in force for every kernel."""

import re

import pytest
from helpers import ROOT
from portability import faults_of

import gputensor as gt
from gputensor._core.capabilities import Capabilities
from gputensor._core.shader import Shader


def shader_with(declarations="", body="", threads=256, bindings=8, immediate_bytes=0):
    source = f"{declarations}\n@compute @workgroup_size({threads})\nfn main() {{\n{body}\n}}"
    return Shader("trial", source, (False,) * bindings, immediate_bytes, immediate_bytes > 0)


def shared(*types):
    return "\n".join(f"var<workgroup> memory{number}: {kind};" for number, kind in enumerate(types))


@pytest.mark.parametrize(
    ("parts", "fault"),
    [
        ({"body": "var x: u32;"}, "no initialiser"),
        ({"body": "for (var i = 0u; i < 2u; i++) { var x: array<u32, 2>; }"}, "no initialiser"),
        ({"body": "var a = -7; var b = 2; let c = a % b;"}, "signed"),
        ({"body": "var a = vec2(-7); a %= vec2(2);"}, "signed"),
        ({"body": "var a = 7.0; let c = a % 2.0;"}, "floating"),
        ({"body": "let n = subgroupAdd(1u);"}, "subgroups"),
        ({"declarations": shared("array<u32, 4096>", "u32")}, "size must be at least"),
        ({"declarations": shared("array<u32, 4093>", "u32")}, "size must be at least"),
        ({"declarations": "alias V = vec3<f32>;\n" + shared("array<V, 1025>")}, "size must be at least"),
        ({"declarations": shared("array<bool, 4>")}, "booleans"),
        ({"threads": 257}, "invocations"),
        ({"bindings": 9}, "9 bindings"),
        ({"immediate_bytes": 4}, "immediates"),
    ],
)
def test_a_kernel_that_breaks_a_rule_is_caught(webgpu, parts, fault):
    (found,) = faults_of(shader_with(**parts), Capabilities())
    assert fault in found


def test_a_kernel_at_every_limit_passes(webgpu):
    body = "var a = 7u; var b: u32 = 2u; a %= b; let c = a % b % 4u; // var d: i32;"
    assert faults_of(shader_with(shared("array<u32, 4092>", "u32"), body), Capabilities()) == []


def test_only_the_prelude_knows_the_grid():
    """A launch may be cut into pieces, each with a grid of its own."""
    templates = (ROOT / "wgsl").rglob("*.jinja")
    users = [path.name for path in templates if re.search(r"\.grid\b|\.group_id|@builtin", path.read_text())]
    assert users == ["prelude.wgsl.jinja"]


def test_the_rules_see_the_kernels_that_ops_render(webgpu, portability_faults):
    with webgpu.overriding(workgroup_bytes=64):
        assert gt.ones(999).sum().item() == 999
    assert "reduce/fold has too much workgroup memory" in portability_faults.pop()
