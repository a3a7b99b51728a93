"""Finding adapters, and opening one with the features that the kernels use."""

from functools import cache
from typing import Any, NamedTuple

from .._core.capabilities import MAX_GROUPS_PER_AXIS, MAX_THREADS, Capabilities

_HARDWARE_BEST_FIRST = ("DiscreteGPU", "IntegratedGPU", "VirtualGPU", "Unknown")
#: Sizes of bindings are multiples of this, so a kernel may finish a vector past an array's end.
BUFFER_ALIGNMENT = 256
#: A weak card is about this many times as fast as a weak integrated GPU.
_DISCRETE_SPEEDUP = 4


class Adapter(NamedTuple):
    #: A `wgpu.GPUAdapter`, or a `wgpu.GPUDevice` that other code has opened. Both list features and limits.
    handle: Any
    description: str
    kind: str
    backend: str


@cache
def _adapters() -> list[Adapter]:
    from . import native

    return [_described(handle, handle.info) for handle in native.enumerate_adapters()]


def _described(handle: Any, info: Any) -> Adapter:
    return Adapter(handle, info["device"], info["adapter_type"], info["backend_type"])


def adapter_of_device(device: Any) -> Adapter:
    """For a device that is open already, if it has all that the baseline profile has."""
    baseline = Capabilities()
    least = {
        "max-compute-invocations-per-workgroup": MAX_THREADS,
        "max-compute-workgroup-size-x": MAX_THREADS,
        "max-compute-workgroups-per-dimension": MAX_GROUPS_PER_AXIS,
        "max-compute-workgroup-storage-size": baseline.workgroup_bytes,
        "max-storage-buffers-per-shader-stage": baseline.storage_bindings,
    }
    for name, needed in least.items():
        if device.limits[name] < needed:
            raise ValueError(f"a wgpu device needs {name} of {needed:,} or more, got {device.limits[name]:,}")
    return _described(device, device.adapter.info)


def hardware_adapters() -> list[Adapter]:
    """The real GPUs, best first."""
    found = [adapter for adapter in _adapters() if adapter.kind in _HARDWARE_BEST_FIRST]
    return sorted(found, key=lambda adapter: _HARDWARE_BEST_FIRST.index(adapter.kind))


def software_adapters() -> list[Adapter]:
    return [adapter for adapter in _adapters() if adapter.kind == "CPU"]


def capabilities_of(adapter: Adapter) -> Capabilities:
    features, limits = adapter.handle.features, adapter.handle.limits
    binding_bytes = min(limits["max-storage-buffer-binding-size"], limits["max-buffer-size"], 2**31)
    return Capabilities(
        # A double's bits are reached through u64.
        float64={"shader-f64", "shader-int64"} <= features,
        float16="shader-f16" in features,
        int64="shader-int64" in features,
        immediate_bytes=min(limits["max-immediate-size"], 256) if "immediates" in features else 0,
        binding_bytes=binding_bytes - binding_bytes % BUFFER_ALIGNMENT,
        storage_bindings=min(limits["max-storage-buffers-per-shader-stage"], 24),
        workgroup_bytes=limits["max-compute-workgroup-storage-size"],
        submit_work=Capabilities.submit_work * (_DISCRETE_SPEEDUP if adapter.kind == "DiscreteGPU" else 1),
    )


def open_device(adapter: Adapter, caps: Capabilities) -> Any:
    """A wgpu device that offers `caps` and no more, so that it rejects a kernel that oversteps."""
    if hasattr(adapter.handle, "queue"):
        return adapter.handle
    features = {
        "timestamp-query": caps != Capabilities() and "timestamp-query" in adapter.handle.features,
        "shader-f64": caps.float64,
        "shader-f16": caps.float16,
        "shader-int64": caps.int64,
        "immediates": caps.immediate_bytes > 0,
    }
    return adapter.handle.request_device_sync(
        required_features=[name for name, wanted in features.items() if wanted],
        required_limits={
            "max-immediate-size": caps.immediate_bytes,
            "max-storage-buffer-binding-size": caps.binding_bytes,
            "max-storage-buffers-per-shader-stage": caps.storage_bindings,
            "max-compute-workgroup-storage-size": caps.workgroup_bytes,
            "max-compute-invocations-per-workgroup": MAX_THREADS,
        },
    )
