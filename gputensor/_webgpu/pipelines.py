"""Compiled shaders and their bind groups, both in bounded caches."""

from __future__ import annotations

import copy
from collections import OrderedDict
from typing import Any, TypeAlias

import wgpu

from .._core.shader import Shader
from .._core.stats import Stats
from .._core.user_code import UNTRUSTED, ExactShader
from .._core.view import round_up
from .native import GPUError, checked, ffi, lib, noticing_loss
from .pool import Buffer

_MAX_PIPELINES = 1024
_MAX_BIND_GROUPS = 4096
_UNIFORM_ALIGNMENT = 16


class Pipeline:
    """wgpu-py's objects own the handles, and release them when the last plan that uses them goes."""

    __slots__ = ("_owners", "handle", "has_immediates", "layout", "shader")

    def __init__(self, shader: Shader, pipeline: Any, layout: Any) -> None:
        self.shader = shader
        self.has_immediates = shader.has_immediates
        self.handle = pipeline._internal
        self.layout = layout._internal
        self._owners = (pipeline, layout)


#: A pipeline, and the buffers that it is to bind.
Bindings: TypeAlias = "tuple[Pipeline, *tuple[Buffer, ...]]"


class Pipelines:
    def __init__(self, device: Any, is_vulkan: bool, arena: Buffer, stats: Stats) -> None:
        self._device = device
        self._arena = arena
        self._stats = stats
        # Vulkan guards buffers in hardware, and our loops end. naga's own guards stop unrolling.
        self._runtime_checks = 0 if is_vulkan else lib.WGPUShaderRuntimeChecks_BoundsChecks
        self._compiled: OrderedDict[Shader, Pipeline] = OrderedDict()
        self.bind_groups: dict[Bindings, Any] = {}

    def get(self, shader: Shader) -> Pipeline:
        pipeline = self._compiled.get(shader)
        if pipeline is None:
            with noticing_loss():
                pipeline = self._compiled[shader] = self._compile(shader)
            self._stats.compiles += 1
            if len(self._compiled) > _MAX_PIPELINES:
                self._compiled.popitem(last=False)
        self._compiled.move_to_end(shader)
        if isinstance(shader, ExactShader):
            pipeline = copy.copy(pipeline)
            pipeline.shader = shader
        return pipeline

    def fault_in(self, source: str) -> str | None:
        """What naga finds wrong with the WGSL. The driver does not see it."""
        try:
            self._create_module("", source)
        except GPUError as error:
            return str(error)
        return None

    def fault_in_pipeline(self, shader: Shader) -> str | None:
        try:
            self.get(shader)
        except GPUError as error:
            return str(error)
        return None

    def bind(self, bindings: Bindings) -> Any:
        """A new bind group, which joins `bind_groups`."""
        if len(self.bind_groups) >= _MAX_BIND_GROUPS:
            self.drop_bind_groups()
        with noticing_loss():
            group = self.bind_groups[bindings] = self._create_bind_group(bindings[0], bindings[1:])
        return group

    def drop_bind_groups(self) -> None:
        """A bind group keeps its buffers allocated."""
        while self.bind_groups:
            lib.wgpuBindGroupRelease(self.bind_groups.popitem()[1])

    def _compile(self, shader: Shader) -> Pipeline:
        kinds: list[dict[str, Any]] = [
            {"type": "storage" if is_written else "read-only-storage"} for is_written in shader.bindings
        ]
        if not shader.has_immediates:
            kinds.append({"type": "uniform", "has_dynamic_offset": True})
        device = self._device
        layout = device.create_bind_group_layout(
            entries=[
                {"binding": index, "visibility": wgpu.ShaderStage.COMPUTE, "buffer": kind}
                for index, kind in enumerate(kinds)
            ]
        )
        pipeline = device.create_compute_pipeline(
            label=shader.name,
            layout=device.create_pipeline_layout(
                bind_group_layouts=[layout],
                immediate_size=shader.parameter_bytes if shader.has_immediates else 0,
            ),
            compute={"module": self._create_module(shader.name, shader.source), "entry_point": "main"},
        )
        return Pipeline(shader, pipeline, layout)

    def _create_module(self, name: str, code: str) -> Any:
        text = code.encode(errors="replace")
        characters = ffi.new("char[]", text)
        source = ffi.new("WGPUShaderSourceWGSL *")
        source.chain.sType = lib.WGPUSType_ShaderSourceWGSL
        source.code.data, source.code.length = characters, len(text)
        descriptor = ffi.new("WGPUShaderModuleDescriptor *")
        descriptor.nextInChain = ffi.addressof(source, "chain")
        device = self._device._internal
        if UNTRUSTED in code:
            handle = checked.wgpuDeviceCreateShaderModule(device, descriptor)
        else:
            handle = checked.wgpuDeviceCreateShaderModuleTrusted(device, descriptor, self._runtime_checks)
        return wgpu.backends.wgpu_native.GPUShaderModule(name, handle, self._device)

    def _create_bind_group(self, pipeline: Pipeline, buffers: tuple[Buffer, ...]) -> Any:
        shader = pipeline.shader
        sizes = shader.binding_bytes if isinstance(shader, ExactShader) else [one.nbytes for one in buffers]
        ranges = list(zip(buffers, sizes))
        if not shader.has_immediates:
            ranges.append((self._arena, round_up(shader.parameter_bytes, _UNIFORM_ALIGNMENT)))
        return create_bind_group(self._device, pipeline.layout, ranges)


def create_bind_group(device: Any, layout: Any, ranges: list[tuple[Buffer, int]]) -> Any:
    """Bind the first so many bytes of each buffer."""
    entries = ffi.new("WGPUBindGroupEntry[]", len(ranges))
    for index, (buffer, nbytes) in enumerate(ranges):
        entry = entries[index]
        entry.binding, entry.buffer, entry.size = index, buffer.handle, nbytes
    descriptor = ffi.new("WGPUBindGroupDescriptor *")
    descriptor.layout, descriptor.entryCount, descriptor.entries = layout, len(ranges), entries
    return checked.wgpuDeviceCreateBindGroup(device._internal, descriptor)
